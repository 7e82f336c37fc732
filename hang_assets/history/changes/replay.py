"""The days in order, each judged as if it were the newest. So a backfill and daily runs end alike."""

import datetime as dt
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from hang_assets.history.changes.causes import Cause, find_cause
from hang_assets.history.changes.detection import (
    Start,
    detect,
    ratios,
    step_at,
)
from hang_assets.history.changes.evidence import Evidence
from hang_assets.history.changes.recovery import recovery_date
from hang_assets.history.changes.surroundings import Surroundings
from hang_assets.history.changes.tracked import Folded, TrackedChange
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import fits_onset, ramp_advantage, without_spike
from hang_assets.history.rates.window import Window
from hang_assets.history.readiness import FEWEST_DAYS, FEWEST_DAYS_AFTER
from hang_assets.settings import FindingSettings
from hang_assets.stacks.columns import Ints, run_starts
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.naming import hotspot_id

ABRUPT = 1.5
"""A hotspot that is already changing needs a step of this ratio to make a second finding."""


@dataclass
class Replay:
    """Of one thread."""

    evidence: Evidence
    settings: FindingSettings
    changes: list[TrackedChange]
    _weighty: dict[dt.date, Ints] = field(default_factory=dict)

    def add_day(self, window: Window) -> None:
        if len(window.days) < FEWEST_DAYS:
            return
        self._close_recovered(window)
        dated = sorted(start for change in self._changes_in(window) for start in change.fresh_starts())
        starts = {hotspot: Start(date, is_usual) for date, is_usual, hotspot in dated}
        settled: set[int] = set()
        for step in detect(window, self.evidence.hotspots, self._watched(window), starts, self.settings):
            if step.hotspot in settled:
                continue
            around = Surroundings(step, window, self.evidence)
            if known := next((c for c in reversed(self._changes_in(window)) if _explains(c, around)), None):
                known.folded.append(Folded(step.hotspot, around.name, step.onset, window.dates[-1]))
            elif cause := find_cause(around):
                self._raise(around, cause)
                settled |= cause.along.keys()

    def _changes_in(self, window: Window) -> list[TrackedChange]:
        return [change for change in self.changes if change.era == window.days[-1].era]

    def _watched(self, window: Window) -> Ints:
        """The hotspots that had their least share of the thread on one of the days."""
        self._weighty = {date: self._weighty_on(date) for date in window.dates}
        ids = np.unique(np.concatenate(list(self._weighty.values())))
        return np.asarray(ids[ids != hotspot_id(UNSYMBOLICATED)])

    def _weighty_on(self, date: dt.date) -> Ints:
        if date in self._weighty:
            return self._weighty[date]
        if not (sums := self.evidence.hotspots(date)):
            return np.empty(0, np.int64)
        firsts = np.flatnonzero(run_starts(sums.ids))
        weights, counts = (np.add.reduceat(sums.columns[n], firsts, dtype=np.float64) for n in ("weight", "count"))
        # A lone hang can be no part of a finding, and most hotspots are that.
        lone = (counts < 2) & (sums.columns["timed"].sum() > 0)
        return np.asarray(sums.ids[firsts[(weights >= self.settings.min_share * weights.sum()) & ~lone]])

    def _close_recovered(self, window: Window) -> None:
        every_day = Window(window.days, symbols={})
        for change in self._changes_in(window):
            step = change.step
            if change.recovered or change.moved or not (step.rises or step.onset >= window.dates[0]):
                continue
            cells = change.followed(every_day, self.evidence).only(window.has_symbols(step.symbols))
            if not (date := recovery_date(step, cells, self.settings.min_change)):
                continue
            if change.is_regression:
                fall = structs.replace(step, hotspot=change.hotspot, rises=False, baseline_from=step.onset, onset=date)
                around = Surroundings(fall, window, self.evidence)
                if not (cause := find_cause(around) if around.callers else Cause(change.function)):
                    continue
                if cause.moved and cause.moved[0] in change.names:
                    self._raise(around, cause)
                    continue
            change.recovered, change.recovery_seen = date, window.dates[-1]

    def _raise(self, around: Surroundings, cause: Cause) -> None:
        window, today = around.window, around.window.dates[-1]
        step = around.step if cause.moved or cause.function == around.name else around.step_of(cause.function)
        for other in self._changes_in(window):
            is_same = (other.function, other.moved, other.step.rises) == (cause.function, cause.moved, step.rises)
            if is_same and not other.recovered and abs((other.step.onset - step.onset).days) <= FEWEST_DAYS_AFTER:
                other.folded.append(Folded(around.step.hotspot, around.name, around.step.onset, today))
                return
        change = TrackedChange(
            step=step,
            era=window.days[-1].era,
            raised=today,
            name=around.name,
            function=cause.function,
            moved=cause.moved,
            annotation=None if cause.moved else around.annotation(),
            folded=[Folded(hotspot, name, step.onset, today) for hotspot, name in cause.along.items()],
        )
        if cause.moved:
            old, new = cause.moved
            for other in self._changes_in(window):
                if other.is_regression and not other.recovered and old in other.names and new not in other.names:
                    other.renamed.append(Folded(hotspot_id(new), new, step.onset, today))
        self.changes.append(change)
        if cause.grew:
            grown = structs.replace(change, moved=None, folded=[], formerly=cause.grew)
            cells = grown.followed(window, self.evidence)
            series = cells.series(step.statistic, around.own.clumping, step.platform).only(around.own.exposure > 0)
            grown.step = step_at(
                cells, 0, step.statistic, step.platform, series, step.hotspot, around.onset, step.dispersion, step.score
            )
            self.changes.append(grown)


def _explains(change: TrackedChange, around: Surroundings) -> bool:
    """Whether the step is under the change's function, and at its time."""
    step, window = around.step, around.window
    is_own = step.hotspot in (change.step.hotspot, *(fold.hotspot for fold in change.folded))
    if not is_own and not any(around.callers.get(name, 0) >= 0.5 for name in change.moved or change.names):
        return False
    goes_on = step.rises == change.step.rises and not change.recovered and not change.moved
    if step.rises == change.step.rises or change.moved:
        moment = change.step.onset
    elif change.is_regression and change.recovered:
        moment = change.recovered
    else:
        return False

    cells = Cells.gather(window, around.evidence.hotspots, [step.hotspot])
    series = cells.series(step.statistic, np.array([step.dispersion]), step.platform)
    series = without_spike(series.sides(window.position(step.baseline_from))[1])
    if fits_onset(series, window.position(moment)):
        return True
    if not goes_on:
        return False
    if not is_own and around.keeps_pace_with(change.function):
        return True
    ratio = ratios(*series.sides(window.position(step.onset)), step.statistic)[0]
    is_mild = is_own and 1 / ABRUPT < ratio < ABRUPT
    return bool(is_mild or ramp_advantage(series, window.day_numbers)[0] > 0)
