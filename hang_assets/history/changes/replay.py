"""The days in order, each judged as if it were the newest. So a backfill and daily runs end alike."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hang_assets.history.changes.causes import Inquiry
from hang_assets.history.changes.change import Change, Folded
from hang_assets.history.changes.detection import (
    FEWEST_DAYS_AFTER,
    FEWEST_DAYS_BEFORE,
    WINDOW_DAYS,
    detect,
    ratios,
    view,
)
from hang_assets.history.changes.evidence import Evidence
from hang_assets.history.changes.recovery import recovery_date
from hang_assets.history.naming import hotspot_id
from hang_assets.history.rates.series import fits_onset, ramp_advantage, without_spike
from hang_assets.history.rates.window import Day, Window
from hang_assets.settings import FindingSettings
from hang_assets.stacks.columns import Ints, run_starts
from hang_assets.stacks.functions import UNSYMBOLICATED

ABRUPT = 1.5
"""A hotspot that is already changing needs a step of this ratio to make a second finding."""


def window_up_to(days: Sequence[Day], last: Day) -> Window:
    return Window([day for day in days if 0 <= (last.date - day.date).days < WINDOW_DAYS and day.era == last.era])


@dataclass
class Replay:
    """Of one thread."""

    evidence: Evidence
    settings: FindingSettings
    changes: list[Change]
    _weighty: dict[dt.date, Ints] = field(default_factory=dict)

    def add_day(self, window: Window) -> None:
        if len(window.days) < FEWEST_DAYS_BEFORE + FEWEST_DAYS_AFTER:
            return
        changes = [change for change in self.changes if change.era == window.days[-1].era]
        self._close_recovered(window, changes)
        starts = dict(sorted(start for change in changes for start in change.fresh_starts()))
        settled: set[int] = set()
        for step in detect(window, self.evidence.hotspots, self._watched(window), starts, self.settings):
            if step.hotspot not in settled and (
                change := self._account_for(Inquiry(step, window, self.evidence), changes)
            ):
                changes.append(change)
                self.changes.append(change)
                settled |= {fold.hotspot for fold in change.folded}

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
        weights, counts = (
            np.add.reduceat(sums.columns[name], firsts, dtype=np.float64) for name in ("weight", "count")
        )
        # A lone hang can be no part of a finding, and most hotspots are that.
        lone = (counts < 2) & (sums.columns["timed"].sum() > 0)
        return np.asarray(sums.ids[firsts[(weights >= self.settings.min_share * weights.sum()) & ~lone]])

    def _close_recovered(self, window: Window, changes: list[Change]) -> None:
        followed = [
            change
            for change in changes
            if not (change.recovered or change.moved) and (change.step.rises or change.step.onset >= window.dates[0])
        ]
        cells = window.cells(self.evidence.hotspots, [change.step.hotspot for change in followed])
        for row, change in enumerate(followed):
            if date := recovery_date(change.step, cells.row(row), self.settings.min_change):
                change.recovered, change.recovery_seen = date, window.dates[-1]

    def _account_for(self, inquiry: Inquiry, changes: list[Change]) -> Change | None:
        """Fold the step into a change that explains it, or else make one of it."""
        step, today = inquiry.step, inquiry.window.dates[-1]
        if known := next((change for change in reversed(changes) if _explains(change, inquiry)), None):
            known.folded.append(Folded(step.hotspot, inquiry.name, step.onset, today))
            return None
        if not (cause := inquiry.cause()):
            return None
        return Change(
            step=step,
            era=inquiry.window.days[-1].era,
            raised=today,
            name=inquiry.name,
            function=cause.function,
            moved=cause.moved,
            annotation=None if cause.moved else inquiry.annotation(),
            folded=[Folded(hotspot, name, step.onset, today) for hotspot, name in cause.along.items()],
        )


def _explains(change: Change, inquiry: Inquiry) -> bool:
    """Whether the step is under the change's function, and at its time."""
    step, window = inquiry.step, inquiry.window
    is_own = step.hotspot in (change.step.hotspot, *(fold.hotspot for fold in change.folded))
    if not is_own and not any(inquiry.callers.get(name, 0) >= 0.5 for name in (change.function, *(change.moved or ()))):
        return False
    goes_on = step.rises == change.step.rises and not change.recovered and not change.moved
    if step.rises == change.step.rises or change.moved:
        moment = change.step.onset
    elif change.is_regression and change.recovered:
        moment = change.recovered
    else:
        return False

    cells = window.cells(inquiry.evidence.hotspots, [step.hotspot])
    series = view(cells, step.measure, step.platform, np.array([step.dispersion]))
    series = without_spike(series.sides(window.position(step.baseline_from))[1])
    if fits_onset(series, window.position(moment)):
        return True
    if not goes_on:
        return False
    ratio = ratios(*series.sides(window.position(step.onset)), step.measure)[0]
    is_mild = is_own and 1 / ABRUPT < ratio < ABRUPT
    return bool(is_mild or ramp_advantage(series, window.day_numbers)[0] > 0)
