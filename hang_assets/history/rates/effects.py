"""The size of a change, with its interval."""

import math

from hang_assets.history.denominators import Per
from hang_assets.history.finding import Effect
from hang_assets.history.rates.series import Series, dispersion
from hang_assets.stacks.units import Unit, format_amount, weight_per_unit

TAIL, SIGMAS = 0.005, 2.576
"""Of an interval of 99%."""


def effect_of(before: Series, after: Series, per: Per, unit: Unit) -> Effect:
    """Between an earlier and a later part of one series of weights."""
    clump = clump_size(before, after)
    low, high = ratio_interval(before.total[0] / clump, after.total[0] / clump, after.exposed[0] / before.exposed[0])
    was, now = (float(side.rate[0]) / weight_per_unit(unit) for side in (before, after))
    if not was:
        return Effect(per, 0, rounded(now), None, rounded(low), None)
    return Effect(per, *map(rounded, (was, now, now / was, min(low, now / was), max(high, now / was))))


def clump_size(before: Series, after: Series) -> float:
    """The amount that is as noisy as one independent event."""
    both = Series(before.amount + after.amount, before.exposure + after.exposure, before.clumping)
    onset = len(before.exposure[0]) - (before.exposure[0, ::-1] > 0).argmax()
    return float(dispersion(both, onset, SIGMAS)[0]) or 1.0


def ratio_interval(clumps_before: float, clumps_after: float, exposure_ratio: float) -> tuple[float, float]:
    """The share of the clumps that came after is binomial. Jeffreys' interval for it holds for a handful too."""
    from scipy.special import betaincinv

    shares = betaincinv(max(clumps_after + 0.5, 1), clumps_before + 0.5, [TAIL, 1 - TAIL])
    low, high = (float(share / max(1 - share, 1e-12) / exposure_ratio) for share in shares)
    return low if clumps_after else 0.0, high


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def effect_text(effect: Effect, unit: Unit) -> str:
    rates = f"from {rate_text(effect.before, unit)} to {rate_text(effect.after, unit)} per {effect.per}"
    if effect.ratio is None or effect.high is None:
        return rates
    return (
        f"{change_text(effect.ratio)} (99% interval {change_text(effect.low)} to {change_text(effect.high)}), {rates}"
    )


def change_text(ratio: float) -> str:
    return f"{ratio - 1:+z.0%}" if ratio < 100 else f"{ratio:,.0f} times"


def rate_text(rate: float, unit: Unit) -> str:
    """Rates are often far below 1, so three digits are kept."""
    size = abs(rate)
    return (
        f"{rate:.{min(2 - math.floor(math.log10(size)), 9)}f} {unit}" if 0 < size < 100 else format_amount(rate, unit)
    )
