"""Symbols in object storage are laid out as on a symbol server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from hang_assets.errors import HangAssetsError
from hang_assets.storage.buckets import BucketPath, ServiceError
from hang_assets.symbols.downloads import BadContentError, unpack
from hang_assets.symbols.module import StoredFile


class SymbolBucket:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def close(self) -> None:
        """fsspec shares its connections."""

    def download(self, wanted: StoredFile, into: BinaryIO) -> bool:
        with self._naming(wanted):
            try:
                file = self._path(wanted).open()
            except FileNotFoundError:
                self._require_root()
                return False
            with file:
                unpack(file, wanted, into)
        return True

    def _path(self, wanted: StoredFile) -> BucketPath:
        return BucketPath("/".join([self._url, *wanted.path_parts]))

    def _require_root(self) -> None:
        """A bucket that is not there answers as a missing file does."""
        if not BucketPath(self._url).exists():
            raise ServiceError("there is no such bucket, or nothing in it at that path")

    @contextmanager
    def _naming(self, wanted: StoredFile) -> Iterator[None]:
        try:
            yield
        except (ServiceError, BadContentError) as error:
            raise HangAssetsError(f"Cannot get the symbols for {wanted} from {self._url}: {error}.") from None
