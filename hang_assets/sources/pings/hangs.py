"""Turn one build date's pings into tables. A bad hang keeps its row, with the reason why it does not count."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.pings.fields import Hang, Hangs, Ping, decode_field, number, text
from hang_assets.sources.pings.frames import ParsedStacks, parse_stacks
from hang_assets.sources.pings.limits import MAX_DURATION_MS, MAX_TEXT_LENGTH
from hang_assets.sources.pings.reports import parse_report_stacks
from hang_assets.sources.pings.tokens import joined
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.columns import NONE, Floats, Ints, Mask, decode, map_distinct, numbers
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.units import MICROSECONDS_PER_MS

_HANGS_AT_ONCE = 2048
"""So many, about two megabytes, become columns together, and their Python objects are then freed."""
_CONTEXT = ("thread", "process", "remote_type", "runnable")
"""A hang's *context* is these fields together. Few are distinct, so each is read once."""


class DayPings:
    """This takes pings one by one, and keeps no Python object for a hang."""

    def __init__(self, kind: SourceKind) -> None:
        self._kind = kind
        self._rows: list[PingRow] = []
        self._module_lists: list[bytes] = []
        self._hang_counts: list[int] = []
        self._waiting: Hangs = []
        self._batches: list[pa.RecordBatch] = []
        self._contexts: dict[tuple[object, ...], int] = defaultdict(count().__next__)

    def add(self, ping: Ping) -> None:
        if len(self._waiting) >= _HANGS_AT_ONCE:
            self._flush()
        self._rows.append(ping.row)
        self._module_lists.append(ping.modules)
        self._hang_counts.append(len(ping.hangs))
        self._waiting += ping.hangs

    def tables(self) -> DayTables:
        self._flush()
        sent = pa.Table.from_batches(self._batches)
        ping_of_hang = np.repeat(np.arange(len(self._rows), dtype=np.int32), self._hang_counts)
        if self._kind == "reports":
            parsed = parse_report_stacks(sent["stack"])
        else:
            parsed = parse_stacks(sent["stack"], ping_of_hang, self._module_lists)
        return _tabulate(self._rows, parsed, sent, self._context_columns(numbers(sent["context"])), ping_of_hang)

    def _flush(self) -> None:
        given, self._waiting = self._waiting, []
        not_a_hang = np.zeros(len(given), np.bool_)
        try:
            columns = self._columns(given)
        except (AttributeError, TypeError):  # One is no hang, or has a list or an object in its context.
            not_a_hang[:] = [not isinstance(hang, Hang) for hang in given]
            columns = self._columns([_with_text_context(hang) if isinstance(hang, Hang) else Hang() for hang in given])
        self._batches.append(pa.record_batch(columns | {"not_a_hang": not_a_hang}))

    def _columns(self, hangs: list[Any]) -> dict[str, Any]:
        contexts = self._contexts
        rows = [contexts[hang.thread, hang.process, hang.remote_type, hang.runnable] for hang in hangs]
        return {
            "context": np.fromiter(rows, np.int32, len(rows)),
            "duration": _durations([hang.duration for hang in hangs]),
            "stack": joined([hang.stack for hang in hangs]),
            "annotations": joined([hang.annotations for hang in hangs]),
        }

    def _context_columns(self, context_of_hang: Ints) -> dict[str, pa.Array]:
        columns = {}
        for place, name in enumerate(_CONTEXT):
            given = pa.array([_only_text(context[place]) for context in self._contexts], pa.string())
            columns[name] = map_distinct(given, lambda value: clean_name(value).strip() or None).take(context_of_hang)
        return columns


def _with_text_context(hang: Hang) -> Hang:
    return structs.replace(hang, **{name: _only_text(getattr(hang, name)) for name in _CONTEXT})


def _only_text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _tabulate(
    pings: Sequence[PingRow], parsed: ParsedStacks, sent: pa.Table, context: dict[str, pa.Array], ping_of_hang: Ints
) -> DayTables:
    durations = numbers(sent["duration"])
    texts = context | {"annotations": map_distinct(sent["annotations"], _annotations)}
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


def _durations(given: list[Any]) -> Floats:
    """Return milliseconds, or NaN where there are none."""
    if set(map(type, given)) <= {int, float}:
        with suppress(OverflowError):
            durations = np.fromiter(given, np.float64, len(given))
            return np.where(durations >= 0, durations, np.nan)
    return np.array([number(value) for value in given], np.float64)


def _microseconds(ms: Floats) -> Ints:
    # Rounding never reaches the next millisecond, so that 127.9999 stays short of 128.
    most = (np.floor(ms) + 1) * MICROSECONDS_PER_MS - 1
    rounded: Floats = np.minimum(np.rint(ms * MICROSECONDS_PER_MS), most)
    return rounded.astype(np.int64)


def _too_long(texts: pa.Array) -> Mask:
    too_long: Mask = np.append(numbers(pc.utf8_length(texts.dictionary)) > MAX_TEXT_LENGTH, False)
    return too_long[numbers(texts.indices)]


def _annotations(content: bytes) -> str:
    """Read pairs, or an object. What is neither a name nor a value is left out, and the hang still counts."""
    given = decode_field(content)
    entries = given.items() if isinstance(given, dict) else given if isinstance(given, list) else ()
    pairs = ((text(e[0]), text(e[1])) for e in entries if isinstance(e, list | tuple) and len(e) == 2)
    return annotations_text(
        (clean_name(name), clean_name(value)) for name, value in pairs if name and value is not None
    )
