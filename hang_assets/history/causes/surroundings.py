"""Measure how a step's callers and callees changed at its onset."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from msgspec import structs

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.causes.joint_sums import JointSums
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import (
    CLEAR_SIGMAS,
    Series,
    contrast,
    dispersion,
    divide,
    fits_onset,
    step_deviances,
)
from hang_assets.history.rates.steps import FoundStep, Step, Subject, step_at
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.stacks.columns import Floats, Ints, Mask

ENOUGH_CLUMPS, MOST_DAYS_READ = 300, 4
"""Stacks are read on each side of the onset until the heavier side has this many independent events, or days."""
NEAR_DAYS = 8
"""Of the days before the onset, only so many count, since other series may have changed earlier."""
MOST_CALLERS, MOST_NEIGHBOURS = 100, 500
COVERING = 0.7
"""A caller, callee, label or annotation must hold this share of a change to explain it."""
NEGLIGIBLE = 0.1
"""What is less than this share of a change is as good as nothing."""


@dataclass(frozen=True)
class Shifts:
    """Shifts say how some series' rates changed. `gain` and `sigmas` are positive in the direction of the step."""

    before: Floats
    after: Floats
    gain: Floats
    sigmas: Floats
    error: Floats
    """This is the standard deviation of the gain."""

    @property
    def lighter(self) -> Floats:
        return np.minimum(self.before, self.after)

    @property
    def heavier(self) -> Floats:
        return np.maximum(self.before, self.after)

    @property
    def growth(self) -> Floats:
        return divide(self.gain, self.heavier)

    @property
    def come_or_go(self) -> Mask:
        return np.asarray((self.lighter <= NEGLIGIBLE * np.abs(self.gain)) & (self.heavier > 0))


@dataclass(frozen=True)
class Surroundings:
    step: Step
    window: Window
    evidence: Evidence
    _joint: dict[Subject, JointSums] = field(default_factory=dict, repr=False)

    @cached_property
    def onset(self) -> int:
        return self.window.position(self.step.onset)

    @property
    def statistic(self) -> Statistic:
        """Inclusive sums have no durations, so longer hangs are followed in their weight."""
        return "count" if self.step.statistic == "count" else "weight"

    @property
    def heavy_side(self) -> int:
        return int(self.step.rises)

    @cached_property
    def since_baseline(self) -> Series:
        """This is the subject's series on all the days that its step was found in."""
        cells = self.evidence.cells(self.window, self.step.subject)
        clumping = cells.clumping(self.statistic)
        if self.statistic == self.step.statistic:
            clumping = np.maximum(clumping, self.step.dispersion)
        series = cells.series(self.statistic, clumping, self.step.platform)
        return series.sides(self.window.position(self.step.baseline_from))[1]

    @cached_property
    def own(self) -> Series:
        return self.since_baseline.sides(self.onset - NEAR_DAYS)[1]

    @cached_property
    def days_read(self) -> tuple[list[int], list[int]]:
        """These are the positions of the days whose stacks are read, before and after, the nearest first."""
        known, is_whole = self.own.exposure[0] > 0, np.asarray(self.window.is_known.all(axis=0))
        sides = []
        for days in (range(self.onset - 1, -1, -1), range(self.onset, len(known))):
            usable = [day for day in days if known[day]]
            sides.append([day for day in usable if is_whole[day]] or usable)
        amounts = np.cumsum(self.own.amount[0, sides[self.heavy_side]])
        enough = 1 + int(amounts.searchsorted(ENOUGH_CLUMPS * self.own.clumping[0]))
        count = max(min(enough, MOST_DAYS_READ), 1 + int(amounts.searchsorted(0, side="right")))
        return sides[0][:count], sides[1][:count]

    def dates_read(self, side: int) -> list[dt.date]:
        return [self.window.dates[day] for day in self.days_read[side]]

    def joint(self, subject: Subject | None = None) -> JointSums:
        """Return the sums over the stacks of the step's subject, or of another."""
        subject = subject or self.step.subject
        if subject not in self._joint:
            sides = [chain.from_iterable(map(self.evidence.stacks, self.dates_read(side))) for side in (0, 1)]
            self._joint[subject] = JointSums.gather(subject, sides, self.statistic)
        return self._joint[subject]

    @cached_property
    def name(self) -> str:
        return self.joint().name(self.step.subject.id)

    def callers(self, subject: Subject | None = None) -> dict[int, float]:
        """Return a subject's callers from the inside outwards, each with the share of the subject that it holds."""
        joint, side = self.joint(subject), self.heavy_side
        ids = joint.callers.heaviest(MOST_CALLERS)
        ids = ids[ids != (subject or self.step.subject).id]
        held = joint.callers.of(ids)[:, side]
        order = np.argsort(divide(joint.distances.of(ids)[:, side], held), kind="stable")
        return {int(ids[row]): float(held[row] / joint.total[side]) for row in order if held[row]}

    def step_of(self, function: int) -> Step:
        """Return the same step in the inclusive rates of the function that explains it. They also date it better."""
        subject = Subject(function, is_inclusive=True)
        cells = self.evidence.cells(self.window, subject)
        clumping = np.maximum(self.own.clumping, cells.clumping(self.statistic))
        series = cells.series(self.statistic, clumping, self.step.platform).only(self.own.exposure > 0)
        onset = self.onset if fits_onset(series, self.onset) else int(step_deviances(series).argmax())
        before, after = series.sides(onset)
        onset = onset if (after.rate[0] > before.rate[0]) == self.step.rises else self.onset
        found = FoundStep(0, onset, float(dispersion(series, onset, CLEAR_SIGMAS)[0]), self.step.score, self.step.peers)
        step = step_at(cells, subject, self.statistic, self.step.platform, series, found)
        return structs.replace(step, rises=self.step.rises, baseline_from=self.step.baseline_from)

    def keeps_pace(self, own: Floats, rest: Floats) -> bool:
        """Say whether one series kept its proportion to a larger one, so that its own step adds nothing."""
        change = contrast(*Series(own[None], rest[None], self.own.clumping).sides(self.onset))[0]
        return bool(rest.sum() >= own.sum() and change < (CLEAR_SIGMAS + 1) ** 2 * self.own.clumping[0])

    def amounts(self, ids: Ints | Sequence[int], is_inclusive: bool, like: Series | None = None) -> Floats:
        """Return each id's daily amounts, on the days that the subject's series has."""
        cells = Cells.gather(self.window, self.evidence.lookup(is_inclusive), ids)
        series = cells.series(self.statistic, np.ones(len(ids)), self.step.platform)
        return series.only((like or self.own).exposure > 0).amount

    def shifts(self, amounts: Floats, like: Series | None = None) -> Shifts:
        """Measure daily amounts. Each row is taken to have the subject's exposure and noise."""
        exposure = np.broadcast_to((like or self.own).exposure, amounts.shape)
        return self._shifts(*Series(amounts, exposure, self.own.clumping).sides(self.onset))

    def joint_shifts(self, sides: Floats) -> Shifts:
        """Measure amounts of the days that were read. Each row has its amount before and after."""
        exposure = np.broadcast_to([self.window.totals[days].sum() for days in self.days_read], sides.shape)
        return self._shifts(*Series(sides, exposure, self.own.clumping).sides(1))

    def whole_sums(self, ids: Ints | Sequence[int], is_inclusive: bool) -> Floats:
        """Return the ids' amounts before and after, on the days that were read, in the subject's stacks or not."""
        wanted, sides = np.asarray(ids, np.int64), np.zeros((len(ids), 2))
        for side in (0, 1):
            for sums in filter(None, map(self.evidence.lookup(is_inclusive), self.dates_read(side))):
                sides[:, side] += sums.amounts(self.statistic, wanted)
        return sides

    def overlaps(self, ids: Ints | Sequence[int]) -> Floats:
        """Return the share of each function that lies in the subject's stacks."""
        return np.minimum(divide(self.joint().functions.of(ids).sum(axis=1), self.whole_sums(ids, True).sum(axis=1)), 1)

    def steps_at_onset(self, amounts: Floats) -> bool:
        """Say whether a series and the subject can have changed on one day. Changes a week apart have two causes."""
        other = Series(amounts[None], self.own.exposure, self.own.clumping)
        return fits_onset(other, self.onset) or fits_onset(self.own, int(step_deviances(other).argmax()))

    def _shifts(self, before: Series, after: Series) -> Shifts:
        gain = (after.rate - before.rate) * (1 if self.step.rises else -1)
        sigmas = np.sign(gain) * np.sqrt(divide(contrast(before, after), after.clumping))
        variance = after.clumping * (divide(before.rate, before.exposed) + divide(after.rate, after.exposed))
        return Shifts(before.rate, after.rate, gain, sigmas, np.sqrt(variance))
