"""Read S3 and Google Cloud Storage through fsspec. Their own libraries find credentials and endpoints."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, BinaryIO

from hang_assets.errors import MissingExtraError, UnreadableInputError, UsageError

RANGE_BYTES = 4 * 2**20
_EXTRA_BY_PROTOCOL = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}


class ServiceError(UnreadableInputError):
    """A remote service failed or refused. That says nothing of the content, so the next run tries again.

    It is no OSError, which a decompressor that is reading the content would take for a corrupt archive.
    """


class BucketPath:
    """It names an object or a prefix. Only a plain "not found" counts as absence; other failures are ServiceErrors."""

    def __init__(self, url: str) -> None:
        scheme, _, path = url.partition("://")
        self._protocol, self._path = scheme.lower(), path.rstrip("/")
        self._bucket = self._path.partition("/")[0]
        if self._protocol not in _EXTRA_BY_PROTOCOL:
            raise UsageError(f"Cannot read from {scheme}:// here. Give a file, a folder, or an s3:// or gs:// URL.")
        if not self._bucket or "@" in self._bucket or ":" in self._bucket:
            raise UsageError(f"Write {scheme}://BUCKET/PATH. Credentials and endpoints go in the environment.")
        extra = _EXTRA_BY_PROTOCOL[self._protocol]
        try:
            connect = _connector(extra)
        except ImportError:
            raise MissingExtraError(f"Reading {self._protocol}://", extra) from None
        with self._explained():
            self._file_system = connect()

    def exists(self) -> bool:
        # fsspec's own `exists` also says no when the service is down, or refuses.
        try:
            with self._explained():
                self._file_system.info(self._path)
        except FileNotFoundError:
            return False
        return True

    def objects(self) -> Iterator[tuple[str, int, str]]:
        """List the URL, size and ETag of each object here or below."""
        with self._explained():
            found = self._file_system.find(self._path, detail=True)
        for path, details in found.items():
            yield f"{self._protocol}://{path}", details["size"], details.get("ETag") or details.get("etag", "")

    def open(self) -> BinaryIO:
        """Return a file that fetches only the ranges that are read, or raise FileNotFoundError."""
        with self._explained():
            file = self._file_system.open(self._path, cache_type="none")
        return io.BufferedReader(_Ranges(file, self._explained), RANGE_BYTES)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        # The clients' errors share no narrower base.
        except Exception as error:
            cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            denied = isinstance(error, PermissionError) or cause.startswith("Forbidden")
            problem = "refused access; check the credentials, which must list and read" if denied else "failed"
            raise ServiceError(f"the bucket {self._protocol}://{self._bucket} {problem} ({cause})") from error


def _connector(extra: str) -> Callable[..., Any]:
    if extra == "s3":
        from s3fs import S3FileSystem

        return partial(S3FileSystem, use_listings_cache=False)
    from fsspec.config import apply_config

    # The package's default class is experimental, and first asks a gRPC service what kind each bucket is.
    from gcsfs.core import GCSFileSystem

    # An object with `Content-Encoding: gzip` must arrive as it is stored, since a range of it cannot be unpacked.
    session = apply_config(GCSFileSystem, {}).get("session_kwargs", {}) | {"auto_decompress": False}
    return partial(GCSFileSystem, use_listings_cache=False, session_kwargs=session)


class _Ranges(io.RawIOBase):
    def __init__(self, file: Any, explained: Callable[[], AbstractContextManager[None]]) -> None:
        self._file = file
        self._explained = explained

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        try:
            with self._explained():
                return int(self._file.readinto(buffer))
        except FileNotFoundError:
            raise ServiceError("the object was removed while it was being read") from None

    def readall(self) -> bytes:
        """The default would make a request for every 8 KiB."""
        return b"".join(iter(lambda: self.read(RANGE_BYTES), b""))

    def close(self) -> None:
        self._file.close()
        super().close()
