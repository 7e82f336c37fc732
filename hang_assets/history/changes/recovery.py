"""Whether a changed rate has gone back."""

import datetime as dt

import numpy as np

from hang_assets.history.changes.change import Step
from hang_assets.history.changes.detection import FEWEST_DAYS_AFTER
from hang_assets.history.rates.series import Series, deviance, without_spike
from hang_assets.history.rates.window import Cells
from hang_assets.stacks.columns import Floats

RECOVERY_SCORE = 4.0**2
_MOST_LEFT = 0.05
"""Of the change, where the earlier rate is too small to measure against."""


def recovery_date(step: Step, cells: Cells, min_change: float) -> dt.date | None:
    """The day since which the one id of `cells` has been clearly off its changed level, and near its earlier one."""
    window = cells.window
    platforms = [at for at, name in enumerate(window.platforms) if name in step.before]
    amount = cells[step.measure][0, platforms].sum(axis=0)
    exposure = cells.exposure(step.measure)[0, platforms]
    earlier, changed = (
        np.array([rates[window.platforms[at]] for at in platforms]) @ exposure for rates in (step.before, step.after)
    )
    observed = Series(amount[None], np.maximum(earlier, changed)[None], np.array([step.dispersion]))
    known = without_spike(observed).exposure[0] > 0
    known[: window.position(step.onset) + 1] = False

    def to_the_end(values: Floats) -> Floats:
        return np.cumsum((values * known)[::-1])[::-1]

    amount, earlier, changed, exposed = map(to_the_end, (amount, earlier, changed, exposure.sum(axis=0)))
    direction = 1 if step.rises else -1
    change = (changed - earlier) * direction
    worth_a_finding = np.log2(1 + min_change) * exposed if step.measure == "octaves" else min_change * earlier
    is_back = (amount - earlier) * direction <= np.minimum(change / 2, np.maximum(worth_a_finding, _MOST_LEFT * change))
    scores = deviance(amount, changed) / step.dispersion * known * ((changed - amount) * direction > 0)
    scores[to_the_end(np.ones(len(known))) < FEWEST_DAYS_AFTER] = 0
    # The day that scores best is where the rate fell. An earlier one would count days of the change as recovered.
    best = int(scores.argmax())
    return window.dates[best] if scores[best] >= RECOVERY_SCORE and is_back[best] else None
