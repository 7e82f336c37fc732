"""A recording has labels of its own, and others from where it was found."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from xxhash import xxh3_64_intdigest

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.labels import PLATFORM, RELEASE, UNKNOWN_PLATFORM, Labels, labels_from_text, labels_text

MAX_LABEL_CHARACTERS = 256

_LABEL = re.compile(r"\s*([^\W\d][\w.-]*)\s*=\s*(\S.*?)\s*")
_PLATFORMS = {
    **dict.fromkeys(("windows", "windows_nt", "win32"), "Windows"),
    **dict.fromkeys(("darwin", "macos", "mac os", "mac os x", "osx"), "Darwin"),
    "linux": "Linux",
    "android": "Android",
}


class Origin(NamedTuple):
    source: int
    """It names the input file."""
    labels: str | None = None
    """They come from its folders and from `--label`, and are as `labels_text` gives them."""
    salt: int = 0
    """This joins a ping's version, so that a file which is moved to a folder with other labels takes them."""

    @staticmethod
    def of(source: int, from_folders: Labels, from_flags: Labels) -> "Origin":
        labels = {**from_folders, **from_flags}
        salt = xxh3_64_intdigest(labels_text(from_folders).encode()) if from_folders else 0
        return Origin(source, labels_text(labels) if labels else None, salt)


def parse_label(text: str) -> tuple[str, str] | None:
    match = _LABEL.fullmatch(text) if len(text) <= MAX_LABEL_CHARACTERS else None
    return (match[1], clean_name(match[2])) if match else None


def folder_labels(location: str) -> dict[str, str]:
    """Read the `key=value` folders above a file. The nearest holds, and one such as `date=2026-04-01` is no label."""
    labels = filter(None, (parse_label(unquote(folder)) for folder in location.split("/")[:-1]))
    return {key: value for key, value in labels if key == RELEASE or not _is_date(value)}


@lru_cache(maxsize=4096)
def platform_and_labels(own: tuple[tuple[str, str | None], ...], given: str | None) -> tuple[str, str | None]:
    """Merge a recording's own labels with those of its origin, which override them, as `PingRow` holds them."""
    labels = {clean_name(key): clean_name(value or "").strip()[:MAX_LABEL_CHARACTERS] for key, value in own}
    labels = {key: value for key, value in labels.items() if value} | labels_from_text(given)
    platform = labels.pop(PLATFORM, UNKNOWN_PLATFORM)
    return _PLATFORMS.get(platform.lower(), platform), labels_text(labels) if labels else None


def _is_date(text: str) -> bool:
    try:
        return parse_date(text).year // 100 == 20
    except UsageError:
        return False
