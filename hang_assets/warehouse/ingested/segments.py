"""A dataset's uploads wait in segments until they are counted.

A collector appends to an open segment of its own, which no process opens again once that collector is gone. So a kill
can tear only a last line, which was never acknowledged. Ingestion seals a segment by renaming it, reads it once, and
deletes it. Appending and sealing hold the segment's lock.
"""

import fcntl
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from hang_assets.warehouse.paths import DatasetStore

SEGMENT_BYTES = 8 * 2**20
OPEN, SEALED = ".open", ".jsonl"


class SegmentWriter:
    def __init__(self, store: DatasetStore) -> None:
        self._store = store
        self._path: Path | None = None

    def append(self, lines: bytes) -> None:
        """Return once all of the lines are on the disk, or raise OSError."""
        path, self._path = self._path, None
        while not (path and (size := _append(path, lines))):
            path = self._new_segment()
        self._path = path if size < SEGMENT_BYTES else None

    def _new_segment(self) -> Path:
        store = self._store
        path = store.segment_file(f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{secrets.token_hex(6)}{OPEN}")
        store.uploads.mkdir(parents=True, exist_ok=True)
        path.touch(0o640, exist_ok=False)
        for folder in (store.uploads, store.root, store.store.warehouse):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return path


def _append(path: Path, lines: bytes) -> int:
    """Return the segment's new size, or 0 if it has been sealed."""
    with suppress(FileNotFoundError), path.open("r+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size, rest = file.seek(path.stat().st_size), memoryview(lines)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            with suppress(OSError):
                if size:
                    file.truncate(size)
                else:
                    path.unlink()
            raise
        return size + len(lines)
    return 0


def seal_segments(store: DatasetStore) -> None:
    for path in store.uploads.glob(f"*{OPEN}"):
        with suppress(FileNotFoundError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if path.stat().st_size:
                path.rename(path.with_suffix(SEALED))
            else:
                path.unlink()
