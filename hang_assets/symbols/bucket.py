"""Symbols in object storage, laid out as on a symbol server."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from hang_assets.errors import HangAssetsError
from hang_assets.storage.buckets import RANGE_BYTES, BucketPath, ServiceError
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES, Module

_GZIP_MAGIC = b"\x1f\x8b"


class SymbolBucket:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def close(self) -> None:
        """fsspec shares its connections."""

    def has(self, module: Module) -> bool:
        with self._naming(module):
            if self._path(module).exists():
                return True
            self._require_root()
        return False

    def download(self, module: Module, into: BinaryIO) -> bool:
        with self._naming(module):
            try:
                file = self._path(module).open()
            except FileNotFoundError:
                self._require_root()
                return False
            with file:
                # A bucket behind a symbol server usually holds its files gzipped, under their plain names.
                packed = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
                file.seek(0)
                content = gzip.GzipFile(fileobj=file) if packed else file
                while block := content.read(RANGE_BYTES):
                    into.write(block)
                    if into.tell() > MAX_SYMBOL_FILE_BYTES:
                        raise HangAssetsError(f"The symbols for {module} are past the size limit of 8 GiB.")
        return True

    def _path(self, module: Module) -> BucketPath:
        return BucketPath("/".join([self._url, *module.path_parts]))

    def _require_root(self) -> None:
        """A bucket that is not there answers as a missing file does."""
        if not BucketPath(self._url).exists():
            raise ServiceError("there is no such bucket, or nothing in it at that path")

    @contextmanager
    def _naming(self, module: Module) -> Iterator[None]:
        try:
            yield
        except (ServiceError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise HangAssetsError(f"Cannot get the symbols for {module} from {self._url}: {error}.") from None
