"""Every shape of ping is read into these types, and its loosely typed fields by these functions."""

import datetime as dt
import hashlib
import math
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.tables import PingRow

FIRST_BUILD_DATE = dt.date(2017, 1, 1)
EMPTY_LIST = Raw(b"[]")
decode_any = msgspec.json.Decoder(float_hook=float).decode


class Hang(Struct, rename="camel", gc=False):
    duration: Any = None
    thread: Any = None
    process: Any = None
    remote_type: Any = None
    runnable: Any = field(default=None, name="runnableName")
    # Glean leaves out empty arrays.
    annotations: Raw = EMPTY_LIST
    stack: Raw = EMPTY_LIST


Hangs = list[Hang | list[Any] | str | float | bool | None]


class Ping(Struct, gc=False):
    build_date: dt.date
    row: PingRow
    hangs: Hangs
    modules: bytes
    """The list of modules stays JSON."""
    kind: SourceKind = "pings"


class ClientHasher:
    """A client id is stored only as this keyed hash."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hashlib.blake2b(key=key, digest_size=8)

    def __call__(self, client_id: object) -> int | None:
        if not (clean := identifier(client_id)):
            return None
        digest = self._keyed.copy()
        digest.update(clean.encode())
        return int.from_bytes(digest.digest())


def decode_field(content: bytes) -> Any:
    """Decode a field that was left raw. It is valid JSON, but may be nested to the very edge of the parser's limit."""
    try:
        return decode_any(content)
    except (RecursionError, msgspec.ValidationError):
        return None


def text(value: object) -> str | None:
    """Return a JSON scalar as the text that Firefox would have sent."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value).removesuffix(".0") if isinstance(value, int | float) else None


def number(value: object) -> float | None:
    """Return a finite number, not below zero, which may have been written as a string."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    return result if 0 <= result < math.inf else None


def instant(value: object) -> dt.datetime | None:
    """Read a time in ISO 8601, or as BigQuery exports it. One without an offset is in UTC."""
    if not isinstance(value, str):
        return None
    try:
        time = dt.datetime.fromisoformat(value.strip().replace(" UTC", "Z"))
        return time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC)
    except (ValueError, OverflowError):
        return None


def identifier(value: object) -> str | None:
    return (value if isinstance(value, str) else text(value) or "").strip().lower() or None
