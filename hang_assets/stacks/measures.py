"""A profile can be read for these quantities. A file may add names of its own, as perf does for its events."""

from typing import NamedTuple

from hang_assets.stacks.units import Unit


class Measure(NamedTuple):
    unit: Unit
    is_level: bool = False
    """It says how much there was at one moment, so it does not add up over time."""


MEASURES: dict[str, Measure] = {
    "time": Measure("ms"),  # spent working
    "wall": Measure("ms"),  # that passed, sleep included
    "hangs": Measure("ms"),  # tasks or waits that lasted longer than the threshold, one by one
    "waits": Measure("ms"),  # for locks, charged to the stack that waited
    "blocked": Measure("ms"),  # on anything, the next job included
    "contention": Measure("ms"),  # waits for locks, charged to the stack that held them
    "samples": Measure("samples"),
    "live": Measure("bytes", is_level=True),  # still held at the end
    "peak": Measure("bytes", is_level=True),  # held when the most was
    "allocated": Measure("bytes"),
    "allocations": Measure("allocations"),
    "objects": Measure("allocations", is_level=True),  # still held at the end
    "goroutines": Measure("events", is_level=True),
    "native_samples": Measure("samples"),  # of a JVM's threads in native code
}

LOCK_MEASURES = frozenset({"waits", "contention"})
"""A profile has both only if it is one of Go's, and so empty that it could be of either kind."""


def is_level(measure: str) -> bool:
    """Of the names that files bring themselves, those of levels start with `live`, `peak` or `inuse`."""
    return MEASURES[measure].is_level if measure in MEASURES else measure.startswith(("live", "peak", "inuse"))
