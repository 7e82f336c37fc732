"""Measure how far the unchanged functions move. A compiler or a warm-up can shift many of them for good."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.common_factor import MANY_FUNCTIONS
from hang_assets.history.rates.series import CHANCE_EXCESS, MEDIAN_SQUARE, Series, divide, usual_jump, usual_variation
from hang_assets.history.rates.window import Statistic

PEERS = 40
_NEAR_DAYS = 4
_FEWEST_CLUMPS, _FEWEST_ON_A_SIDE = 5, 12
_HEAVIEST, _LUMP_SIGMAS = 10, 5


class PeerShift(Struct, frozen=True):
    ratio: float = 1.0
    """This is what the peers' durations did in common. Amounts have no such ratio, since the exposure holds it."""
    variance: float = 0.0
    """An unchanged function's log ratio has this variance beyond its own noise."""

    def spread(self, before: Series, after: Series) -> float:
        """Return what the variance adds to one series' dispersion. No number of days averages it away."""
        was, now = before.total[0], after.total[0]
        return float(self.variance * divide(was * now, was + now))


NO_SHIFT = PeerShift()


class Peers:
    """Peers are the heaviest of a thread's hotspots, or of its functions. Both come in order of weight."""

    def __init__(self, peers: Cells, hotspots: Cells, statistic: Statistic) -> None:
        self._statistic, self._hotspots = statistic, hotspots
        self._series = peers.series(statistic, peers.clumping(statistic))
        self.variation = usual_variation(self._series)

    @property
    def clumping(self) -> float:
        return float(np.median(self._series.clumping)) if len(self._series.clumping) else 0.0

    @property
    def are_many(self) -> bool:
        return len(self._hotspots["weight"]) >= PEERS

    @cached_property
    def least_change(self) -> float:
        """A profile's function must change by this rate, which is well past how its heaviest hotspots move in a day.

        Inlining moves a hotspot's time to another function in one lump, however small that function was.
        """
        if not self._hotspots.window.days[0].is_sampled or not self.are_many:
            return 0.0
        series = self._hotspots.series("weight", np.ones(PEERS)).take(slice(-_HEAVIEST, None))
        known = series.exposure.all(axis=0)
        return _LUMP_SIGMAS * usual_jump(np.diff(series.amount[:, known] / series.exposure[:, known]))

    def shift(self, onset: int) -> PeerShift:
        """Measure those that rose and those that fell apart. A change in the code widens one side, and noise both."""
        near = np.abs(np.arange(self._series.amount.shape[1]) - onset + 0.5) < _NEAR_DAYS
        before, after = self._series.only(near).sides(onset)
        rows = np.minimum(before.total, after.total) > _FEWEST_CLUMPS * before.clumping
        before, after = before.take(rows), after.take(rows)
        changes = np.log(after.rate / before.rate)
        centre = (
            float(np.median(changes)) if self._statistic == "log_duration" and len(changes) >= MANY_FUNCTIONS else 0
        )
        noise = before.clumping * (1 / before.total + 1 / after.total)
        excess = (changes - centre) ** 2 / MEDIAN_SQUARE - CHANCE_EXCESS * noise
        sides = [excess[side] for side in (changes > centre, changes < centre)]
        variance = min(float(np.median(side)) if len(side) >= _FEWEST_ON_A_SIDE else 0 for side in sides)
        return PeerShift(float(np.exp(centre)), max(variance, 0))


def scaled(series: Series, ratio: float) -> Series:
    """Return the series as it would read if its exposure had been that many times as large."""
    return replace(series, exposure=series.exposure * ratio)
