"""List and open input, which lives in a folder or in a bucket."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64_intdigest

from hang_assets.errors import UsageError
from hang_assets.settings import is_url
from hang_assets.storage.buckets import BucketPath, ServiceError

_NOT_DATA = re.compile(r"\..*|_SUCCESS.*|_(started|committed)_.*|_temporary|__MACOSX|(?i:thumbs\.db|desktop\.ini)")


@dataclass(frozen=True)
class ListedFile:
    location: str
    """In this path or URL, any byte that is not UTF-8 is spelled as an escape."""
    size: int
    stamp: str
    """This changes whenever the content may have."""
    path: bytes = b""
    """A local file also has its path as the system spells it."""

    def open(self) -> BinaryIO:
        return Path(os.fsdecode(self.path)).open("rb") if self.path else BucketPath(self.location).open()


def escaped(path: str) -> str:
    """Spell each byte that is not UTF-8 as an escape, so that the text can be stored and printed."""
    return os.fsencode(path).decode(errors="backslashreplace")


def location_id(location: str) -> int:
    return xxh3_64_intdigest(location.encode())


def stamped_size(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def stamped_time(stamp: str) -> int:
    """Return a local file's modification time."""
    return int(stamp.split(":")[1])


def stamp_when_moved(stamp: str) -> str:
    """Return what a move leaves of a stamp: the size, and the modification time or an object's ETag."""
    return ":".join(stamp.split(":")[:2])


def list_files(location: str, skipping: Path) -> list[ListedFile]:
    """List the data files at or under a location, by name, or raise FileNotFoundError if there is no such place."""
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


def _local_files(path: Path, skipping: Path, visited: set[Path]) -> Iterator[ListedFile]:
    status = path.stat()
    if not stat.S_ISDIR(status.st_mode):
        stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        yield ListedFile(escaped(str(path)), status.st_size, stamp, bytes(path))
    elif (real := path.resolve()) != skipping and real not in visited:
        visited.add(real)
        for entry in sorted(path.iterdir()):
            if not _NOT_DATA.fullmatch(entry.name) and entry.exists():
                # A file that goes while it is listed must not hide the others.
                with suppress(FileNotFoundError):
                    yield from _local_files(entry, skipping, visited)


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
