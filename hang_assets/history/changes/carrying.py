"""Follow a regression that was open when the rules or the source changed."""

import datetime as dt
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.recovery import recovery_date
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.effects import clump_size
from hang_assets.history.rates.exposure import DayHotspots, factor_between
from hang_assets.history.rates.steps import FEWEST_DAYS_AFTER
from hang_assets.history.rates.window import HistoryDay, Window
from hang_assets.stacks.naming import NO_STACK

_DAYS_EACH_SIDE = 14


class Ending(NamedTuple):
    date: dt.date
    lapsed: bool
    """It is true where the function is not to be found in the new days, so that nothing can be said of it."""


def ending_in_newest_era(
    change: TrackedChange, days: Sequence[HistoryDay], evidence: Evidence, min_change: float
) -> Ending | None:
    """Carry the regression's two levels over by what the bulk of the functions did, and look for its recovery there.

    It is followed in its function's inclusive weight, which rules about noise frames leave as it is.
    """
    step, old = change.step, [day for day in days if day.era == change.era]
    new = [day for day in days if day.era == days[-1].era and day.date > old[-1].date]
    if len(new) < FEWEST_DAYS_AFTER:
        return None
    good = [day for day in old if step.baseline_from <= day.date < step.onset][-_DAYS_EACH_SIDE:]
    earlier = Window([*good, *[day for day in old if day.date >= step.onset][-_DAYS_EACH_SIDE:]], step.symbols)
    lookup = evidence.lookup(change.function != NO_STACK)
    was, now = (Cells.gather(window, lookup, change.ids).summed() for window in (earlier, Window(new)))
    if not now["weight"].any():
        return Ending(new[0].date, lapsed=True)

    last, first = (DayHotspots(day, {"": s} if (s := evidence.hotspots(day.date)) else {}) for day in (old[-1], new[0]))
    scale = old[-1].exposure.total * factor_between(last, first, None).ratio / new[0].exposure.total
    sides = was.series("weight", was.clumping("weight")).sides(len(good))
    before, after = (dict.fromkeys(now.window.platforms, float(side.rate[0] * scale)) for side in sides)
    spread = float(np.maximum(clump_size(*sides), now.clumping("weight")[0]))
    carried = structs.replace(step, statistic="weight", before=before, after=after, dispersion=spread)
    date = recovery_date(carried, now, min_change) if sides[1].rate[0] > sides[0].rate[0] else None
    return Ending(date, lapsed=False) if date else None
