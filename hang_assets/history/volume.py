"""Judge whether a day brought as many recordings as were due, for the `volume` check and notice alike."""

import datetime as dt
import math
import statistics
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

_SIGMAS = 5
"""A jump must pass what chance does to a count by this much, so that small datasets are not always off."""
_WEEKS_COMPARED = 4
_DAYS_TO_ADAPT = 4
"""A volume that holds for this many days is the new normal."""


class DayVolume(NamedTuple):
    date: dt.date
    kind: str
    """Only days of one kind are compared."""
    size: float
    provisional: bool
    """A day whose recordings are still arriving is neither judged nor compared with."""


class JudgedVolume(NamedTuple):
    expected: float
    """This size was due: that of the day before, changed as it usually is between those two weekdays."""
    compared_with: dt.date
    """`expected` follows from this day. While the volume is off, it is the last one before the jump."""
    is_off: bool = False
    jumped_on: dt.date | None = None
    """This is the date of the latest jump that has not been undone, if there is one."""
    undoes: dt.date | None = None
    """This is the date of the jump that this day undid, if it did."""


def judge_volumes(days: Sequence[DayVolume], max_factor: float) -> dict[dt.date, JudgedVolume]:
    """Judge each settled day that has an earlier one to compare with. Days are in order; no later day matters."""
    settled = [day for day in days if day.size and not day.provisional]
    sizes = {day.date: day.size for day in settled}
    judged: dict[dt.date, JudgedVolume] = {}
    jumps: set[dt.date] = set()
    jumped_on, last_usual, drift = None, dt.date.min, 1.0
    for earlier, day in pairwise(settled):
        if earlier.kind != day.kind:
            jumped_on = None
            jumps.add(day.date)
            continue
        usual = _usual_ratio(sizes, jumps, earlier.date, day.date)
        expected = earlier.size * (usual or 1)
        ratio = day.size / expected
        crosses_weekend = (earlier.date.weekday() >= 5) != (day.date.weekday() >= 5)
        # Until a week shows what a weekend does, it may do as much again.
        limit = max_factor**2 if usual is None and crosses_weekend else max_factor
        if not 1 / limit < ratio < limit:
            jumps.add(day.date)
            if jumped_on and 1 / max_factor < drift * ratio < max_factor:
                judged[day.date] = JudgedVolume(expected / drift, last_usual, undoes=jumped_on)
                jumped_on = None
                continue
            if abs(math.log(ratio)) >= _SIGMAS * math.sqrt(1 / earlier.size + 1 / day.size):
                jumped_on, last_usual, drift = day.date, earlier.date, 1.0
            drift *= ratio
        if jumped_on and (day.date - jumped_on).days < _DAYS_TO_ADAPT:
            judged[day.date] = JudgedVolume(day.size / drift, last_usual, True, jumped_on)
        else:
            judged[day.date] = JudgedVolume(expected, earlier.date, False, jumped_on)
    return judged


def _usual_ratio(sizes: Mapping[dt.date, float], jumps: set[dt.date], earlier: dt.date, date: dt.date) -> float | None:
    """Return the median ratio between the same two weekdays in the weeks before, or None if no week has both."""
    weeks = (dt.timedelta(weeks=n + 1) for n in range(_WEEKS_COMPARED))
    ratios = [
        sizes[date - week] / sizes[earlier - week]
        for week in weeks
        if date - week in sizes and earlier - week in sizes
        if not any(earlier - week < jump <= date - week for jump in jumps)
    ]
    return statistics.median(ratios) if ratios else None
