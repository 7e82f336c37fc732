"""Treat daily rates as quasi-Poisson series, to say where one steps, by how much, and how surely."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hang_assets.stacks.columns import Floats, Ints, Mask

CLEAR_SIGMAS = 3.0
"""What is only looked at because of a step counts as clear at this many standard deviations."""
USUAL_BURST = 2.0
"""This many hangs come in a clump, where the source does not say who sent them."""
STEADIEST = 0.05
"""No rate is taken to vary less than this from one build date to the next."""
CHANCE_EXCESS = 1.25
"""Day-to-day scatter passes what senders explain by this much through chance alone."""
_MOST_WIDENING = 6.0
MEDIAN_SQUARE = 0.455
"""This is the median square of a standard normal value."""
_FEWEST_TO_POOL, _FEWEST_JUMPS = 10, 3
_AS_GOOD_A_FIT = 8
_SPIKE_SCORE = 12
_SHORTEST_RAMP_DAYS = 10


@dataclass(frozen=True)
class Series:
    """A row is a series and a column a day. A day without exposure is unknown."""

    amount: Floats
    exposure: Floats
    clumping: Floats
    """For each row, this is the variance of a unit of amount that comes of its arriving in clumps."""

    def take(self, rows: Any) -> "Series":
        return Series(self.amount[rows], self.exposure[rows], self.clumping[rows])

    def only(self, days: Any) -> "Series":
        """Make the other days unknown. `days` is a mask, for all rows or for each."""
        return replace(self, amount=self.amount * days, exposure=self.exposure * days)

    def sides(self, onsets: Any) -> tuple["Series", "Series"]:
        after = np.arange(self.amount.shape[1]) >= np.reshape(onsets, (-1, 1))
        return self.only(~after), self.only(after)

    @property
    def total(self) -> Floats:
        return np.asarray(self.amount.sum(axis=1))

    @property
    def exposed(self) -> Floats:
        return np.asarray(self.exposure.sum(axis=1))

    @property
    def rate(self) -> Floats:
        return divide(self.total, self.exposed)

    @property
    def known_days(self) -> Ints:
        return np.asarray((self.exposure > 0).sum(axis=1))


def divide(top: Any, bottom: Any) -> Floats:
    """Divide, giving 0 where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


def deviance(observed: Any, expected: Any) -> Floats:
    """Return twice the log likelihood ratio. Over the dispersion it is a *score*: the square of a z value."""
    tiny = 1e-9
    return np.asarray(2 * (observed * np.log((observed + tiny) / (expected + tiny)) - observed + expected))


def split_deviance(before: Any, exposed_before: Any, after: Any, exposed_after: Any) -> Floats:
    rate = divide(before + after, exposed_before + exposed_after)
    return np.maximum(deviance(before, rate * exposed_before) + deviance(after, rate * exposed_after), 0)


def contrast(before: Series, after: Series) -> Floats:
    """Return the deviance of two rates against one."""
    return split_deviance(before.total, before.exposed, after.total, after.exposed)


def step_deviances(series: Series, fewest_before: int | Ints = 1, fewest_after: int = 1) -> Floats:
    """Return the deviance of a step that starts on each day, or 0 where it would have too few known days on a side."""
    known = series.exposure > 0
    amount, exposed, days = series.amount.cumsum(axis=1), series.exposure.cumsum(axis=1), known.cumsum(axis=1)
    before, exposed_before, days_before = amount - series.amount, exposed - series.exposure, days - known
    deviances = split_deviance(before, exposed_before, amount[:, -1:] - before, exposed[:, -1:] - exposed_before)
    return np.where(known & (days_before >= fewest_before) & (days[:, -1:] - days_before >= fewest_after), deviances, 0)


def could_step(series: Series, score: float) -> Mask:
    """Screen quickly: Pearson's statistic is at least half the deviance, and clumping is the least dispersion."""
    total, exposed_before = series.total, series.exposure.cumsum(axis=1)
    shares = divide(exposed_before, exposed_before[:, -1:])
    surplus = series.amount.cumsum(axis=1) - total[:, None] * shares
    least = (total * series.clumping * score / 2)[:, None]
    return np.asarray((surplus**2 > least * (shares * (1 - shares) + 1e-9)).any(axis=1))


def fits_onset(series: Series, onset: int) -> bool:
    """Say whether no step fits one series clearly better than one at `onset`. Its clumping is its dispersion."""
    best = step_deviances(series).max()
    return bool(contrast(*series.sides(onset))[0] >= min(best - _AS_GOOD_A_FIT * series.clumping[0], 0.9 * best))


def ramp_advantage(series: Series, day_numbers: Floats) -> tuple[float, int]:
    """Return by how much deviance one series' best ramp beats its best step, and the ramp's first day."""
    since = day_numbers[None, :] - day_numbers[:-1, None]
    ramps = np.maximum(since, 0) * (since[:, -1:] >= _SHORTEST_RAMP_DAYS)
    exposure, rate = series.exposure[0], series.rate[0]

    def fit(shapes: Floats) -> Floats:
        spread = shapes**2 @ exposure - divide((shapes @ exposure) ** 2, exposure.sum())
        return divide((shapes @ (series.amount[0] - rate * exposure)) ** 2, rate * spread * (spread > 1e-9))

    fits = fit(ramps)
    return float(fits.max() - fit((since > 0).astype(np.float64)).max()), int(fits.argmax()) + 1


def without_spike(series: Series) -> Series:
    """Leave out each row's day that stands farthest from both its neighbours, if chance cannot explain it."""
    known, rows = series.exposure > 0, np.arange(len(series.amount))
    rises = _jumps(series)
    falls = _jumps(replace(series, amount=series.amount[:, ::-1], exposure=series.exposure[:, ::-1]))[:, ::-1]
    heights = np.where(rises * falls > 0, np.minimum(rises**2, falls**2), 0)
    day = heights.argmax(axis=1)
    others = (rises**2).sum(axis=1) - rises[rows, day] ** 2 - falls[rows, day] ** 2
    usual = np.maximum(series.clumping, divide(others, series.known_days - 3))
    known[rows, day] &= heights[rows, day] <= _SPIKE_SCORE * usual
    return series.only(known)


def dispersion(series: Series, onsets: Any, sigmas: float, variation: float = STEADIEST) -> Floats:
    """Return the variance of a unit of amount: its clumping, and what more the days' scatter shows, the onset aside.

    That excess is known from few days only, so it is widened as Student's t is at `sigmas`, and is at least that
    of a rate that varies by the share `variation`.
    """
    jumps = sum(_jumps(side) for side in series.sides(onsets))
    pairs = sum(((_earlier_known(side) >= 0) & (_pair_amounts(side) > 0)).sum(axis=1) for side in series.sides(onsets))
    excess = np.maximum(divide((np.square(jumps)).sum(axis=1), pairs) - CHANCE_EXCESS * series.clumping, 0)
    # Neighbouring differences share a day, so three of them are worth two.
    widening = widening_for(np.asarray(pairs * 2 / 3), sigmas)
    least = variation**2 * divide(series.total, series.known_days)
    return np.asarray(series.clumping + np.maximum(excess * widening, least))


def widening_for(freedom: Floats, sigmas: float | Floats) -> Floats:
    """Return the square of Student's t over the normal value with the same tail, by a close approximation."""
    freedom = np.maximum(freedom, 2)
    squares = freedom * np.expm1(np.minimum(sigmas**2 * (freedom - 1.5) / (freedom - 1) ** 2, 50))
    return np.minimum(squares / sigmas**2, _MOST_WIDENING)


def usual_jump(jumps: Floats) -> float:
    """Return a day's standard deviation, from jumps between days. The median ignores a few lasting steps."""
    return float(np.median(np.abs(jumps)) / np.sqrt(2 * MEDIAN_SQUARE)) if jumps.size >= _FEWEST_JUMPS else 0.0


def daily_dispersion(series: Series) -> Floats:
    """Return each row's dispersion as its median jump between days shows it, or infinity where days are too few."""
    is_pair = (_earlier_known(series) >= 0) & (_pair_amounts(series) > 0)
    squares, pairs = np.sort(np.where(is_pair, _jumps(series) ** 2, np.inf), axis=1), is_pair.sum(axis=1)
    return np.where(pairs >= _FEWEST_JUMPS, squares[np.arange(len(pairs)), pairs // 2] / MEDIAN_SQUARE, np.inf)


def usual_variation(series: Series) -> float:
    """Return by what share these series vary from day to day beyond their clumping. Medians ignore steps."""
    series = series.take((series.known_days > 2) & (series.total > 0))
    squares = np.where(_earlier_known(series) >= 0, _jumps(series) ** 2, np.nan)
    excess = np.nanmedian(squares, axis=1) / MEDIAN_SQUARE - series.clumping
    variations = np.sqrt(np.maximum(excess, 0) * series.known_days / series.total)
    return max(float(np.median(variations)), STEADIEST) if len(variations) >= _FEWEST_TO_POOL else STEADIEST


def _earlier_known(series: Series) -> Ints:
    """Return for each known day the known day before it, and otherwise -1."""
    known = series.exposure > 0
    latest = np.maximum.accumulate(np.where(known, np.arange(known.shape[1]), -1), axis=1)
    return np.where(known, np.pad(latest, ((0, 0), (1, 0)), constant_values=-1)[:, :-1], -1)


def _pair_amounts(series: Series) -> Floats:
    return np.asarray(series.amount + np.take_along_axis(series.amount, _earlier_known(series), axis=1))


def _jumps(series: Series) -> Floats:
    """Return the jump to each day from the known day before, scaled so that their variance is the dispersion."""
    earlier = _earlier_known(series)
    amount, exposure = (np.take_along_axis(values, earlier, axis=1) for values in (series.amount, series.exposure))
    scale = np.sqrt((series.amount + amount) * series.exposure * exposure) * (earlier >= 0)
    return divide(series.amount * exposure - amount * series.exposure, scale)
