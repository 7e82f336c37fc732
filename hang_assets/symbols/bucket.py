"""Symbols in object storage, laid out as on a symbol server."""

import shutil
from typing import BinaryIO

from hang_assets.errors import HangAssetsError
from hang_assets.storage.locations import bucket
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES, Module


class SymbolBucket:
    def __init__(self, url: str) -> None:
        self._url = url
        self._file_system, self._root = bucket(url)
        # A bucket that is not there answers as a missing file does.
        if not self._file_system.exists(self._root):
            raise HangAssetsError(f"There are no symbols at {url}.")

    def close(self) -> None:
        """fsspec shares its connections."""

    def has(self, module: Module) -> bool:
        return bool(self._file_system.exists(self._path(module)))

    def download(self, module: Module, into: BinaryIO) -> bool:
        try:
            with self._file_system.open(self._path(module), "rb") as file:
                if file.size > MAX_SYMBOL_FILE_BYTES:
                    raise HangAssetsError(f"The symbols for {module} are past the size limit of 8 GiB.")
                shutil.copyfileobj(file, into, 2**24)
        except FileNotFoundError:
            return False
        return True

    def _path(self, module: Module) -> str:
        return "/".join([self._root.rstrip("/"), *module.path_parts])
