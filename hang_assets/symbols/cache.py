"""Keep downloaded symbol files up to a size. The least recently used go first, and the folder is safe to delete."""

import logging
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64, xxh3_128_hexdigest

from hang_assets.symbols.module import Module

log = logging.getLogger(__name__)

_SEAL_BYTES = 20
_DRAFT_SUFFIX = ".draft"
_ABANDONED_AFTER_SECONDS = 600
_TRIMS_PER_FILL = 100


class SymbolCache:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._added_bytes = 0

    def open(self, module: Module) -> BinaryIO | None:
        """Return None for a damaged file too, which would otherwise give too few symbols for as long as it is kept."""
        try:
            os.utime(self._path(module))
            file = self._path(module).open("rb")
        except FileNotFoundError:
            return None
        if _seal(file, os.fstat(file.fileno()).st_size - _SEAL_BYTES) == file.read():
            return file
        log.info("The cached symbols for %s fail their checksum, so they are downloaded again.", module)
        file.close()
        return None

    def add(self, module: Module, download: Callable[[BinaryIO], bool]) -> BinaryIO | None:
        """Keep what `download` writes, if it returns True. The open file stays readable even once it is evicted."""
        descriptor, name = tempfile.mkstemp(_DRAFT_SUFFIX, dir=self.ready_folder())
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "w+b") as file:
                if not download(file):
                    return None
                file.write(_seal(file, file.seek(0, os.SEEK_END)))
            kept = draft.open("rb")
            self._added_bytes += draft.stat().st_size
            draft.chmod(0o644)
            draft.replace(self._path(module))
        finally:
            draft.unlink(missing_ok=True)
        if self._added_bytes * _TRIMS_PER_FILL > self._max_bytes:
            self.trim()
        return kept

    def ready_folder(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder

    def trim(self) -> None:
        self._added_bytes = 0
        entries = []
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                if path.suffix != _DRAFT_SUFFIX:
                    entries.append((status.st_mtime_ns, status.st_size, path))
                elif time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                    path.unlink()
        room = self._max_bytes
        for _, size, path in sorted(entries, reverse=True):
            if size > room:
                path.unlink(missing_ok=True)
            else:
                room -= size

    def _path(self, module: Module) -> Path:
        return self._folder / f"{xxh3_128_hexdigest(str(module).encode())}.sym"


def _seal(file: BinaryIO, size: int) -> bytes:
    """Return a checksum of the file's first bytes, as a last line that is no Breakpad record."""
    digest = xxh3_64()
    file.seek(0)
    while block := file.read(max(0, min(2**20, size - file.tell()))):
        digest.update(block)
    return f"\n# {digest.hexdigest()}\n".encode()
