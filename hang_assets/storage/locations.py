"""Input that lives in a folder or in a bucket."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from hang_assets.errors import MissingExtraError, UsageError
from hang_assets.settings import is_url

_EXTRA_BY_PROTOCOL = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_NOT_DATA = re.compile(r"\..*|_SUCCESS.*|_(started|committed)_.*|_temporary|__MACOSX|(?i:thumbs\.db|desktop\.ini)")


@dataclass(frozen=True)
class ListedFile:
    location: str
    size: int
    stamp: str
    """Changes whenever the content may have."""


def list_files(location: str, skipping: Path) -> list[ListedFile]:
    """The data files at or under a location, by name. Raises FileNotFoundError if there is no such place."""
    files = _bucket_files(location) if is_url(location) else _local_files(Path(location), skipping, set())
    return sorted((file for file in files if file.size), key=lambda file: file.location)


def require_place(location: str) -> None:
    if is_url(location):
        file_system, path = bucket(location)
        exists = file_system.exists(path)
    else:
        exists = Path(location).exists()
    if not exists:
        raise UsageError(f"There is no file or folder {location}.")


def open_file(location: str) -> BinaryIO:
    if not is_url(location):
        return Path(location).open("rb")
    file_system, path = bucket(location)
    file: BinaryIO = file_system.open(path, "rb")
    return file


def bucket(url: str) -> tuple[Any, str]:
    """The fsspec file system for a URL, and the path within it."""
    import fsspec  # Local runs should not pay for the import.

    protocol = url.partition("://")[0].lower()
    if protocol not in _EXTRA_BY_PROTOCOL:
        raise UsageError(f"Cannot read from {protocol}:// here. Give a file, a folder, or an s3:// or gs:// URL.")
    try:
        file_system, path = fsspec.url_to_fs(url, use_listings_cache=False)
    except ImportError:
        raise MissingExtraError(f"Reading {protocol}://", _EXTRA_BY_PROTOCOL[protocol]) from None
    return file_system, path


def _local_files(path: Path, skipping: Path, visited: set[Path]) -> Iterator[ListedFile]:
    if not path.is_dir():
        status = path.stat()
        yield ListedFile(str(path), status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
    elif (real := path.resolve()) != skipping and real not in visited:
        visited.add(real)
        for name in sorted(os.listdir(path)):  # noqa: PTH208
            if not _NOT_DATA.fullmatch(name) and (path / name).exists():
                yield from _local_files(path / name, skipping, visited)


def _bucket_files(url: str) -> Iterator[ListedFile]:
    file_system, root = bucket(url)
    found = file_system.find(root, detail=True)
    if not found and not file_system.exists(root):
        raise FileNotFoundError(url)
    for path, details in found.items():
        if not any(map(_NOT_DATA.fullmatch, path.removeprefix(root).split("/"))):
            location = f"{url.partition('://')[0]}://{path}"
            yield ListedFile(
                location, details["size"], f"{details['size']}:{details.get('ETag') or details.get('etag')}"
            )
