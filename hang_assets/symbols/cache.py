"""Downloaded symbol files, bounded in size. The least recently used go first, and the folder is safe to delete."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_128_hexdigest

from hang_assets.symbols.module import Module

_DRAFT_SUFFIX = ".draft"
_ABANDONED_AFTER_SECONDS = 600
_TRIMS_PER_FILL = 100


class SymbolCache:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._added_bytes = 0

    def open(self, module: Module) -> BinaryIO | None:
        try:
            os.utime(self._path(module))
            return self._path(module).open("rb")
        except FileNotFoundError:
            return None

    def add(self, module: Module, download: Callable[[BinaryIO], bool]) -> BinaryIO | None:
        """Keep what `download` writes, if it returns True. The open file stays readable even once it is evicted."""
        self._folder.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(_DRAFT_SUFFIX, dir=self._folder)
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "w+b") as file:
                if not download(file):
                    return None
            kept = draft.open("rb")
            self._added_bytes += draft.stat().st_size
            draft.chmod(0o644)
            draft.replace(self._path(module))
        finally:
            draft.unlink(missing_ok=True)
        if self._added_bytes * _TRIMS_PER_FILL > self._max_bytes:
            self.trim()
        return kept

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
