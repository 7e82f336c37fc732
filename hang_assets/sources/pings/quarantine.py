"""A line that cannot be counted is kept, so that someone can see why."""

import datetime as dt
import re
from collections.abc import Callable

from msgspec import Struct

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError

MASK = "<masked>"
KEPT_BYTES = 2**16
"""So much is kept of a line that is past the size limit."""

_CLIENT_ID = re.compile(r'((?:client_?id|(?<=")client(?=\\?"))[\\"\']*\s*[:=]\s*[\\"\']*)([^"\',}]*)', re.IGNORECASE)
# A damaged line may have lost the key, so every UUID goes but the document's own.
_UUID = re.compile(r'("(?:document_)?id"\s*:\s*")?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', re.IGNORECASE)
_BUILD_DATE = re.compile(r'"(?:app_build|buildId)"\s*:\s*"?(\d{8})')


class BadPingError(Exception):
    """It has a reason to count by, and a detail for people."""

    def __init__(self, reason: str, detail: str, counts_from: dt.date | None = None) -> None:
        super().__init__(detail)
        self.reason = reason
        self.counts_from = counts_from
        """If only the clock is against the ping, this is the day on which it no longer will be."""


class QuarantinedLine(Struct):
    file: str
    line: int
    reason: str
    detail: str
    build_date: dt.date | None
    """This is None where it cannot be made out."""
    text: str
    client: int | None = None
    """This is the keyed hash of the client id that was masked in its text."""
    day: dt.date | None = None
    """It is counted for this day."""

    def blank_if_client_is_unknown(self) -> None:
        """Keep the line only as a count, since it may be that of a client who was forgotten."""
        if self.client is None and MASK in self.text:
            self.text = self.detail = ""


def quarantined(
    file: str, line: int, text: bytes, error: BadPingError, client_hash: Callable[[object], int | None]
) -> QuarantinedLine:
    kept = text[:KEPT_BYTES] if error.reason == "too_large" else text
    content = kept.decode(errors="backslashreplace")
    masked, client = _mask_client(content), _CLIENT_ID.search(content)
    # An id that was cut off with its line is another client's.
    hashed = client_hash(client[2]) if client and client.end() < len(content) else None
    return QuarantinedLine(file, line, error.reason, _mask_client(str(error)), _build_date(masked), masked, hashed)


def _mask_client(text: str) -> str:
    return _UUID.sub(lambda match: match[0] if match[1] else MASK, _CLIENT_ID.sub(rf"\1{MASK}", text))


def _build_date(text: str) -> dt.date | None:
    match = _BUILD_DATE.search(text)
    try:
        return parse_date(match[1]) if match else None
    except UsageError:
        return None
