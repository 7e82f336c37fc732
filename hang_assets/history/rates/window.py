"""A window is a run of comparable days, with how much each platform was exposed on each."""

import datetime as dt
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from hang_assets.history.denominators import DayBasis, Per, denominators, stated_exposures
from hang_assets.history.rates.symbols import SymbolLevel, normal_level
from hang_assets.stacks.columns import Floats, Mask
from hang_assets.stacks.units import Unit

Statistic = Literal["count", "weight", "log_duration"]
"""A series tells how often something hangs, how much it weighs in all, or how long one hang is."""

WINDOW_DAYS = 56
MOST_PLATFORMS = 6
OTHER_PLATFORMS = "other"


class DayExposure(Struct, frozen=True):
    platforms: dict[str, float] = {}
    """The unit is that of the first comparable day. Only ratios between days have a meaning."""
    has_bulk: bool = False
    """It is true where many functions agreed on it."""
    usual_log_duration: float | None = None
    """This is the median over the commonest hotspots, where there are many and single hangs are known."""

    @property
    def total(self) -> float:
        return sum(self.platforms.values())


@dataclass(frozen=True)
class HistoryDay:
    basis: DayBasis
    unit: Unit
    provisional: bool
    platform_counts: Mapping[str, float]
    """These are the hangs of all threads."""
    size: float
    """It counts the recordings; or, of daily files, the hangs outside the commonest hotspots."""
    symbols: Mapping[str, SymbolLevel] = field(default_factory=dict)
    releases: Sequence[str] = ()
    exposure: DayExposure = field(default_factory=DayExposure)
    """It is empty until `with_exposure` has estimated it."""

    @property
    def date(self) -> dt.date:
        return self.basis.date

    @property
    def has_durations(self) -> bool:
        return self.basis.traits.has_single_events

    @property
    def is_sampled(self) -> bool:
        """It is true for profiles of sums, which have no hangs to count."""
        return not self.basis.traits.counts_hangs

    @property
    def is_filling(self) -> bool:
        return self.provisional and self.basis.traits.arrives_late

    @cached_property
    def era(self) -> str:
        return self.basis.era


@dataclass(frozen=True)
class Window:
    days: Sequence[HistoryDay]
    """They are of one era, and in order. They need not be consecutive."""
    symbols: Mapping[str, SymbolLevel] | None = None
    """A platform's day with other symbols than these is unknown. By default they are the normal ones of the days."""

    @cached_property
    def dates(self) -> list[dt.date]:
        return [day.date for day in self.days]

    @cached_property
    def day_numbers(self) -> Floats:
        return np.array([date.toordinal() - self.dates[0].toordinal() for date in self.dates], np.float64)

    def position(self, date: dt.date) -> int:
        """Return the position of the first day on or after the date."""
        return bisect_left(self.dates, date)

    @cached_property
    def _denominators(self) -> tuple[Per, list[float]]:
        return denominators([day.basis for day in self.days])

    @property
    def per(self) -> Per:
        return self._denominators[0]

    def exposure_per_unit(self, days: Mask | slice) -> float:
        """Return the exposure that one `per` was on some days. Scaled by it, their rates read as plain ones."""
        return float(np.median((self.totals / self._denominators[1])[days]))

    @property
    def statistics(self) -> tuple[Statistic, ...]:
        return ("count", "log_duration") if self.days[0].has_durations else ("weight",)

    @cached_property
    def platforms(self) -> list[str]:
        counts: Counter[str] = Counter()
        for day in self.days:
            counts.update(dict.fromkeys(day.exposure.platforms, 0) | dict(day.platform_counts))
        commonest = sorted(name for name, _ in counts.most_common(MOST_PLATFORMS) if name != OTHER_PLATFORMS)
        return commonest if commonest and len(commonest) == len(counts) else [*commonest, OTHER_PLATFORMS]

    def platform_rows(self, names: Sequence[str]) -> list[int]:
        return [self.platforms.index(name) if name in self.platforms else len(self.platforms) - 1 for name in names]

    @cached_property
    def _estimated(self) -> Floats:
        exposure = np.zeros((len(self.platforms), len(self.days)))
        for column, day in enumerate(self.days):
            for row, amount in zip(
                self.platform_rows(list(day.exposure.platforms)), day.exposure.platforms.values(), strict=True
            ):
                exposure[row, column] += amount
        return exposure

    @cached_property
    def totals(self) -> Floats:
        """This is each day's exposure over all platforms, known or not."""
        return np.asarray(self._estimated.sum(axis=0))

    @cached_property
    def mix(self) -> Floats:
        """This is each platform's usual share. Rates are given at this mix, so a shift between them is no change."""
        return np.asarray(self._estimated.sum(axis=1) / self.totals.sum())

    @cached_property
    def weekdays(self) -> Mask:
        return np.array([date.weekday() < 5 for date in self.dates])

    @cached_property
    def normal_symbols(self) -> dict[str, SymbolLevel]:
        levels = {name: [day.symbols[name] for day in self.days if name in day.symbols] for name in self.platforms}
        return {platform: normal_level(own) for platform, own in levels.items() if own}

    def has_symbols(self, wanted: Mapping[str, SymbolLevel]) -> Mask:
        """Mark, by platform and day, where the symbols are like those wanted."""
        return np.array(
            [
                [name not in wanted or wanted[name].is_like(day.symbols.get(name, wanted[name])) for day in self.days]
                for name in self.platforms
            ]
        )

    @cached_property
    def is_known(self) -> Mask:
        return self.has_symbols(self.normal_symbols if self.symbols is None else self.symbols)

    @cached_property
    def exposure(self) -> Floats:
        """It is by platform and day, and 0 where it is unknown."""
        return np.asarray(self._estimated * self.is_known)

    @cached_property
    def common_levels(self) -> list[Floats]:
        """For each stated exposure, this is the logarithm of what the bulk of the functions had for a unit of it."""
        return [np.log(self.totals / stated) for stated in stated_exposures([day.basis for day in self.days])]


def window_up_to(days: Sequence[HistoryDay], last: HistoryDay) -> Window:
    return Window([day for day in days if day.date <= last.date and day.era == last.era][-WINDOW_DAYS:])
