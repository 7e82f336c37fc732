"""A run of comparable days, and how much each platform was exposed to hangs on each."""

import datetime as dt
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from hang_assets.history.denominators import DayBasis, Per, denominators
from hang_assets.history.rates.series import divide
from hang_assets.history.rates.symbols import SymbolLevel, normal_level
from hang_assets.stacks.columns import Floats, Mask
from hang_assets.stacks.units import Unit

Statistic = Literal["count", "weight", "log_duration"]
"""How often it hangs, for how much in all, and how long one hang is."""

WINDOW_DAYS = 56
MOST_PLATFORMS = 6
OTHER_PLATFORMS = "other"


@dataclass(frozen=True)
class HistoryDay:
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
    symbols: Mapping[str, SymbolLevel] = field(default_factory=dict)

    @property
    def date(self) -> dt.date:
        return self.basis.date

    @property
    def per(self) -> Per:
        """Only some pings know usage hours, and rates must not change their meaning with the day's mix of them."""
        return "ping" if self.basis.traits.has_clients else denominators([self.basis])[0]

    @cached_property
    def era(self) -> str:
        """Rates can be compared only within one."""
        return f"{self.basis.kind} {self.basis.rules} {self.per}"


@dataclass(frozen=True)
class Window:
    days: Sequence[HistoryDay]
    """Of one era, in order. They need not be consecutive."""
    symbols: Mapping[str, SymbolLevel] | None = None
    """A platform's day with other symbols than these is unknown. By default they are the normal ones of the days."""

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
    def statistics(self) -> tuple[Statistic, ...]:
        return ("count", "log_duration") if self.days[0].has_durations else ("weight",)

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
        if not self.days[0].basis.traits.has_clients:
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
    def weekdays(self) -> Mask:
        return np.array([date.weekday() < 5 for date in self.dates])

    @cached_property
    def normal_symbols(self) -> dict[str, SymbolLevel]:
        levels = {name: [day.symbols[name] for day in self.days if name in day.symbols] for name in self.platforms}
        return {platform: normal_level(own) for platform, own in levels.items() if own}

    def has_symbols(self, wanted: Mapping[str, SymbolLevel]) -> Mask:
        """By platform and day."""
        return np.array(
            [
                [name not in wanted or wanted[name].is_like(day.symbols.get(name, wanted[name])) for day in self.days]
                for name in self.platforms
            ]
        )

    @cached_property
    def exposure(self) -> Floats:
        """By platform and day; 0 where it is unknown."""
        known = self.has_symbols(self.normal_symbols if self.symbols is None else self.symbols)
        return np.asarray(self._shares * self.volumes * known)


def window_up_to(days: Sequence[HistoryDay], last: HistoryDay) -> Window:
    return Window([day for day in days if day.date <= last.date and day.era == last.era][-WINDOW_DAYS:])
