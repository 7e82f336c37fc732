"""Decide whether a changed rate has gone back."""

import datetime as dt

import numpy as np

from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import CLEAR_SIGMAS, Series, deviance, without_spike
from hang_assets.history.rates.steps import FEWEST_DAYS_AFTER, Step
from hang_assets.stacks.columns import Floats, Mask

RECOVERY_SCORE = 4.0**2
_MOST_LEFT = 0.05
"""This share of the change may be left, where the earlier rate is too small to measure against."""


def recovery_date(step: Step, cells: Cells, min_change: float) -> dt.date | None:
    """Return the day since which the one id of `cells` has been off its changed level, and near its earlier one."""
    window = cells.window
    amount, exposure, earlier, changed = _observed_and_expected(step, cells)
    observed = Series(amount[None], np.maximum(earlier, changed)[None], np.array([step.dispersion]))
    known = without_spike(observed).exposure[0] > 0
    known[: window.position(step.onset + dt.timedelta(days=1))] = False

    direction = 1 if step.rises else -1

    def from_each_day(days: Mask) -> tuple[Floats, Mask]:
        """Return, from each day to the end, the score against the changed level, and whether the rate is back."""
        seen, was, became, exposed = (
            np.cumsum((values * days)[::-1])[::-1] for values in (amount, earlier, changed, exposure)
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


def passes_earlier_level(step: Step, cells: Cells, since: dt.date, min_change: float) -> bool:
    """Say whether a rate that fell is now clearly higher than it was before it fell."""
    days = slice(cells.window.position(since), None)
    seen, exposed, earlier, _ = (values[days].sum() for values in _observed_and_expected(step, cells))
    allowed = np.log2(1 + min_change) * exposed if step.statistic == "log_duration" else min_change * earlier
    return bool(seen - earlier >= allowed and deviance(seen, earlier) >= CLEAR_SIGMAS**2 * step.dispersion)


def _observed_and_expected(step: Step, cells: Cells) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each day's amount and exposure, and the amounts that the rates before and after the step would give."""
    names = cells.window.platforms
    platforms = [at for at, name in enumerate(names) if name in step.before]
    exposure = cells.exposure(step.statistic)[0, platforms]
    earlier, changed = (
        np.array([rates[names[at]] for at in platforms]) @ exposure for rates in (step.before, step.after)
    )
    return cells[step.statistic][0, platforms].sum(axis=0), exposure.sum(axis=0), earlier, changed
