"""Whether a changed rate has gone back."""

import datetime as dt

import numpy as np

from hang_assets.history.changes.tracked import Step
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import Series, deviance, without_spike
from hang_assets.history.readiness import FEWEST_DAYS_AFTER
from hang_assets.stacks.columns import Floats, Mask

RECOVERY_SCORE = 4.0**2
_MOST_LEFT = 0.05
"""Of the change, where the earlier rate is too small to measure against."""


def recovery_date(step: Step, cells: Cells, min_change: float) -> dt.date | None:
    """The day since which the one id of `cells` has been clearly off its changed level, and near its earlier one."""
    window = cells.window
    platforms = [at for at, name in enumerate(window.platforms) if name in step.before]
    amount = cells[step.statistic][0, platforms].sum(axis=0)
    exposure = cells.exposure(step.statistic)[0, platforms]
    earlier, changed = (
        np.array([rates[window.platforms[at]] for at in platforms]) @ exposure for rates in (step.before, step.after)
    )
    observed = Series(amount[None], np.maximum(earlier, changed)[None], np.array([step.dispersion]))
    known = without_spike(observed).exposure[0] > 0
    known[: window.position(step.onset) + 1] = False

    direction = 1 if step.rises else -1

    def from_each_day(days: Mask) -> tuple[Floats, Mask]:
        """To the end: the score against the changed level, and whether the rate is back."""
        seen, was, became, exposed = (
            np.cumsum((values * days)[::-1])[::-1] for values in (amount, earlier, changed, exposure.sum(axis=0))
        )
        change = (became - was) * direction
        worth_a_finding = np.log2(1 + min_change) * exposed if step.statistic == "log_duration" else min_change * was
        allowed = np.minimum(change / 2, np.maximum(worth_a_finding, _MOST_LEFT * change))
        scores = deviance(seen, became) / step.dispersion * ((became - seen) * direction > 0)
        return scores, ((seen - was) * direction <= allowed) & (exposed > 0)

    scores, is_back = from_each_day(known)
    # The day that scores best is where the rate fell. An earlier one would count days of the change as recovered.
    best = int((scores * known * (np.cumsum(known[::-1])[::-1] >= FEWEST_DAYS_AFTER)).argmax())
    is_over = scores[best] >= RECOVERY_SCORE and is_back[best] and from_each_day(known & window.weekdays)[1][best]
    return window.dates[best] if is_over and known[best] and known[best:].sum() >= FEWEST_DAYS_AFTER else None
