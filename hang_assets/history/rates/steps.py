"""Decide whether a series has stepped to a new level: surely, by much, and for good."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.effects import rounded
from hang_assets.history.rates.peers import NO_SHIFT, Peers, PeerShift, scaled
from hang_assets.history.rates.readings import holds_on_every_reading
from hang_assets.history.rates.series import (
    CLEAR_SIGMAS,
    STEADIEST,
    Series,
    contrast,
    could_step,
    dispersion,
    divide,
    step_deviances,
    without_spike,
)
from hang_assets.history.rates.symbols import SymbolLevel
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.stacks.columns import Floats, Ints, Mask

FEWEST_DAYS_BEFORE, FEWEST_DAYS_AFTER = 5, 2
FEWEST_CLUMPS = 12
"""A step must add or take away this many. With fewer, a score overstates how sure it is."""
FEWEST_DAILY_CLUMPS = 2
_LEVEL_SCORE = 5.0**2


class Subject(NamedTuple):
    """A subject is what a series is of: a hotspot's own stacks, or all the stacks that hold a function."""

    id: int
    is_inclusive: bool = False


class Step(Struct, frozen=True):
    """A step is a change of level in one subject's series."""

    subject: Subject
    statistic: Statistic
    platform: str | None
    """It is set if that platform alone shows the step."""
    rises: bool
    baseline_from: dt.date
    onset: dt.date
    before: dict[str, float]
    after: dict[str, float]
    symbols: dict[str, SymbolLevel]
    """These three are by platform: the rates, and the symbols with which they were taken."""
    dispersion: float
    score: float
    peers: PeerShift = NO_SHIFT


class FoundStep(NamedTuple):
    row: int
    onset: int
    dispersion: float
    score: float
    peers: PeerShift = NO_SHIFT


@dataclass(frozen=True)
class Threshold:
    """A threshold is what a step must clear. With a window and peers, the step must also stand out from those."""

    score: float
    min_change: float
    window: Window | None = None
    peers: Peers | None = None

    def is_large(self, ratios: Floats) -> Mask:
        return (ratios >= 1 + self.min_change) | (ratios <= 1 - self.min_change)

    def confirm(self, found: FoundStep, before: Series, after: Series, statistic: Statistic) -> FoundStep | None:
        """Hold one series' step against what its peers did at the onset, and on every reading of the exposure."""
        peers = self.peers.shift(found.onset) if self.peers else NO_SHIFT
        spread, beside_peers = found.dispersion + peers.spread(before, after), scaled(after, peers.ratio)
        sigmas, gain = min(CLEAR_SIGMAS, self.score**0.5), beside_peers.rate[0] - before.rate[0]
        if contrast(before, beside_peers)[0] < sigmas**2 * spread or gain * (after.rate[0] - before.rate[0]) <= 0:
            return None
        if not self.is_large(ratios(before, beside_peers, statistic))[0]:
            return None
        if self.peers and abs(gain) < self.peers.least_change:
            return None
        window = None if statistic == "log_duration" else self.window
        if window and not holds_on_every_reading(before, after, window, found.dispersion, self.min_change, sigmas):
            return None
        return found._replace(peers=peers)


def ratios(before: Series, after: Series, statistic: Statistic) -> Floats:
    if statistic == "log_duration":
        return np.asarray(2 ** (after.rate - before.rate))
    return np.where(before.rate > 0, divide(after.rate, before.rate), np.where(after.rate > 0, np.inf, 1))


def has_enough_events(before: Series, after: Series) -> Mask:
    added = np.abs(after.total - before.rate * after.exposed)
    daily = np.maximum(*(divide(side.total, side.known_days) for side in (before, after)))
    return np.asarray((added >= FEWEST_CLUMPS * after.clumping) & (daily >= FEWEST_DAILY_CLUMPS * after.clumping))


def find_steps(
    series: Series, statistic: Statistic, threshold: Threshold, fewest_before: int | Ints = FEWEST_DAYS_BEFORE
) -> Iterator[FoundStep]:
    """Yield each series' best step, if that is sure, large and lasting."""
    likely = np.flatnonzero(series.total >= FEWEST_CLUMPS * series.clumping)
    likely = likely[could_step(series.take(likely), threshold.score)]
    if not len(likely):
        return
    series = without_spike(series.take(likely))
    fewest = fewest_before if isinstance(fewest_before, int) else fewest_before[likely, None]
    onsets = step_deviances(series, fewest, FEWEST_DAYS_AFTER).argmax(axis=1)
    before, after = series.sides(onsets)
    spread = dispersion(
        series, onsets, threshold.score**0.5, threshold.peers.variation if threshold.peers else STEADIEST
    )
    scores = divide(contrast(before, after), spread)

    direction = np.sign(after.rate - before.rate)

    def holds(was: Series, now: Series) -> Mask:
        return np.asarray(
            (contrast(was, now) >= CLEAR_SIGMAS**2 * spread) & (np.sign(now.rate - was.rate) == direction)
        )

    surplus = (after.amount - before.rate[:, None] * after.exposure) * direction[:, None]
    most_extreme = np.where(after.exposure > 0, surplus, -np.inf).argmax(axis=1)
    rest = after.only(np.arange(surplus.shape[1]) != most_extreme[:, None])
    lasts = holds(before, rest)
    if threshold.window:
        # People do other things at weekends.
        lasts &= holds(before.only(threshold.window.weekdays), after.only(threshold.window.weekdays))
    # A rate that has already gone back made a spike of a few days, which is over.
    latest = after.only(np.cumsum((after.exposure > 0)[:, ::-1], axis=1)[:, ::-1] <= FEWEST_DAYS_AFTER)
    lasts &= (latest.rate - (before.rate + after.rate) / 2) * direction > 0
    large = threshold.is_large(ratios(before, after, statistic)) & threshold.is_large(ratios(before, rest, statistic))
    for at in np.flatnonzero((scores >= threshold.score) & lasts & large & has_enough_events(before, after)):
        found = FoundStep(int(likely[at]), int(onsets[at]), float(spread[at]), float(scores[at]))
        if confirmed := threshold.confirm(found, before.take([at]), after.take([at]), statistic):
            yield confirmed


def latest_level(series: Series, min_change: float) -> Series:
    """Keep the days since one series of weights last stepped. It goes day by day, since two steps look like noise."""
    threshold = Threshold(_LEVEL_SCORE, min_change)
    for last in np.flatnonzero(series.exposure[0]):
        for found in find_steps(series.sides(last + 1)[0], "weight", threshold, FEWEST_DAYS_AFTER):
            series = series.sides(found.onset)[1]
    return series


def step_at(
    cells: Cells, subject: Subject, statistic: Statistic, platform: str | None, series: Series, found: FoundStep
) -> Step:
    """Describe a step in the found row of the cells. `series` is that row's, with only the days that count."""
    window, known = cells.window, without_spike(series).exposure[0] > 0
    by_platform = Series(cells[statistic][found.row], cells.exposure(statistic)[found.row], series.clumping).only(known)
    before, after = by_platform.sides(found.onset)
    seen = (before.exposed > 0) & (after.exposed > 0) & [platform in (None, name) for name in window.platforms]
    rates = [{window.platforms[at]: rounded(side.rate[at]) for at in np.flatnonzero(seen)} for side in (before, after)]
    was, now = series.only(known).sides(found.onset)
    return Step(
        subject,
        statistic,
        platform,
        bool(now.rate[0] > was.rate[0]),
        window.dates[int(known.argmax())],
        window.dates[found.onset],
        rates[0],
        rates[1],
        window.normal_symbols,
        rounded(found.dispersion),
        rounded(found.score),
        PeerShift(*map(rounded, structs.astuple(found.peers))),
    )


def moves_weight(cells: Cells, platform: str | None, series: Series, found: FoundStep, min_change: float) -> bool:
    """Say whether a step costs or saves time. Fewer short hangs only make the rest look longer."""
    own = without_spike(series.take([found.row]))
    before, after = own.sides(found.onset)
    weights = cells.row(found.row).series("weight", np.ones(1), platform).only(own.exposure > 0)
    ratio = ratios(*weights.sides(found.onset), "weight")[0]
    return bool((ratio - 1) * np.sign(after.rate - before.rate)[0] >= min_change / 2)
