"""Replay the days in order, judging each as if it were the newest, so that a backfill and daily runs end alike."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import structs

from hang_assets.history.causes.cause import Cause
from hang_assets.history.causes.concentration import HangsAtOnset
from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.causes.surroundings import Surroundings
from hang_assets.history.causes.walk import find_cause
from hang_assets.history.changes.detection import Watched, detect
from hang_assets.history.changes.folding import explaining_change
from hang_assets.history.changes.recovery import recovery_date
from hang_assets.history.changes.tracked import Folded, TrackedChange
from hang_assets.history.rates.series import CLEAR_SIGMAS
from hang_assets.history.rates.steps import FEWEST_DAYS_AFTER, FoundStep, Step, Subject, step_at
from hang_assets.history.rates.window import Window
from hang_assets.history.reporting.readiness import FEWEST_DAYS
from hang_assets.history.summing.loud_clients import FEWEST_CLIENTS
from hang_assets.settings import FindingSettings
from hang_assets.stacks.naming import hotspot_id

_MINOR_SHARE = 1 / 3
"""A change that is less than this share of its caller's, and was raised on the same day, is a part of the caller's."""


@dataclass
class Replay:
    """A replay follows one thread."""

    evidence: Evidence
    settings: FindingSettings
    changes: list[TrackedChange]
    _watched: dict[dt.date, Watched] = field(default_factory=dict)

    def add_day(self, window: Window) -> None:
        if len(window.days) < FEWEST_DAYS:
            return
        self._close_recovered(window)
        dated = sorted(start for change in self._changes_in(window) for start in change.starts())
        self._watched = {
            date: self._watched.get(date) or Watched.on(date, self.evidence, self.settings.min_share)
            for date in window.dates
        }
        starts = {subject: start for start, subject in dated}
        self.explain(
            detect(window, self.evidence, Watched.union(self._watched.values()), starts, self.settings), window
        )

    def explain(self, steps: Iterable[Step], window: Window) -> None:
        """Fold each step into a known change, or raise a change for its cause."""
        settled: set[Subject] = set()
        for step in steps:
            if step.subject in settled:
                continue
            around = Surroundings(step, window, self.evidence)
            if known := explaining_change(self._changes_in(window), around, self.settings.min_change):
                known.folded.append(_folded(around))
            elif not _is_few_clients(around) and (cause := find_cause(around)):
                self._raise(around, cause)
                settled |= {*cause.along, cause.subject, Subject(cause.subject.id, is_inclusive=True)}

    def _changes_in(self, window: Window) -> list[TrackedChange]:
        return [change for change in self.changes if change.era == window.days[-1].era]

    def _close_recovered(self, window: Window) -> None:
        every_day = Window(window.days, symbols={})
        for change in self._changes_in(window):
            step = change.step
            is_old_improvement = not step.rises and step.onset < window.dates[0]
            if change.recovered or change.moved or change.is_silent or is_old_improvement:
                continue
            cells = change.followed(every_day, self.evidence).only(window.has_symbols(step.symbols))
            if not (date := recovery_date(step, cells, self.settings.min_change)):
                continue
            subject = step.subject._replace(id=change.ids[-1])
            fall = structs.replace(step, subject=subject, rises=False, baseline_from=step.onset, onset=date)
            around = Surroundings(fall, window, self.evidence)
            if change.is_regression and around.joint().total.any():
                if not (cause := find_cause(around)):
                    continue
                if cause.moved and cause.moved[0] in change.names:
                    self._raise(around, cause)
                    continue
            change.recovered, change.recovery_seen = date, window.dates[-1]

    def _raise(self, seed: Surroundings, cause: Cause) -> None:
        window, today = seed.window, seed.window.dates[-1]
        is_own = cause.moved or cause.subject == seed.step.subject
        around = seed if is_own else Surroundings(seed.step_of(cause.subject.id), window, self.evidence)
        step = around.step
        for other in self._changes_in(window):
            is_same = (other.function, other.moved, other.step.rises) == (cause.function, cause.moved, step.rises)
            if is_same and not other.recovered and abs((other.step.onset - step.onset).days) <= FEWEST_DAYS_AFTER:
                other.folded.append(_folded(seed))
                return
        change = TrackedChange(
            step=step,
            era=window.days[-1].era,
            raised=today,
            function=cause.function,
            name=_leading_hotspot(around) if seed.step.subject.is_inclusive or cause.inlined_into else seed.name,
            moved=cause.moved,
            is_silent=cause.is_silent,
            inlined_into=list(cause.inlined_into),
            folded=[
                _folded(seed),
                *(Folded(subject, name, step.onset, today) for subject, name in cause.along.items()),
            ],
        )
        if cause.moved:
            old, new = cause.moved
            for other in self._changes_in(window):
                if other.is_regression and not other.recovered and old in other.names and new not in other.names:
                    other.renamed.append(Folded(Subject(hotspot_id(new)), new, step.onset, today))
        elif not cause.is_silent:
            hangs = HangsAtOnset(around)
            change.annotation, change.labels = hangs.annotation(), hangs.labels()
            change.clients = hangs.clients() if window.days[-1].basis.traits.has_clients else None
            self._absorb_minor(change, around)
        self.changes.append(change)
        if cause.grew:
            grown = structs.replace(change, moved=None, folded=[], formerly=cause.grew, releases_at={})
            cells = grown.followed(window, self.evidence)
            series = cells.series(step.statistic, around.own.clumping, step.platform).only(around.own.exposure > 0)
            found = FoundStep(0, around.onset, step.dispersion, step.score)
            grown.step = step_at(cells, step.subject, step.statistic, step.platform, series, found)
            self.changes.append(grown)

    def _absorb_minor(self, change: TrackedChange, around: Surroundings) -> None:
        along, joint = {fold.subject for fold in change.folded}, around.joint()
        for other in self._changes_in(around.window):
            if other.raised == change.raised and other.step.subject in along and not other.moved:
                amounts = joint.functions if other.step.subject.is_inclusive else joint.hotspots
                part, whole = (around.joint_shifts(s).gain[0] for s in (amounts.of(other.ids), joint.total[None]))
                if part < _MINOR_SHARE * whole:
                    self.changes.remove(other)
                    change.folded += other.folded


def _folded(around: Surroundings) -> Folded:
    step = around.step
    return Folded(step.subject, "" if step.subject.is_inclusive else around.name, step.onset, around.window.dates[-1])


def _leading_hotspot(around: Surroundings) -> str:
    joint = around.joint()
    gains = around.joint_shifts(joint.hotspots.sides).gain
    return joint.name(int(joint.hotspots.ids[gains.argmax()])) if len(gains) else around.name


def _is_few_clients(around: Surroundings) -> bool:
    """Say whether a function's step is no longer clear once its hangs are counted by client."""
    step = around.step
    if not step.subject.is_inclusive or around.window.days[-1].basis.clients < FEWEST_CLIENTS:
        return False
    return step.score * step.dispersion < (CLEAR_SIGMAS + 1) ** 2 * HangsAtOnset(around).clumping_by_client()
