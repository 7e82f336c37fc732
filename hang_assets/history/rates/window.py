"""A run of comparable days, and the series that an id has over it."""

import datetime as dt
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

import numpy as np

from hang_assets.history.denominators import DayBasis, Per, denominators
from hang_assets.history.rates.series import Series, divide
from hang_assets.history.rates.sums import DaySums
from hang_assets.stacks.columns import Floats, Ints
from hang_assets.stacks.units import Unit

Measure = Literal["count", "weight", "octaves"]
"""How often it hangs, for how much in all, and how long one hang is."""

MOST_PLATFORMS = 6
OTHER_PLATFORMS = "other"
LOST_COVERAGE = 0.1
"""A platform's day is unknown when its symbol coverage is this far below the best of the days around it."""
FEWEST_PINGS_FOR_COVERAGE = 20
_USUAL_BURST = 2.0
"""Hangs in a clump, where the source does not say who sent them."""


@dataclass(frozen=True)
class Day:
    basis: DayBasis
    unit: Unit
    has_durations: bool
    provisional: bool
    platform_counts: Mapping[str, float]
    """Hangs, over all threads."""
    size: float
    """Pings or profiles; or, of daily files, the hangs outside the commonest hotspots."""
    volume: float
    """The denominator. Where that is a day, it is the day's size beside that of the first."""

    @property
    def date(self) -> dt.date:
        return self.basis.date

    @property
    def per(self) -> Per:
        return denominators([self.basis])[0]

    @cached_property
    def era(self) -> str:
        """Rates can be compared only within one."""
        return f"{self.basis.kind} {self.basis.rules} {self.per}"

    def coverage(self, platform: str) -> float | None:
        enough = self.basis.platform_pings.get(platform, 0) >= FEWEST_PINGS_FOR_COVERAGE
        return self.basis.coverage.get(platform) if enough else None


Lookup = Callable[[dt.date], DaySums | None]


@dataclass(frozen=True)
class Window:
    days: Sequence[Day]
    """Of one era, in order. They need not be consecutive."""

    @cached_property
    def dates(self) -> list[dt.date]:
        return [day.date for day in self.days]

    @cached_property
    def day_numbers(self) -> Floats:
        return np.array([date.toordinal() - self.dates[0].toordinal() for date in self.dates], np.float64)

    def position(self, date: dt.date) -> int:
        """Of the first day on or after the date."""
        return bisect_left(self.dates, date)

    @property
    def per(self) -> Per:
        return self.days[0].per

    @cached_property
    def volumes(self) -> Floats:
        return np.array([day.volume for day in self.days])

    @property
    def measures(self) -> tuple[Measure, ...]:
        return ("count", "octaves") if self.days[0].has_durations else ("weight",)

    @cached_property
    def platforms(self) -> list[str]:
        counts: Counter[str] = Counter()
        for day in self.days:
            counts.update(day.platform_counts)
        commonest = sorted(name for name, _ in counts.most_common(MOST_PLATFORMS) if name != OTHER_PLATFORMS)
        return commonest + [OTHER_PLATFORMS] * (len(counts) > len(commonest) or not counts)

    def platform_rows(self, names: Sequence[str]) -> list[int]:
        return [self.platforms.index(name) if name in self.platforms else len(self.platforms) - 1 for name in names]

    @cached_property
    def _shares(self) -> Floats:
        """By platform and day, the share of the denominator. Each has the whole where that is not known."""
        shares = np.zeros((len(self.platforms), len(self.days)))
        if self.days[0].basis.kind != "pings":
            return shares + 1
        for column, day in enumerate(self.days):
            pings = day.basis.platform_pings
            np.add.at(shares[:, column], self.platform_rows(list(pings)), list(pings.values()))
        return divide(shares, shares.sum(axis=0))

    @cached_property
    def mix(self) -> Floats:
        """Each platform's usual share. Rates are given at this mix, so a shift between platforms is no change."""
        return np.asarray(self._shares @ self.volumes / self.volumes.sum())

    @cached_property
    def exposure(self) -> Floats:
        """By platform and day; 0 where symbols were lost."""
        exposure = self._shares * self.volumes
        for row, platform in enumerate(self.platforms):
            best = max(day.coverage(platform) or 0 for day in self.days)
            exposure[row] *= [day.basis.coverage.get(platform, 1) >= best - LOST_COVERAGE for day in self.days]
        return exposure

    def cells(self, lookup: Lookup, ids: Ints | Sequence[int]) -> "Cells":
        wanted = np.asarray(ids, np.int64)
        shape = (len(wanted), len(self.platforms), len(self.days))
        found: list[tuple[DaySums, Ints]] = []
        places = [np.empty(0, np.int64)]
        for day, date in enumerate(self.dates):
            if sums := lookup(date):
                rows, positions = sums.find(wanted)
                platforms = np.array(self.platform_rows(sums.platforms), np.int64)[sums.platform_of_row[rows]]
                found.append((sums, rows))
                places.append((positions * shape[1] + platforms) * shape[2] + day)
        all_places = np.concatenate(places)

        def column(name: str) -> Floats:
            values = np.concatenate([np.empty(0), *(sums.columns[name][rows] for sums, rows in found)])
            return np.asarray(np.bincount(all_places, values, math.prod(shape)).reshape(shape) * (self.exposure > 0))

        by_sender = self.days[0].basis.kind == "pings" and all("count_squares" in sums.columns for sums, _ in found)
        return Cells(self, cache(column), self.exposure, by_sender)


@dataclass(frozen=True)
class Cells:
    """Some ids' sums, by id, platform and day. A column is gathered when it is first asked for."""

    window: Window
    column: Callable[[str], Floats]
    platform_exposure: Floats
    by_sender: bool
    """Whether the squares of each sender's sums are known."""

    def __getitem__(self, name: str) -> Floats:
        return self.column(name)

    def row(self, row: int) -> "Cells":
        return replace(self, column=lambda name: self[name][row : row + 1])

    def up_to(self, last: int) -> "Cells":
        """With the later days unknown."""
        known = np.arange(len(self.window.days)) <= last
        return replace(self, column=lambda name: self[name] * known, platform_exposure=self.platform_exposure * known)

    def exposure(self, measure: Measure) -> Floats:
        return self["timed"] if measure == "octaves" else np.broadcast_to(self.platform_exposure, self[measure].shape)

    def on_platform(self, measure: Measure, platform: int, clumping: Floats) -> Series:
        return Series(self[measure][:, platform], self.exposure(measure)[:, platform], clumping)

    def series(self, measure: Measure, clumping: Floats) -> Series:
        """Over all platforms. Each platform's exposure counts by how prone to the id it is."""
        amount, exposure = self[measure], self.exposure(measure)
        rates, exposed = divide(amount.sum(axis=2), exposure.sum(axis=2)), exposure.sum(axis=2)
        mix = divide(exposed, exposed.sum(axis=1, keepdims=True)) if measure == "octaves" else self.window.mix
        rates[~rates.any(axis=1)] = 1
        proneness = divide(rates, (rates * mix).sum(axis=1, keepdims=True))
        return Series(amount.sum(axis=1), np.einsum("ip,ipd->id", proneness, exposure), clumping)

    def clumping(self, measure: Measure) -> Floats:
        """Hangs cluster by sender, so it comes from the squares of each sender's sums where those are known."""

        def total(name: str) -> Floats:
            return np.asarray(self[name].sum(axis=(1, 2)))

        day = self.window.days[0]
        if measure == "octaves":
            mean = divide(total("octaves"), total("timed"))
            # Buckets hide a variance of their own. A sender's hangs are taken to be alike in length.
            variance = np.maximum(divide(total("octave_squares"), total("timed")) - mean**2, 0) + 0.5**2 / 12
            return divide(variance, mean) * self.clumping("count")
        size = divide(total(measure), total("count"))
        if self.by_sender:
            return np.maximum(divide(total(f"{measure}_squares"), total(measure)), size)
        if day.basis.kind == "profiles" and not day.has_durations:
            return np.ones(len(size)) if day.unit == "samples" else size
        return size * (_USUAL_BURST + (measure == "weight"))
