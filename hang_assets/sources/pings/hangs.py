"""The pings of one build date as tables. A bad hang keeps its row, with the reason why it does not count."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import astuple

from hang_assets.sources.pings.frames import parse_stacks
from hang_assets.sources.pings.limits import MAX_DURATION_MS, MAX_LABEL_LENGTH
from hang_assets.sources.pings.shapes import Hang, Ping, decode_field, number, text
from hang_assets.sources.pings.tokens import joined
from hang_assets.sources.tables import DayTables
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.columns import NONE, Floats, Ints, Mask, decode, map_distinct, numbers
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.units import MICROSECONDS_PER_MS

_NOT_A_HANG = Hang()


def tabulate_pings(pings: Sequence[Ping]) -> DayTables:
    hangs = [hang if type(hang) is Hang else _NOT_A_HANG for ping in pings for hang in ping.hangs]
    ping_of_hang = np.repeat(np.arange(len(pings), dtype=np.int32), [len(ping.hangs) for ping in pings])
    # Each hang is visited once, since together they outgrow the processor's cache.
    fields = dict(zip(Hang.__struct_fields__, zip(*map(astuple, hangs), strict=True), strict=True))
    parsed = parse_stacks(fields["stack"], ping_of_hang, [ping.modules for ping in pings])
    durations = _durations(fields["duration"])
    texts = {
        "thread": _texts(fields["thread"]),
        "process": _texts(fields["process"]),
        "remote_type": _texts(fields["remote_type"]),
        "runnable": _texts(fields["runnable_name"]),
        "annotations": map_distinct(joined(fields["annotations"]), _annotations),
    }
    faults = {
        "not_a_hang": np.array([hang is _NOT_A_HANG for hang in hangs]),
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
        "platform": pa.array([ping.row.platform for ping in pings]).dictionary_encode().take(ping_of_hang),
        "weight": _microseconds(np.where(faults["bad_duration"], 0, durations)),
        "count": np.ones(len(hangs)),
        "rejected": decode(reasons, pa.array(list(faults))),
        "stack": stacks.packed(),
    }
    return DayTables.of([ping.row for ping in pings], columns | texts, parsed.frames)


def _durations(given: Sequence[object]) -> Floats:
    """In milliseconds; NaN where there is none."""
    usable = [value if type(value) is int and 0 <= value < MAX_DURATION_MS else number(value) for value in given]
    return numbers(pa.array(usable, pa.float64()), math.nan)


def _microseconds(ms: Floats) -> Ints:
    # Rounding never reaches the next millisecond, so that 127.9999 stays short of 128.
    most = (np.floor(ms) + 1) * MICROSECONDS_PER_MS - 1
    rounded: Floats = np.minimum(np.rint(ms * MICROSECONDS_PER_MS), most)
    return rounded.astype(np.int64)


def _texts(given: Sequence[object]) -> pa.Array:
    try:
        values = pa.array(given, pa.string())
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        values = pa.array([value if type(value) is str else None for value in given], pa.string())
    return map_distinct(values, lambda value: clean_name(value).strip() or None)


def _too_long(texts: pa.Array) -> Mask:
    too_long: Mask = np.append(numbers(pc.utf8_length(texts.dictionary)) > MAX_LABEL_LENGTH, False)
    return too_long[numbers(texts.indices)]


def _annotations(content: bytes) -> str:
    """Pairs, or an object. What is neither a name nor a value is left out, and the hang still counts."""
    given = decode_field(content)
    entries = given.items() if isinstance(given, dict) else given if isinstance(given, list) else ()
    pairs = ((text(e[0]), text(e[1])) for e in entries if isinstance(e, list | tuple) and len(e) == 2)
    return annotations_text(
        (clean_name(name), clean_name(value)) for name, value in pairs if name and value is not None
    )
