"""Which function is behind a hotspot's step, what else moved with it, and whether the time only moved."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from hang_assets.history.changes.change import Step
from hang_assets.history.changes.detection import view
from hang_assets.history.changes.evidence import DayStacks, Evidence
from hang_assets.history.naming import hotspot_id
from hang_assets.history.rates.series import Series, contrast, divide, fits_onset, split_deviance
from hang_assets.history.rates.window import Lookup, Measure, Window
from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import Floats, Ints

CLEAR_SIGMAS = 3.0
ENOUGH_HANGS, MOST_DAYS_READ = 40, 4
"""Stacks are read day by day until there are this many hangs, or days."""
MOST_CALLERS = 100
COVERING = 0.7
"""The share of a change that a caller or annotation must hold to explain it."""
_ALIKE_NAMES = 0.75


@dataclass(frozen=True)
class Shifts:
    """How some series changed across the onset. `gain` and `sigmas` are positive in the direction of the step."""

    before: Floats
    after: Floats
    gain: Floats
    sigmas: Floats


@dataclass(frozen=True)
class Cause:
    function: str
    moved: tuple[str, str] | None
    along: dict[int, str]
    """The other hotspots that changed for it."""


@dataclass(frozen=True)
class Inquiry:
    step: Step
    window: Window
    evidence: Evidence

    @cached_property
    def onset(self) -> int:
        return self.window.position(self.step.onset)

    @property
    def measure(self) -> Measure:
        """Inclusive sums have no durations, so longer hangs are followed in their weight."""
        return "count" if self.step.measure == "count" else "weight"

    @cached_property
    def own(self) -> Series:
        cells = self.window.cells(self.evidence.hotspots, [self.step.hotspot])
        clumping = cells.clumping(self.measure)
        if self.measure == self.step.measure:
            clumping = np.maximum(clumping, self.step.dispersion)
        since = np.arange(len(self.window.days)) >= self.window.position(self.step.baseline_from)
        return view(cells, self.measure, self.step.platform, clumping).only(since)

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

    def cause(self) -> Cause | None:
        """None while it cannot yet be told from a move.

        From the hotspot outwards, each caller's other stacks either changed too, which makes it the better name;
        or changed the other way by as much, which makes this a move; or stood still, which ends the walk.
        """
        names = list(self.callers)
        inclusive = self._amounts(self.evidence.functions, [hotspot_id(name) for name in names])
        best, explained = self.name, self.own.amount[0]
        for name, amounts in zip(names, inclusive, strict=True):
            if self.callers[name] < COVERING:
                continue
            rest = np.maximum(amounts - explained, 0)
            shifts = self._shifts(np.stack([explained, rest, amounts]))
            (gain, rest_gain, net_gain), (_, rest_sigmas, net_sigmas) = shifts.gain, shifts.sigmas
            if max(shifts.before[1], shifts.after[1]) < 0.1 * gain:
                continue
            growth = divide(shifts.gain, np.maximum(shifts.before, shifts.after))
            in_step = self._steps_at_onset(rest)
            if in_step and growth[1] >= growth[0] / 2 and rest_sigmas >= CLEAR_SIGMAS:
                best, explained = name, amounts
                continue
            is_offset = rest_gain <= -gain / 2 and (abs(net_gain) <= gain / 4 or abs(net_sigmas) < CLEAR_SIGMAS)
            if in_step and is_offset and self.step.measure != "octaves":
                if rest_sigmas <= -CLEAR_SIGMAS:
                    return self._move(name, best)
                if growth[1] <= -0.5:
                    return None
            if name != self.name:
                break
            explained = amounts
        if best == self.name:
            best = self._new_caller(names, inclusive) or best
        return self._rename(best) or Cause(best, None, self._under(best, same_way=True))

    def annotation(self) -> str | None:
        """One that holds most of the change, and whose share moved by more than chance."""
        known = [date for date, exposure in zip(self.window.dates, self.own.exposure[0], strict=True) if exposure]
        at = sum(date < self.step.onset for date in known)
        sides = known[:at][-MOST_DAYS_READ:], known[at:][:MOST_DAYS_READ]
        (was, all_before), (now, all_after) = map(self._annotation_counts, sides)
        scale = divide(*(sum(self.own.exposure[0, self.window.position(date)] for date in side) for side in sides))
        clumping = self.window.cells(self.evidence.hotspots, [self.step.hotspot]).clumping("count")[0]
        change = all_after * scale - all_before
        scores = {
            pair: float(split_deviance(was[pair], all_before, now[pair], all_after) / clumping)
            for pair in sorted(was | now)
            if (now[pair] * scale - was[pair]) * change >= COVERING * change**2
        }
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= CLEAR_SIGMAS**2 and self.step.measure == "count" else None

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

    def _amounts(self, lookup: Lookup, ids: Ints | Sequence[int]) -> Floats:
        series = view(self.window.cells(lookup, ids), self.measure, self.step.platform, np.ones(len(ids)))
        return series.only(self.own.exposure > 0).amount

    def _shifts(self, amounts: Floats) -> Shifts:
        """Each row is taken to have the hotspot's exposure and noise."""
        exposure = np.broadcast_to(self.own.exposure, amounts.shape)
        before, after = Series(amounts, exposure, self.own.clumping).sides(self.onset)
        gain = (after.rate - before.rate) * (1 if self.step.rises else -1)
        return Shifts(before.rate, after.rate, gain, np.sign(gain) * np.sqrt(contrast(before, after) / after.clumping))

    def _steps_at_onset(self, amounts: Floats) -> bool:
        """Whether no other day fits its change clearly better. Two changes a week apart have two causes."""
        return fits_onset(Series(amounts[None], self.own.exposure, self.own.clumping), self.onset)

    def _new_caller(self, names: list[str], inclusive: Floats) -> str | None:
        """A caller that brought the change to a hotspot whose other callers did not change."""
        own, callers = self._shifts(self.own.amount), self._shifts(inclusive)
        before, after = Series(inclusive, np.broadcast_to(self.own.amount, inclusive.shape), self.own.clumping).sides(
            self.onset
        )
        held = np.array(list(self.callers.values())) * np.maximum(own.before, own.after)
        explains = (np.minimum(callers.gain, held) >= COVERING * own.gain) & (callers.gain <= own.gain / COVERING)
        explains &= np.minimum(callers.before, callers.after) <= np.minimum(own.before, own.after) / 2
        explains &= contrast(before, after) >= CLEAR_SIGMAS**2 * self.own.clumping
        return names[int(explains.argmax())] if explains.any() else None

    def _under(self, function: str, same_way: bool) -> dict[int, str]:
        """The other hotspots under a function that changed the step's way, or the opposite way. Largest first."""
        names: dict[int, str] = {}
        for stacks in self._stacks(after=self.step.rises == same_way):
            names |= stacks.hotspots_under(hotspot_id(function))
            if stacks.counts.sum() > 1000 * ENOUGH_HANGS:
                break
        ids = np.array(sorted(names.keys() - {self.step.hotspot}), np.int64)
        shifts, sign = self._shifts(self._amounts(self.evidence.hotspots, ids)), 1 if same_way else -1
        order = np.argsort(-sign * shifts.gain, kind="stable")
        return {id: names[id] for id in ids[order[sign * shifts.sigmas[order] >= CLEAR_SIGMAS - 1]].tolist()}

    def _move(self, caller: str, function: str) -> Cause:
        others = self._under(caller, same_way=False)
        other = next(iter(others.values()), caller)
        moved = (other, function) if self.step.rises else (function, other)
        return Cause(caller, moved, others | self._under(function, same_way=True))

    def _rename(self, function: str) -> Cause | None:
        """A hotspot of a like name that came or went as this one went or came, though no caller is common to them."""
        own = self._shifts(self.own.amount)
        if min(own.before[0], own.after[0]) > 0.1 * own.gain[0]:
            return None
        date = self.window.dates[self.onset - 1 if self.step.rises else -1]
        ids = np.unique(sums.ids) if (sums := self.evidence.hotspots(date)) else np.empty(0, np.int64)
        others = self._shifts(self._amounts(self.evidence.hotspots, ids))
        fits = (others.sigmas <= -CLEAR_SIGMAS) & (np.minimum(others.before, others.after) <= -0.1 * others.gain)
        fits &= (-others.gain >= own.gain * COVERING) & (-others.gain <= own.gain / COVERING)
        for id in ids[fits].tolist():
            other = self.evidence.name(date, id)
            if _are_alike(self.name, other) and self._steps_at_onset(self._amounts(self.evidence.hotspots, [id])[0]):
                moved = (other, self.name) if self.step.rises else (self.name, other)
                return Cause(function, moved, {id: other} | self._under(function, same_way=True))
        return None


def _are_alike(name: str, other: str) -> bool:
    """A function keeps its own name or its scope when the other is changed."""
    (scope, _, own), (other_scope, _, other_own) = name.rpartition("::"), other.rpartition("::")
    return own == other_own or (scope == other_scope and SequenceMatcher(None, own, other_own).ratio() >= _ALIKE_NAMES)
