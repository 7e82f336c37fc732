"""Say which of our measures each of a file's sample types is."""

from typing import NamedTuple

from hang_assets.sources.profilers.pprof.schema import Message
from hang_assets.stacks.measures import MEASURES
from hang_assets.stacks.units import Unit

_MICROSECONDS = {"nanoseconds": 1e-3, "microseconds": 1.0, "milliseconds": 1e3, "seconds": 1e6}
_MICROSECONDS |= dict(zip(("ns", "us", "ms", "s"), _MICROSECONDS.values(), strict=True))
_BYTES = {"bytes": 1.0, "kilobytes": 2.0**10, "megabytes": 2.0**20}

# These are the names that profilers use, with `_` for `-`. Any other type is a measure of its own name.
_NAMES: dict[tuple[str, Unit], tuple[str, ...]] = {
    # Our export of hangs holds their sums, which are only time.
    ("time", "ms"): ("cpu", "cpu_time", "hangs"),
    ("wall", "ms"): ("wall_time", "wallclock", "real"),
    ("waits", "ms"): ("delay", "lock_time", "locks", "lock_acquire_wait"),
    ("wait_count", "events"): ("contentions", "lock_count", "lock_acquire"),
    ("samples", "samples"): ("sample", "cpu_samples"),
    ("allocated", "bytes"): ("alloc_space", "alloc_size", "allocations"),
    ("allocations", "allocations"): ("alloc_objects", "alloc_samples"),
    ("live", "bytes"): ("inuse_space", "space", "heap_space", "heap_live_size"),
    ("objects", "allocations"): ("inuse_objects", "heap_live_samples"),
    ("goroutines", "events"): ("goroutine",),
}

COUNTED_BY = {
    "time": "samples",
    "wall": "samples",
    "waits": "wait_count",
    "blocked": "blocked_count",
    "contention": "contention_count",
    "allocated": "allocations",
    "live": "objects",
}
"""The second measure says how many events the first one's weight stands for."""

GO_HEAP = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]
GO_CONTENTION = ["contentions", "delay"]
"""Block and mutex profiles both have these types."""


class Column(NamedTuple):
    """A column is one position among each sample's values."""

    position: int
    unit: Unit
    scale: float
    """A value times this is a weight."""


def columns_by_measure(message: Message, strings: list[str]) -> dict[str, Column]:
    """Return the file's measures, its default first."""
    names = [strings[value_type.type] for value_type in message.sample_type]
    default = strings[message.default_sample_type]
    period_name, period_unit = strings[message.period_type.type], strings[message.period_type.unit]
    columns: dict[str, Column] = {}
    # The last type is the default unless the file names another.
    for position in sorted(range(len(names)), key=lambda position: (names[position] != default, -position)):
        name = period_name if (names[position], period_name) == ("time", "wallclock") else names[position]
        measure, column = _column(name, strings[message.sample_type[position].unit], position)
        columns.setdefault(measure, column)
    if list(columns) == ["samples"] and period_unit in _MICROSECONDS and message.period > 0:
        measure, column = _column(period_name or "cpu", period_unit, columns["samples"].position)
        columns = {measure: column._replace(scale=column.scale * message.period)} | columns
    return columns


def _column(name: str, file_unit: str, position: int) -> tuple[str, Column]:
    unit: Unit = "ms" if file_unit in _MICROSECONDS else "bytes" if file_unit in _BYTES else "events"
    scale = _MICROSECONDS.get(file_unit) or _BYTES.get(file_unit, 1.0)
    fitting = {unit, "samples", "allocations"} if unit == "events" else {unit}
    for (measure, measure_unit), names in _NAMES.items():
        if measure_unit in fitting and name.replace("-", "_") in (measure, *names):
            return measure, Column(position, measure_unit, scale)
    if name in MEASURES and MEASURES[name].unit in fitting:
        unit = MEASURES[name].unit
    elif not name or name in MEASURES:
        name = f"{name}_in_{unit}"
    return name, Column(position, unit, scale)
