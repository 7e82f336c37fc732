"""The operating system releases these locks when their holder dies, so that none goes stale."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

log = logging.getLogger(__name__)

QUIET_WAIT_SECONDS = 3


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock and hold it. The thread that holds a lock may take it again."""
    from filelock import FileLock, Timeout  # A query takes no lock, and should not pay for the import.

    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=QUIET_WAIT_SECONDS)
    except Timeout:
        log.info("Waiting for another run to finish with %s", path.stem)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
