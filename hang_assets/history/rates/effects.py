"""Give the size of a change, with its interval."""

import math

import numpy as np

from hang_assets.history.denominators import Per
from hang_assets.history.finding import Effect
from hang_assets.history.rates.peers import NO_SHIFT, PeerShift
from hang_assets.history.rates.series import Series, dispersion
from hang_assets.history.rates.window import Window
from hang_assets.stacks.units import Unit, format_amount, weight_per_unit

SIGMAS = 2.576
"""An interval of 99% is this many standard deviations wide on each side."""
RECENT_DAYS = 14
"""A lasting change is given as it stands on at most so many of its latest days."""
_WIDEST, _HALVINGS = 30.0, 30
_SECONDS_PER_HOUR = 3600


def effect_of(before: Series, after: Series, window: Window, peers: PeerShift = NO_SHIFT) -> Effect:
    """Compare two parts of one series of weights. The earlier rate is a plain one, and the later is in its terms."""
    clump = clump_size(before, after, peers)
    low, high = ratio_interval(before.total[0] / clump, after.total[0] / clump, after.exposed[0] / before.exposed[0])
    scale = window.exposure_per_unit(before.exposure[0] > 0) / weight_per_unit(window.days[0].unit)
    was, now = (float(side.rate[0]) * scale for side in (before, after))
    if not was:
        return Effect(window.per, 0, rounded(now), None, rounded(low), None)
    return Effect(window.per, *map(rounded, (was, now, now / was, min(low, now / was), max(high, now / was))))


def per_day(rate: float, window: Window) -> float:
    """Return a rate's amount at the exposure of the latest settled week. A level is that of one profile instead."""
    settled = [total for day, total in zip(window.days, window.totals, strict=True) if not day.is_filling]
    exposure = float(np.mean((settled or window.totals)[-7:]))
    if window.days[-1].basis.traits.is_level:
        exposure = float(np.mean([day.exposure.total / day.basis.pings for day in window.days[-7:]]))
    return rounded(rate * exposure / weight_per_unit(window.days[0].unit))


def clump_size(before: Series, after: Series, peers: PeerShift = NO_SHIFT) -> float:
    """Return the amount that is as noisy as one independent event."""
    both = Series(before.amount + after.amount, before.exposure + after.exposure, before.clumping)
    onset = len(before.exposure[0]) - (before.exposure[0, ::-1] > 0).argmax()
    return float(dispersion(both, onset, SIGMAS)[0]) + peers.spread(before, after) or 1.0


def ratio_interval(clumps_before: float, clumps_after: float, exposure_ratio: float) -> tuple[float, float]:
    """Return the ratios that the likelihood does not rule out. The share of the clumps that came after is binomial.

    Each end is found with half a clump added in its favour, so that the interval holds for a handful too.
    """

    def end(before: float, after: float, direction: int) -> float:
        def likelihood(odds: float) -> float:
            return -after * math.log1p(math.exp(-odds)) - before * math.log1p(math.exp(odds))

        best = math.log(after / before)
        inside, outside = best, best + direction * _WIDEST
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            is_inside = 2 * (likelihood(best) - likelihood(middle)) < SIGMAS**2
            inside, outside = (middle, outside) if is_inside else (inside, middle)
        return math.exp(inside) / exposure_ratio

    low = end(clumps_before + 0.5, clumps_after, -1) if clumps_after else 0.0
    return low, end(clumps_before, clumps_after + 0.5, 1) if clumps_before else math.inf


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def effect_text(effect: Effect, unit: Unit) -> str:
    before, after = (rate_text(rate, unit, effect.per) for rate in (effect.before, effect.after))
    rates = f"from {before} to {after} per {per_text(effect.per)}"
    if effect.ratio is None or effect.high is None:
        return rates
    return (
        f"{change_text(effect.ratio)} (99% interval {change_text(effect.low)} to {change_text(effect.high)}), {rates}"
    )


def change_text(ratio: float) -> str:
    return f"{ratio - 1:+z.0%}" if ratio < 100 else f"{ratio:,.0f} times"


def per_text(per: Per) -> str:
    """Name what `rate_text` divides by. People read a profile by the second: 500 ms of CPU in each is half a core."""
    return "second" if per == "recorded hour" else per


def rate_text(rate: float, unit: Unit, per: Per) -> str:
    """Rates are often far below 1, so three digits are kept."""
    if per == "recorded hour":
        rate /= _SECONDS_PER_HOUR
    size = abs(rate)
    return (
        f"{rate:.{min(2 - math.floor(math.log10(size)), 9)}f} {unit}" if 0 < size < 100 else format_amount(rate, unit)
    )
