"""What lies around a hotspot's step: its callers, and how they and the other hotspots changed at its onset."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import structs

from hang_assets.history.changes.detection import step_at
from hang_assets.history.changes.evidence import DayStacks, Evidence
from hang_assets.history.changes.tracked import Step
from hang_assets.history.rates.cells import Cells, Lookup
from hang_assets.history.rates.series import (
    Series,
    contrast,
    dispersion,
    divide,
    fits_onset,
    split_deviance,
    step_deviances,
)
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import Floats, Ints
from hang_assets.stacks.naming import hotspot_id

CLEAR_SIGMAS = 3.0
ENOUGH_HANGS, MOST_DAYS_READ = 40, 4
"""Stacks are read day by day until there are this many hangs, or days."""
NEAR_DAYS = 8
"""Of the days before the onset, only so many count, since other series may have changed earlier."""
MOST_CALLERS = 100
COVERING = 0.7
"""The share of a change that a caller or annotation must hold to explain it."""


@dataclass(frozen=True)
class Shifts:
    """How some series changed across the onset. `gain` and `sigmas` are positive in the direction of the step."""

    before: Floats
    after: Floats
    gain: Floats
    sigmas: Floats

    @property
    def growth(self) -> Floats:
        return divide(self.gain, np.maximum(self.before, self.after))


@dataclass(frozen=True)
class Surroundings:
    step: Step
    window: Window
    evidence: Evidence

    @cached_property
    def onset(self) -> int:
        return self.window.position(self.step.onset)

    @property
    def statistic(self) -> Statistic:
        """Inclusive sums have no durations, so longer hangs are followed in their weight."""
        return "count" if self.step.statistic == "count" else "weight"

    @cached_property
    def own(self) -> Series:
        cells = Cells.gather(self.window, self.evidence.hotspots, [self.step.hotspot])
        clumping = cells.clumping(self.statistic)
        if self.statistic == self.step.statistic:
            clumping = np.maximum(clumping, self.step.dispersion)
        first = self.onset - NEAR_DAYS
        since = np.arange(len(self.window.days)) >= max(self.window.position(self.step.baseline_from), first)
        return cells.series(self.statistic, clumping, self.step.platform).only(since)

    @cached_property
    def callers(self) -> dict[str, float]:
        """From the hotspot itself outwards, each with the share of the hotspot's hangs that it holds."""
        held: dict[str, float] = defaultdict(float)
        distance: dict[str, float] = defaultdict(float)
        total = 0.0
        for stacks in self._stacks(after=self.step.rises, amounts=self.own.amount[0]):
            for count, names in stacks.callers(self.step.hotspot):
                total += count or 1
                for steps, name in enumerate(dict.fromkeys(names)):
                    held[name] += count or 1
                    distance[name] += (count or 1) * steps
            if total >= ENOUGH_HANGS:
                break
        commonest = sorted(held, key=lambda name: -held[name])[:MOST_CALLERS]
        return {name: held[name] / total for name in sorted(commonest, key=lambda name: distance[name] / held[name])}

    @property
    def name(self) -> str:
        return next(iter(self.callers))

    def step_of(self, function: str) -> Step:
        """The same step, in the inclusive rates of the caller that explains it. They also date it better."""
        cells = Cells.gather(self.window, self.evidence.functions, [hotspot_id(function)])
        clumping = np.maximum(self.own.clumping, cells.clumping(self.statistic))
        series = cells.series(self.statistic, clumping, self.step.platform).only(self.own.exposure > 0)
        onset = self.onset if fits_onset(series, self.onset) else int(step_deviances(series).argmax())
        spread = float(dispersion(series, onset, CLEAR_SIGMAS)[0])
        step = step_at(cells, 0, self.statistic, self.step.platform, series, self.step.hotspot, onset, spread, 0)
        return structs.replace(step, rises=self.step.rises, baseline_from=self.step.baseline_from)

    def keeps_pace_with(self, function: str) -> bool:
        """Whether the hotspot's share of a caller stayed as it was, so that its own step adds nothing."""
        rest = np.maximum(self.amounts(self.evidence.functions, [hotspot_id(function)]) - self.own.amount, 0)
        change = contrast(*Series(self.own.amount, rest, self.own.clumping).sides(self.onset))[0]
        return bool(rest.sum() >= self.own.total[0] and change < (CLEAR_SIGMAS + 1) ** 2 * self.own.clumping[0])

    def annotation(self) -> str | None:
        """One that holds most of the change, and whose share moved by more than chance."""
        known = [date for date, exposure in zip(self.window.dates, self.own.exposure[0], strict=True) if exposure]
        at = sum(date < self.step.onset for date in known)
        sides = known[:at][-MOST_DAYS_READ:], known[at:][:MOST_DAYS_READ]
        (was, all_before), (now, all_after) = map(self._annotation_counts, sides)
        scale = divide(*(sum(self.own.exposure[0, self.window.position(date)] for date in side) for side in sides))
        clumping = Cells.gather(self.window, self.evidence.hotspots, [self.step.hotspot]).clumping("count")[0]
        change = all_after * scale - all_before
        scores = {
            pair: float(split_deviance(was[pair], all_before, now[pair], all_after) / clumping)
            for pair in sorted(was | now)
            if (now[pair] * scale - was[pair]) * change >= COVERING * change**2
        }
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= CLEAR_SIGMAS**2 and self.step.statistic == "count" else None

    def _annotation_counts(self, dates: Sequence[dt.date]) -> tuple[Counter[str], int]:
        pairs, total = Counter[str](), 0
        for date in dates:
            for text, count in self.evidence.annotations(date, self.step.hotspot).items():
                total += count
                pairs.update({f"{name}={value}": count for name, value in annotation_pairs(text)})
        return pairs, total

    def _stacks(self, after: bool, amounts: Floats | None = None) -> Iterator[DayStacks]:
        """Of the days on one side of the onset, the nearest first."""
        days = range(self.onset, len(self.window.days)) if after else range(self.onset - 1, -1, -1)
        useful = (self.own.exposure[0] if amounts is None else amounts) > 0
        for day in [day for day in days if useful[day]][:MOST_DAYS_READ]:
            if stacks := self.evidence.stacks(self.window.dates[day]):
                yield stacks

    def amounts(self, lookup: Lookup, ids: Ints | Sequence[int]) -> Floats:
        series = Cells.gather(self.window, lookup, ids).series(self.statistic, np.ones(len(ids)), self.step.platform)
        return series.only(self.own.exposure > 0).amount

    def shifts(self, amounts: Floats) -> Shifts:
        """Each row is taken to have the hotspot's exposure and noise."""
        exposure = np.broadcast_to(self.own.exposure, amounts.shape)
        before, after = Series(amounts, exposure, self.own.clumping).sides(self.onset)
        gain = (after.rate - before.rate) * (1 if self.step.rises else -1)
        return Shifts(before.rate, after.rate, gain, np.sign(gain) * np.sqrt(contrast(before, after) / after.clumping))

    def steps_at_onset(self, amounts: Floats) -> bool:
        """Whether it and the hotspot can have changed on one day. Two changes a week apart have two causes."""
        other = Series(amounts[None], self.own.exposure, self.own.clumping)
        return fits_onset(other, self.onset) or fits_onset(self.own, int(step_deviances(other).argmax()))

    def others_under(self, function: str, after: bool) -> tuple[Ints, dict[int, str], Shifts]:
        """The other hotspots that a function has under it on one side of the onset: ids, names and changes."""
        names: dict[int, str] = {}
        for stacks in self._stacks(after):
            names |= stacks.hotspots_under(hotspot_id(function))
            if stacks.counts.sum() > 1000 * ENOUGH_HANGS:
                break
        ids = np.array(sorted(names.keys() - {self.step.hotspot}), np.int64)
        return ids, names, self.shifts(self.amounts(self.evidence.hotspots, ids))

    def under(self, function: str, same_way: bool) -> dict[int, str]:
        """The other hotspots under a function that changed the step's way, or the opposite way. Largest first."""
        ids, names, shifts = self.others_under(function, after=self.step.rises == same_way)
        sign = 1 if same_way else -1
        order = np.argsort(-sign * shifts.gain, kind="stable")
        return {id: names[id] for id in ids[order[sign * shifts.sigmas[order] >= CLEAR_SIGMAS - 1]].tolist()}
