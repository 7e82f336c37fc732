"""The collector appends uploads to a segment, one line of JSON each, and ingestion reads them from it."""

import datetime as dt
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
from msgspec import Struct

from hang_assets.sources.pings.quarantine import QuarantinedLine

UNREADABLE_UPLOAD = "unreadable_upload"
"""An upload that was acknowledged and cannot be counted is quarantined for this reason."""


class Upload(Struct, omit_defaults=True, gc=False):
    """An upload is one ping or one profile, which the collector has found to be readable."""

    content: bytes
    labels: dict[str, str] = {}
    """They override the recording's own."""
    date: dt.date | None = None
    """A profile's day is settled on arrival. A ping has its own."""
    key: int = 0
    """Profiles with one key are copies. A ping has its own id."""
    is_period: bool = False
    """The profile covers only the time since the sender's last, though it may look like the totals of a process."""


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Upload).decode


def upload_line(upload: Upload) -> bytes:
    return _encode(upload) + b"\n"


def quarantined_upload(segment: str, line: int, upload: Upload, cause: str) -> QuarantinedLine:
    """Keep an uploaded profile whole, since its sender no longer has it."""
    return QuarantinedLine(
        segment, line, UNREADABLE_UPLOAD, cause, upload.date, _encode(upload).decode(), day=upload.date
    )


def read_uploads(segment: BinaryIO) -> Iterator[Upload]:
    """Yield each upload. A last line with no end was never acknowledged, and is left out.

    A damaged line is given as a ping that has only a note for its content, so that it is quarantined.
    """
    for line in segment:
        if line.endswith(b"\n"):
            try:
                yield _decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError):
                yield Upload(b"This upload was damaged on the disk.")
