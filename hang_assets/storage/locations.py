"""Input that lives in a folder or in a bucket."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hang_assets.errors import UsageError
from hang_assets.settings import is_url
from hang_assets.storage.buckets import BucketPath, ServiceError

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
    try:
        exists = (BucketPath(location) if is_url(location) else Path(location)).exists()
    except ServiceError as error:
        raise UsageError(f"Cannot read {location}: {error}.") from None
    if not exists:
        missing = "such bucket, or nothing in it, at" if is_url(location) else "file or folder"
        raise UsageError(f"There is no {missing} {location}.")


def open_file(location: str) -> BinaryIO:
    return BucketPath(location).open() if is_url(location) else Path(location).open("rb")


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
    try:
        root = BucketPath(url)
        objects = list(root.objects())
        if not objects and not root.exists():
            raise FileNotFoundError(url)
    except ServiceError as error:
        raise UsageError(f"Cannot list {url}: {error}.") from None
    for location, size, etag in objects:
        if not any(map(_NOT_DATA.fullmatch, location[len(url) :].split("/"))):
            yield ListedFile(location, size, f"{size}:{etag}")
