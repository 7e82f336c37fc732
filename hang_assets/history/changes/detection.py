"""Which series have stepped to a new level, as seen on a window's last day."""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hang_assets.history.changes.tracked import Step
from hang_assets.history.rates.cells import Cells, Lookup
from hang_assets.history.rates.effects import rounded
from hang_assets.history.rates.series import (
    STEADIEST,
    Series,
    contrast,
    could_step,
    dispersion,
    divide,
    step_deviances,
    usual_variation,
    without_spike,
)
from hang_assets.history.rates.sums import DaySums
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.history.readiness import FEWEST_DAYS_AFTER, FEWEST_DAYS_BEFORE
from hang_assets.settings import FindingSettings
from hang_assets.stacks.columns import Floats, Ints, Mask

FEWEST_CLUMPS = 12
"""Added or taken away. With fewer, a score overstates how sure a step is."""
LASTING_SCORE = 3.0**2
"""What a step must still score without its most extreme day."""
_LEVEL_SCORE = 5.0**2
_POOLED = 40
"""How many of the heaviest hotspots show how much rates usually variation."""
_BLOCK = 2048


@dataclass(frozen=True)
class Threshold:
    """What a step must clear."""

    score: float
    min_change: float
    variation: float = STEADIEST

    @staticmethod
    def for_series(count: int, settings: FindingSettings) -> "Threshold":
        """Bonferroni's, over a month of daily looks at that many series."""
        from scipy.special import ndtri

        chance = min(settings.false_alarms_per_month / (30 * max(count, 1)), 0.001)
        return Threshold(float(ndtri(chance / 2)) ** 2, settings.min_change)

    def is_large(self, ratios: Floats) -> Mask:
        return (ratios >= 1 + self.min_change) | (ratios <= 1 - self.min_change)


class Start(NamedTuple):
    """Of a hotspot's present level."""

    date: dt.date
    is_usual: bool
    """A level that it has had before needs fewer days to be known."""


def detect(
    window: Window, lookup: Lookup, hotspots: Ints, starts: Mapping[int, Start], settings: FindingSettings
) -> list[Step]:
    """Each hotspot's clearest step since its start, the clearest first."""
    platforms = [None, *window.platforms] if len(window.platforms) > 1 else [None]
    threshold = Threshold.for_series(len(hotspots) * len(platforms) * len(window.statistics), settings)
    heaviest = Cells.gather(window, lookup, _heaviest(lookup(window.dates[-1])))
    thresholds = {
        statistic: replace(
            threshold, variation=usual_variation(heaviest.series(statistic, heaviest.clumping(statistic)))
        )
        for statistic in window.statistics
    }
    steps = []
    for first in range(0, len(hotspots), _BLOCK):
        ids = hotspots[first : first + _BLOCK]
        cells = Cells.gather(window, lookup, ids)
        own_starts = [starts.get(id, Start(dt.date.min, False)) for id in ids.tolist()]
        firsts = np.array([window.position(start.date) for start in own_starts])
        fewest = np.where([start.is_usual for start in own_starts], FEWEST_DAYS_AFTER, FEWEST_DAYS_BEFORE)
        since_start = np.arange(len(window.days)) >= firsts[:, None]
        for statistic, threshold in thresholds.items():
            clumping = cells.clumping(statistic)
            for platform in platforms:
                series = cells.series(statistic, clumping, platform).only(since_start)
                steps += [
                    step_at(cells, row, statistic, platform, series.take([row]), int(ids[row]), onset, spread, score)
                    for row, onset, spread, score in find_steps(series, statistic, threshold, fewest, window.weekdays)
                    if _moves_weight(cells, row, platform, series, onset, threshold)
                ]
    clearest: dict[int, Step] = {}
    for step in sorted(steps, key=lambda step: (-step.score, step.hotspot)):
        clearest.setdefault(step.hotspot, step)
    return list(clearest.values())


def _heaviest(sums: DaySums | None) -> Ints:
    return np.unique(sums.ids[np.argsort(sums.columns["weight"])[-_POOLED:]]) if sums else np.empty(0, np.int64)


def ratios(before: Series, after: Series, statistic: Statistic) -> Floats:
    if statistic == "log_duration":
        return np.asarray(2 ** (after.rate - before.rate))
    return np.where(before.rate > 0, divide(after.rate, before.rate), np.where(after.rate > 0, np.inf, 1))


def find_steps(
    series: Series,
    statistic: Statistic,
    threshold: Threshold,
    fewest_before: int | Ints = FEWEST_DAYS_BEFORE,
    weekdays: Mask | None = None,
) -> Iterator[tuple[int, int, float, float]]:
    """The row, onset, dispersion and score of each series whose best step is sure, large and lasting."""
    likely = np.flatnonzero(series.total >= FEWEST_CLUMPS * series.clumping)
    likely = likely[could_step(series.take(likely), threshold.score)]
    if not len(likely):
        return
    series = without_spike(series.take(likely))
    fewest = fewest_before if isinstance(fewest_before, int) else fewest_before[likely, None]
    onsets = step_deviances(series, fewest, FEWEST_DAYS_AFTER).argmax(axis=1)
    before, after = series.sides(onsets)
    spread = dispersion(series, onsets, threshold.score**0.5, threshold.variation)
    scores = divide(contrast(before, after), spread)

    direction = np.sign(after.rate - before.rate)[:, None]
    pull = np.where(after.exposure > 0, (after.amount - before.rate[:, None] * after.exposure) * direction, -np.inf)
    rest = after.only(np.arange(pull.shape[1]) != pull.argmax(axis=1)[:, None])
    lasts = (contrast(before, rest) >= LASTING_SCORE * spread) & (np.sign(rest.rate - before.rate) == direction[:, 0])
    if weekdays is not None:
        # People do other things at weekends.
        was, now = before.only(weekdays), after.only(weekdays)
        lasts &= (contrast(was, now) >= LASTING_SCORE * spread) & (np.sign(now.rate - was.rate) == direction[:, 0])
    # A rate that has already gone back made a spike of a few days, which is over.
    latest = after.only(np.cumsum((after.exposure > 0)[:, ::-1], axis=1)[:, ::-1] <= FEWEST_DAYS_AFTER)
    lasts &= (latest.rate - (before.rate + after.rate) / 2) * direction[:, 0] > 0
    large = threshold.is_large(ratios(before, after, statistic)) & threshold.is_large(ratios(before, rest, statistic))
    large &= np.abs(after.total - before.rate * after.exposed) >= FEWEST_CLUMPS * series.clumping
    for at in np.flatnonzero((scores >= threshold.score) & lasts & large):
        yield int(likely[at]), int(onsets[at]), float(spread[at]), float(scores[at])


def latest_level(series: Series, min_change: float) -> Series:
    """Of one series of weights. It goes day by day, since a series with two steps in it looks merely noisy."""
    threshold = Threshold(_LEVEL_SCORE, min_change)
    for last in np.flatnonzero(series.exposure[0]):
        for _, onset, _, _ in find_steps(series.sides(last + 1)[0], "weight", threshold, FEWEST_DAYS_AFTER):
            series = series.sides(onset)[1]
    return series


def step_at(
    cells: Cells,
    row: int,
    statistic: Statistic,
    platform: str | None,
    series: Series,
    hotspot: int,
    onset: int,
    spread: float,
    score: float,
) -> Step:
    """`series` is that row's, with only the days that count."""
    window, known = cells.window, without_spike(series).exposure[0] > 0
    by_platform = Series(cells[statistic][row], cells.exposure(statistic)[row], series.clumping).only(known)
    before, after = by_platform.sides(onset)
    seen = (before.exposed > 0) & (after.exposed > 0) & [platform in (None, name) for name in window.platforms]
    rates = [{window.platforms[at]: rounded(side.rate[at]) for at in np.flatnonzero(seen)} for side in (before, after)]
    was, now = series.only(known).sides(onset)
    dates = (window.dates[int(known.argmax())], window.dates[onset])
    rises = bool(now.rate[0] > was.rate[0])
    symbols = window.normal_symbols
    return Step(
        hotspot, statistic, platform, rises, *dates, rates[0], rates[1], symbols, rounded(spread), rounded(score)
    )


def _moves_weight(
    cells: Cells, row: int, platform: str | None, series: Series, onset: int, threshold: Threshold
) -> bool:
    """Fewer short hangs make the rest look longer, and a long hang cut in two makes more: neither costs time."""
    own = without_spike(series.take([row]))
    before, after = own.sides(onset)
    weights = cells.row(row).series("weight", np.ones(1), platform).only(own.exposure > 0)
    ratio = ratios(*weights.sides(onset), "weight")[0]
    return bool((ratio - 1) * np.sign(after.rate - before.rate)[0] >= threshold.min_change / 2)
