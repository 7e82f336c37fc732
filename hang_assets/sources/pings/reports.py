"""Read our own hang report, which any application can write. docs/hang-report.schema.json describes it."""

import datetime as dt
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Raw, Struct
from xxhash import xxh3_64_intdigest

from hang_assets.sources.origins import Origin, platform_and_labels
from hang_assets.sources.pings.fields import EMPTY_LIST, FIRST_BUILD_DATE, Hang, Ping, instant, number, text
from hang_assets.sources.pings.frames import ParsedStacks
from hang_assets.sources.pings.limits import MAX_DURATION_MS, MAX_LABELS, MAX_TEXT_LENGTH
from hang_assets.sources.pings.quarantine import BadPingError
from hang_assets.sources.tables import PingRow
from hang_assets.stacks.columns import Digests, constant, encode
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.ragged import Ragged

REPORT_FORMAT = "hang-report/1"
_DEFAULT_THREAD = "main"
_CONTENT_BITS = 32
"""A report's version is a hash in so many low bits. The others are least for the report that observed longest."""


class _Frame(Struct, frozen=True, gc=False):
    function: str
    file: str | None = None
    line: int | float | str | None = None


class _Hang(Struct, gc=False):
    duration_ms: Any = None
    thread: Any = None
    annotations: Raw = EMPTY_LIST
    frames: Raw = EMPTY_LIST


class _Report(Struct, gc=False):
    format: Any
    id: Any = None
    time: Any = None
    client: Any = None
    labels: dict[str, Any] | None = None
    observed_ms: Any = None
    hangs: list[_Hang | list[Any] | str | float | bool | None] | None = None


_decode_report = msgspec.json.Decoder(_Report, float_hook=float).decode
_decode_frames = msgspec.json.Decoder(list[_Frame]).decode


def read_report(record: bytes, origin: Origin, today: dt.date, client_hash: Callable[[object], int | None]) -> Ping:
    """Raise BadPingError for a report that cannot count. A fault in one hang costs only that hang."""
    report = _decode_report(record)
    if report.format != REPORT_FORMAT:
        raise BadPingError("bad_report", f"its format is not {REPORT_FORMAT}")
    if not (report_id := (text(report.id) or "").strip()):
        raise BadPingError("bad_report", "it has no id")
    if (observed_ms := number(report.observed_ms)) is None or observed_ms >= MAX_DURATION_MS:
        raise BadPingError("bad_report", "its observed_ms is not a number of milliseconds, from 0 to 49 days")
    if len(report.labels or ()) > MAX_LABELS:
        raise BadPingError("bad_report", f"it is past the limit of {MAX_LABELS} labels")
    time = _time(report.time, today)
    own_labels = tuple((key, text(value)) for key, value in (report.labels or {}).items())
    platform, labels = platform_and_labels(own_labels, origin.labels)
    content = (xxh3_64_intdigest(record) ^ origin.salt) % 2**_CONTENT_BITS
    version = (MAX_DURATION_MS - 1 - int(observed_ms)) << _CONTENT_BITS | content
    row = PingRow(
        xxh3_64_intdigest(report_id.encode()),
        version,
        origin.source,
        client_hash(report.client),
        platform,
        document_id=report_id,
        usage_ms=observed_ms,
        labels=labels,
        recorded=time,
    )
    hangs = [
        Hang(hang.duration_ms, hang.thread or _DEFAULT_THREAD, annotations=hang.annotations, stack=hang.frames)
        if isinstance(hang, _Hang)
        else hang
        for hang in report.hangs or ()
    ]
    return Ping(time.date(), row, hangs, b"", "reports")


def shortness_of(versions: Digests) -> Digests:
    return versions >> np.uint64(_CONTENT_BITS)


def parse_report_stacks(stacks: pa.ChunkedArray) -> ParsedStacks:
    """Decode each distinct stack once. A report names its frames itself, so it has no modules."""
    stack_of_hang, distinct = encode(stacks)
    rows: dict[_Frame, int] = {}
    decoded = [_frames(content) for content in distinct.to_pylist()]
    lists = Ragged.from_lists([[rows.setdefault(frame, len(rows)) for frame in own or ()] for own in decoded])
    files = [clean_name(frame.file or "")[:MAX_TEXT_LENGTH] or None for frame in rows]
    names = [
        " ".join(filter(None, [clean_name(frame.function), file])) for frame, file in zip(rows, files, strict=True)
    ]
    lines = [number(frame.line) for frame in rows]
    frames = {
        "name": [name[:MAX_TEXT_LENGTH] for name in names],
        "module": constant("", len(rows)),
        "file": files,
        "line": [int(line) if line and line < 2**31 else None for line in lines],
    }
    is_too_long = np.array([len(name) > MAX_TEXT_LENGTH for name in names], np.bool_)
    unusable = np.array([own is None for own in decoded], np.bool_)
    too_long = lists.row_sums(is_too_long[lists.values]) > 0
    return ParsedStacks(lists.take(stack_of_hang), frames, unusable[stack_of_hang], too_long[stack_of_hang])


def _frames(content: bytes) -> list[_Frame] | None:
    try:
        return _decode_frames(content)
    except (msgspec.DecodeError, RecursionError):
        return None


def _time(value: object, today: dt.date) -> dt.datetime:
    if not (time := instant(value)) or time.date() < FIRST_BUILD_DATE:
        raise BadPingError("bad_time", "its time is not written as 2026-04-01T12:00:00Z, or is before 2017")
    if (day_before := time.date() - dt.timedelta(days=1)) > today:
        raise BadPingError("bad_time", f"its day, {time.date()}, is more than a day after {today}", day_before)
    return time
