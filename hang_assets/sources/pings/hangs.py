"""Turn one build date's pings into tables. A bad hang keeps its row, with the reason why it does not count."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import astuple

from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.pings.fields import Hang, Hangs, Ping, decode_field, number, text
from hang_assets.sources.pings.frames import ParsedStacks, parse_stacks
from hang_assets.sources.pings.limits import MAX_DURATION_MS, MAX_LABEL_LENGTH
from hang_assets.sources.pings.reports import parse_report_stacks
from hang_assets.sources.pings.tokens import joined
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.columns import NONE, Floats, Ints, Mask, decode, map_distinct, numbers
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.units import MICROSECONDS_PER_MS

_NOT_A_HANG = Hang()
_HANGS_AT_ONCE = 1024
"""So many, about a megabyte, become columns together while they are still in the processor's cache."""
_TEXT_FIELDS = {"thread": "thread", "process": "process", "remote_type": "remote_type", "runnable": "runnable_name"}


class DayPings:
    """This takes pings one by one, and keeps no Python object for a hang."""

    def __init__(self, kind: SourceKind) -> None:
        self._parse_stacks = parse_report_stacks if kind == "reports" else parse_stacks
        self._rows: list[PingRow] = []
        self._module_lists: list[bytes] = []
        self._hang_counts: list[int] = []
        self._waiting: Hangs = []
        self._batches: list[pa.RecordBatch] = []

    def add(self, ping: Ping) -> None:
        if len(self._waiting) >= _HANGS_AT_ONCE:
            self._batches.append(_as_sent(self._waiting))
            self._waiting = []
        self._rows.append(ping.row)
        self._module_lists.append(ping.modules)
        self._hang_counts.append(len(ping.hangs))
        self._waiting += ping.hangs

    def tables(self) -> DayTables:
        sent = pa.Table.from_batches([*self._batches, _as_sent(self._waiting)])
        ping_of_hang = np.repeat(np.arange(len(self._rows), dtype=np.int32), self._hang_counts)
        parsed = self._parse_stacks(sent["stack"], ping_of_hang, self._module_lists)
        return _tabulate(self._rows, parsed, sent, ping_of_hang)


def _as_sent(given: Hangs) -> pa.RecordBatch:
    hangs = [hang if type(hang) is Hang else _NOT_A_HANG for hang in given]
    fields = dict(zip_longest(Hang.__struct_fields__, zip(*map(astuple, hangs), strict=True), fillvalue=()))
    columns = {
        "not_a_hang": np.array([hang is _NOT_A_HANG for hang in hangs], np.bool_),
        "duration": _durations(fields["duration"]),
        "stack": joined(fields["stack"]),
        "annotations": joined(fields["annotations"]),
    }
    return pa.record_batch(columns | {name: _strings(fields[field]) for name, field in _TEXT_FIELDS.items()})


def _tabulate(pings: Sequence[PingRow], parsed: ParsedStacks, sent: pa.Table, ping_of_hang: Ints) -> DayTables:
    durations = numbers(sent["duration"], math.nan)
    texts = {name: map_distinct(sent[name], lambda value: clean_name(value).strip() or None) for name in _TEXT_FIELDS}
    texts["annotations"] = map_distinct(sent["annotations"], _annotations)
    faults = {
        "not_a_hang": numbers(sent["not_a_hang"]),
        "bad_duration": ~(durations < MAX_DURATION_MS),
        "bad_thread": numbers(texts["thread"].is_null()),
        "bad_stack": parsed.unusable,
        "label_too_long": np.any([parsed.label_too_long, *map(_too_long, texts.values())], axis=0),
    }
    reasons = np.select(list(faults.values()), range(len(faults)), NONE)
    stacks = parsed.stacks
    if (reasons != NONE).any():
        stacks = stacks.narrowed(stacks.starts, np.where(reasons == NONE, stacks.ends, stacks.starts))
    columns = {
        "ping": ping_of_hang,
        "platform": pa.array([ping.platform for ping in pings]).dictionary_encode().take(ping_of_hang),
        "weight": _microseconds(np.where(faults["bad_duration"], 0, durations)),
        "count": np.ones(len(sent)),
        "rejected": decode(reasons, pa.array(list(faults))),
        "stack": stacks.packed(),
    }
    return DayTables.of(pings, columns | texts, parsed.frames)


def _durations(given: Sequence[object]) -> pa.Array:
    """Return milliseconds, or null where there are none."""
    usable = [value if type(value) is int and 0 <= value < MAX_DURATION_MS else number(value) for value in given]
    return pa.array(usable, pa.float64())


def _microseconds(ms: Floats) -> Ints:
    # Rounding never reaches the next millisecond, so that 127.9999 stays short of 128.
    most = (np.floor(ms) + 1) * MICROSECONDS_PER_MS - 1
    rounded: Floats = np.minimum(np.rint(ms * MICROSECONDS_PER_MS), most)
    return rounded.astype(np.int64)


def _strings(given: Sequence[object]) -> pa.Array:
    """Return null for what is no string."""
    try:
        return pa.array(given, pa.string())
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.array([value if type(value) is str else None for value in given], pa.string())


def _too_long(texts: pa.Array) -> Mask:
    too_long: Mask = np.append(numbers(pc.utf8_length(texts.dictionary)) > MAX_LABEL_LENGTH, False)
    return too_long[numbers(texts.indices)]


def _annotations(content: bytes) -> str:
    """Read pairs, or an object. What is neither a name nor a value is left out, and the hang still counts."""
    given = decode_field(content)
    entries = given.items() if isinstance(given, dict) else given if isinstance(given, list) else ()
    pairs = ((text(e[0]), text(e[1])) for e in entries if isinstance(e, list | tuple) and len(e) == 2)
    return annotations_text(
        (clean_name(name), clean_name(value)) for name, value in pairs if name and value is not None
    )
