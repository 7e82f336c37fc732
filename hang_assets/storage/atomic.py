"""Write files and folders so that they appear whole or not at all.

Drafts have fixed names, so the next attempt clears what a killed one left. The caller holds the lock for the path.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hang_assets.workers import map_in_threads


@contextmanager
def replacing_file(path: Path, private: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """Unless it is durable, a power cut may leave the file cut short."""
    draft = _beside(path, "draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as file:
            if private:
                draft.chmod(0o600)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes, durable: bool = True) -> None:
    with replacing_file(path, durable=durable) as file:
        file.write(content)


def copy_files(sources: Mapping[Path, Path], workers: int) -> None:
    """Replace each key by a copy of its value. One file is copied while another waits for the disk."""

    def copy(target: Path) -> None:
        with sources[target].open("rb") as content, replacing_file(target) as file:
            shutil.copyfileobj(content, file, 2**20)

    list(map_in_threads(copy, sources, workers))


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` when the block ends without an error."""
    draft = _beside(path, "draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        retired = _retire(path)
        draft.replace(path)
        shutil.rmtree(retired, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(path: Path) -> None:
    shutil.rmtree(_retire(path), ignore_errors=True)


def _retire(path: Path) -> Path:
    retired = _beside(path, "retired")
    shutil.rmtree(retired, ignore_errors=True)
    if path.exists():
        path.replace(retired)
    return retired


def _beside(path: Path, state: str) -> Path:
    return path.with_name(f".{path.name}.{state}")
