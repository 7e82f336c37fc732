"""Gather some ids' sums over a window, and make series of them."""

import datetime as dt
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from hang_assets.history.rates.series import USUAL_BURST, Series, daily_dispersion, divide
from hang_assets.history.rates.sums import DaySums
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.stacks.columns import Floats, Ints, Mask

Lookup = Callable[[dt.date], DaySums | None]

_REGULAR_DAYS, _REGULAR_SHARE, _REGULAR_CLUMP = 4, 0.9, 0.01
_MOST_DAILY_FACTOR = 4


@dataclass(frozen=True)
class Cells:
    """Cells hold sums by id, platform and day. A column is gathered when it is first asked for."""

    window: Window
    column: Callable[[str], Floats]
    platform_exposure: Floats
    known_columns: frozenset[str]

    @staticmethod
    def gather(window: Window, lookup: Lookup, ids: Ints | Sequence[int]) -> "Cells":
        return Cells.of(window, [lookup(date) for date in window.dates], ids)

    @staticmethod
    def of(window: Window, days: Sequence[DaySums | None], ids: Ints | Sequence[int]) -> "Cells":
        wanted = np.asarray(ids, np.int64)
        shape = (len(wanted), len(window.platforms), len(window.days))
        found: list[tuple[DaySums, Ints]] = []
        places = [np.empty(0, np.int64)]
        for day, sums in enumerate(days):
            if sums:
                rows, positions = sums.find(wanted)
                platforms = np.array(window.platform_rows(sums.platforms), np.int64)[sums.platform_of_row[rows]]
                found.append((sums, rows))
                places.append((positions * shape[1] + platforms) * shape[2] + day)
        all_places = np.concatenate(places)

        def column(name: str) -> Floats:
            values = np.concatenate([np.empty(0), *(sums.columns[name][rows] for sums, rows in found)])
            return np.asarray(np.bincount(all_places, values, math.prod(shape)).reshape(shape) * (window.exposure > 0))

        known_columns = (
            frozenset.intersection(*(frozenset(sums.columns) for sums, _ in found)) if found else frozenset()
        )
        return Cells(window, cache(column), window.exposure, known_columns)

    def __getitem__(self, name: str) -> Floats:
        return self.column(name)

    def row(self, row: int) -> "Cells":
        return replace(self, column=lambda name: self[name][row : row + 1])

    def summed(self) -> "Cells":
        return replace(self, column=lambda name: self[name].sum(axis=0, keepdims=True))

    def only(self, known: Mask) -> "Cells":
        """Make the other days unknown. `known` is by day, or by platform and day."""
        return replace(self, column=lambda name: self[name] * known, platform_exposure=self.platform_exposure * known)

    def exposure(self, statistic: Statistic) -> Floats:
        return (
            self["timed"]
            if statistic == "log_duration"
            else np.broadcast_to(self.platform_exposure, self[statistic].shape)
        )

    def series(self, statistic: Statistic, clumping: Floats, platform: str | None = None) -> Series:
        """Return the series on one platform; or over all, each of which counts by how prone to the id it is."""
        amount, exposure = self[statistic], self.exposure(statistic)
        if platform is not None:
            (row,) = self.window.platform_rows([platform])
            return Series(amount[:, row], exposure[:, row], clumping)
        rates, exposed = divide(amount.sum(axis=2), exposure.sum(axis=2)), exposure.sum(axis=2)
        mix = divide(exposed, exposed.sum(axis=1, keepdims=True)) if statistic == "log_duration" else self.window.mix
        rates[~rates.any(axis=1)] = 1
        proneness = divide(rates, (rates * mix).sum(axis=1, keepdims=True))
        return Series(amount.sum(axis=1), np.einsum("ip,ipd->id", proneness, exposure), clumping)

    def clumping(self, statistic: Statistic) -> Floats:
        """Return the variance of a unit of amount. Hangs cluster by sender, and a profile's weights by recording."""

        def total(name: str) -> Floats:
            return np.asarray(self[name].sum(axis=(1, 2)))

        day = self.window.days[0]
        if statistic == "log_duration":
            mean = divide(total("log_duration"), total("timed"))
            # Buckets hide a variance of their own. A sender's hangs are taken to be alike in length.
            variance = np.maximum(divide(total("log_duration_squares"), total("timed")) - mean**2, 0) + 0.5**2 / 12
            return divide(variance, mean) * self.clumping("count")
        size, daily = divide(total(statistic), total("count")), self[statistic].sum(axis=1)
        if day.basis.traits.has_clients and "count_squares" in self.known_columns:
            return np.maximum(_without_wild_day(self[f"{statistic}_squares"].sum(axis=1), daily), size)
        if not day.is_sampled:
            # Hangs differ in length, which makes their weight noisier than their count.
            return size * (USUAL_BURST + 1 if statistic == "weight" else USUAL_BURST)
        # A profile's event may be a sum, or one block that is allocated every time. If so, the days' scatter says more.
        present = daily > 0
        span = present.shape[1] - present.argmax(axis=1) - present[:, ::-1].argmax(axis=1)
        is_regular = present.sum(axis=1) >= np.maximum(_REGULAR_SHARE * span, _REGULAR_DAYS)
        least = np.minimum(size, _REGULAR_CLUMP * np.where(present, daily, np.inf).min(axis=1))
        if day.unit == "samples":
            size = least = np.ones(len(size))
        guessed = np.where(is_regular, least, size)
        if "scatter" not in self.known_columns:
            return guessed
        scattered = self["scattered"].sum(axis=1)
        own, usual = (_without_wild_day(self[name].sum(axis=1), scattered) for name in ("scatter", "usual_scatter"))
        # Machines with different jobs scatter widely on every day, though their sum holds steady.
        most = _MOST_DAILY_FACTOR * daily_dispersion(self.series("weight", least))
        measured = np.maximum.reduce([np.minimum(np.maximum(own, usual), most), np.minimum(size, usual), least])
        return np.where(scattered.any(axis=1), measured, guessed)


def _without_wild_day(variances: Floats, amounts: Floats) -> Floats:
    """Return each row's variance for a unit of amount. One wild day must not make it look noisy for weeks."""
    is_wild = 2 * variances > variances.sum(axis=1, keepdims=True)
    is_wild &= (amounts > 0).sum(axis=1, keepdims=True) >= _REGULAR_DAYS
    return divide((variances * ~is_wild).sum(axis=1), (amounts * ~is_wild).sum(axis=1))
