"""The quantities that a profiler file can be read for, and the unit of each."""

from collections.abc import Sequence

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.units import Unit

UNIT_BY_MEASURE: dict[str, Unit] = {
    "time": "ms",
    "hangs": "ms",
    "samples": "samples",
    "live": "bytes",
    "peak": "bytes",
    "allocated": "bytes",
    "allocations": "allocations",
}

MEASURES = tuple(UNIT_BY_MEASURE)


def choose_measure(wanted: str | None, offered: Sequence[str], holder: str) -> str:
    """The wanted measure, or the first one offered if none is wanted. `holder` names the file's kind in the error."""
    if wanted is None:
        return offered[0]
    if wanted not in offered:
        raise UnreadableInputError(f"{holder} has no measure '{wanted}'; it has: {', '.join(offered)}")
    return wanted
