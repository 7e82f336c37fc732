"""Estimate each day's exposure from the bulk of its functions, against a few of the days before it."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hang_assets.history.denominators import denominators, is_true_exposure, stated_exposures
from hang_assets.history.rates.common_factor import MANY_FUNCTIONS, CommonFactor, common_factor, sharpened
from hang_assets.history.rates.series import USUAL_BURST, divide
from hang_assets.history.rates.sums import DaySums
from hang_assets.history.rates.window import MOST_PLATFORMS, DayExposure, HistoryDay
from hang_assets.stacks.columns import Floats

_STEPS_BACK = (1, 2, 4, 7)
"""These earlier days each give an estimate, and the median counts. One odd day then leaves no trace in later ones."""
LOOKED_BACK = 14
_VOTERS, _LARGEST_VOTER = 200, 0.4
_EVENTS_IN_SUMS = 2000
"""A profile that gives only sums is taken to hold this many independent events."""
_TIMED_HOTSPOTS, _FEWEST_TIMED = 40, 10


class DayHotspots(NamedTuple):
    day: HistoryDay
    threads: Mapping[str, DaySums]
    functions: Mapping[str, DaySums] = {}
    """These inclusive sums are given for profiles of sums alone."""


def with_exposure(today: DayHotspots, earlier: Sequence[DayHotspots]) -> HistoryDay:
    """Return the day with its exposure. The earlier days are in order, and have theirs."""
    day = today.day
    earlier = [other for other in earlier[-LOOKED_BACK:] if other.day.era == day.era]
    shares = _platform_shares(day)
    estimates: dict[str, float] = {}
    has_bulk = False
    for platform in sorted(shares, key=lambda name: -shares[name])[:MOST_PLATFORMS]:
        alike = [other for other in reversed(earlier) if _can_compare(other.day, day, platform)]
        chosen = [alike[steps - 1] for steps in _STEPS_BACK if steps <= len(alike)]
        if factors := [factor_between(other, today, platform) for other in chosen]:
            levels = (other.day.exposure.platforms[platform] for other in chosen)
            own = [level * factor.ratio for level, factor in zip(levels, factors, strict=True)]
            # Where they disagree two against two, the nearest day decides.
            estimates[platform] = statistics.median(own if len(own) % 2 else [*own, own[0]])
            has_bulk |= factors[0].has_bulk
    if estimates:
        total = sum(estimates.values()) / sum(shares[platform] for platform in estimates)
    elif earlier:
        was, now = stated_exposures([earlier[-1].day.basis, day.basis])[0]
        total = earlier[-1].day.exposure.total * now / was
    else:
        total = denominators([day.basis])[1][0]
    platforms = {platform: float(f"{estimates.get(platform, total * share):.6g}") for platform, share in shares.items()}
    return replace(day, exposure=DayExposure(platforms, has_bulk, _usual_log_duration(today)))


def factor_between(before: DayHotspots, after: DayHotspots, platform: str | None) -> CommonFactor:
    """Return the ratio of two days' exposures, on one platform or on all."""
    bases = [before.day.basis, after.day.basis]
    was, now, event = _events(before, after, platform)
    if bases[0].kind != bases[1].kind:
        return common_factor(was, now, [float(divide(now.sum(), was.sum())) or 1.0])
    stated = [later / earlier for earlier, later in stated_exposures(bases, platform) if earlier and later] or [1.0]
    factor = common_factor(was, now, stated, is_true_exposure(denominators(bases)[0], bases[1].traits))
    if not factor.has_bulk or not (threads := sorted(before.functions.keys() & after.functions.keys())):
        return factor
    weights = []
    for thread in threads:
        sides = before.functions[thread], after.functions[thread]
        ids = np.union1d(*(sums.heaviest("weight", _VOTERS, platform) for sums in sides))
        weights.append([sums.amounts("weight", ids, platform) for sums in sides])
    events = np.concatenate(weights, axis=1) / event
    events = events[:, events.sum(axis=0) <= _LARGEST_VOTER * (was.sum() + now.sum())]
    return factor._replace(ratio=sharpened(factor.ratio, events[0], events[1]))


def _events(before: DayHotspots, after: DayHotspots, platform: str | None) -> tuple[Floats, Floats, Floats]:
    """Return the amounts of the heaviest hotspots on the two days, in independent events; and the size of one."""
    day = after.day
    counts_hangs = not day.is_sampled
    statistic = "count" if counts_hangs else "weight"
    names = (statistic, "count_squares" if counts_hangs else "count")
    columns = [np.empty((2, 2, 0))]
    for thread in sorted(before.threads.keys() & after.threads.keys()):
        sides = before.threads[thread], after.threads[thread]
        ids = np.union1d(*(sums.heaviest(statistic, _VOTERS, platform) for sums in sides))
        columns.append(np.array([[sums.amounts(name, ids, platform) for name in names] for sums in sides]))
    amounts, second = np.concatenate(columns, axis=2).transpose(1, 0, 2)
    if day.basis.traits.has_clients:
        size = np.maximum(divide(second.sum(axis=0), amounts.sum(axis=0)), 1)
    elif counts_hangs:
        size = np.array(USUAL_BURST)
    else:
        size = divide(amounts.sum(), second.sum() if day.unit == "samples" else max(second.sum(), _EVENTS_IN_SUMS))
    was, now = divide(amounts, size)
    return was, now, size


def _platform_shares(day: HistoryDay) -> dict[str, float]:
    """Return each platform's share of the stated exposure; or, where that is one figure for all, of the hangs."""
    amounts = dict(day.platform_counts) or dict.fromkeys(day.basis.recorded, 1.0)
    if day.basis.traits.has_recordings:
        amounts = {platform: stated_exposures([day.basis], platform)[0][0] for platform in day.basis.recorded}
    total = sum(amounts.values())
    return {platform: amount / total for platform, amount in sorted(amounts.items()) if amount}


def _can_compare(earlier: HistoryDay, day: HistoryDay, platform: str) -> bool:
    levels = earlier.symbols.get(platform), day.symbols.get(platform)
    return platform in earlier.exposure.platforms and (not levels[0] or not levels[1] or levels[0].is_like(levels[1]))


def _usual_log_duration(today: DayHotspots) -> float | None:
    means = []
    for sums in today.threads.values():
        ids = sums.heaviest("timed", _TIMED_HOTSPOTS)
        timed = sums.amounts("timed", ids)
        means += divide(sums.amounts("log_duration", ids), timed)[timed >= _FEWEST_TIMED].tolist()
    return round(statistics.median(means), 4) if len(means) >= MANY_FUNCTIONS else None
