"""Decide whether a `hang-assets run` is at work on a dataset. The daemon then leaves the dataset to it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from hang_assets.warehouse.paths import DatasetStore


@contextmanager
def command_at_work(store: DatasetStore) -> Iterator[None]:
    """Mark the dataset as being worked on. Any number of commands may do so at once."""
    with _open(store) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_command_at_work(store: DatasetStore) -> bool:
    with _open(store) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


def _open(store: DatasetStore) -> BinaryIO:
    path = store.lock_file("commands")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a+b")
