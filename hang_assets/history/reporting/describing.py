"""Describe a tracked change as a finding, from all the days that bear on it."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.carrying import ending_in_newest_era
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.finding import Finding
from hang_assets.history.rates.effects import RECENT_DAYS
from hang_assets.history.rates.series import CLEAR_SIGMAS, Series, ramp_advantage, step_deviances, without_spike
from hang_assets.history.rates.steps import latest_level
from hang_assets.history.rates.window import HistoryDay, Window
from hang_assets.history.reporting.figures import finding_of
from hang_assets.history.reporting.first_bad_release import releases_around

DAYS_AROUND, CREEP_END_DAYS = 42, 7
RAMP_SCORE = 3.0
"""A ramp must fit better than a step by this much for the change to be creep."""


def describe_changes(
    changes: Sequence[TrackedChange],
    days: Sequence[HistoryDay],
    releases: Sequence[str],
    evidence: Evidence,
    min_change: float,
) -> list[Finding]:
    """Describe one thread's changes. One whose figures do not rule out that nothing changed is no finding."""
    changes, findings = [change for change in changes if not change.is_silent], []
    for change in changes:
        window = _days_about(change, _next_onset(change, changes), days)
        if not (finding := _describe(change, window, evidence, min_change)):
            continue
        if finding.pattern != "creep":
            if finding.onset not in change.releases_at:
                change.releases_at[finding.onset] = releases_around(change, finding.onset, window, releases, evidence)
            finding.releases = change.releases_at[finding.onset]
        if change.renamed:
            finding.summary += f" It is now in {change.renamed[-1].name}."
        if change.is_regression and not change.recovered and change.era != days[-1].era:
            finding.summary += f" These figures end on {window.dates[-1]}, when the rules or the source changed."
            if ending := ending_in_newest_era(change, days, evidence, min_change):
                finding.recovered, finding.lapsed = ending
            if finding.lapsed:
                finding.summary += " No later day has a function of this name, so whether it was fixed is unknown."
        if finding.kind == "improvement" and finding.recovered:
            finding.summary += f" It went back up on {finding.recovered}."
        findings.append(finding)
    return findings


def _describe(change: TrackedChange, window: Window, evidence: Evidence, min_change: float) -> Finding | None:
    step = change.step
    followed = change.followed(window, evidence).series(step.statistic, np.array([step.dispersion]), step.platform)
    onset, creeps = _shape(change, followed, window)

    def as_it_stands(weights: Series) -> tuple[Series, Series]:
        # Creep has no two levels, so it is given from the week that it began in to its last.
        before, after = weights.sides(min(max(onset, CREEP_END_DAYS), len(window.days) - 1) if creeps else onset)
        after = after.sides(len(window.days) - (CREEP_END_DAYS if creeps else RECENT_DAYS))[1]
        if change.moved:
            before = latest_level(before, min_change)
        if not creeps:
            after = latest_level(after, min_change)
        return before, after

    def as_it_was_raised(weights: Series) -> tuple[Series, Series]:
        return weights.sides(window.position(change.raised) + 1)[0].sides(window.position(step.onset))

    return finding_of(change, window, onset, evidence, [as_it_stands, as_it_was_raised], creeps)


def _next_onset(change: TrackedChange, changes: Sequence[TrackedChange]) -> dt.date | None:
    """Return when the function's next change began. A regression that was eased is still described as it stands."""
    later = [
        other.step.onset
        for other in changes
        if other.step.onset > change.step.onset and change.step.subject.id in other.ids
        if other.is_regression or not change.is_regression
    ]
    return min(later, default=None)


def _days_about(change: TrackedChange, until: dt.date | None, days: Sequence[HistoryDay]) -> Window:
    step = change.step
    end = max(min(change.recovered or dt.date.max, until or dt.date.max), step.onset + dt.timedelta(days=1))
    span = [day for day in days if day.era == change.era and step.baseline_from <= day.date < end]
    at = sum(day.date < step.onset for day in span)
    # What is still open is given as it stands now.
    latest = span[at + DAYS_AROUND :][-RECENT_DAYS:] if change.is_regression else []
    return Window(span[: at + (DAYS_AROUND if change.is_regression else RECENT_DAYS)] + latest, step.symbols)


def _shape(change: TrackedChange, series: Series, window: Window) -> tuple[int, bool]:
    """Return the onset as the later days show it, and whether it is that of creep."""
    series, first = without_spike(series), window.position(change.step.onset)
    near = series.only(np.arange(len(window.days)) < first + DAYS_AROUND)
    advantage, start = ramp_advantage(near, window.day_numbers)
    could_creep = not change.moved and start <= first and near.exposure[0, :start].any()
    # A clear step stays one, though a later rise makes the whole look like a ramp.
    early = window.position(change.raised) + 1
    at_first = ramp_advantage(series.sides(early)[0], window.day_numbers)[0] / change.step.dispersion
    if could_creep and advantage > RAMP_SCORE * change.step.dispersion and at_first > -(CLEAR_SIGMAS**2):
        return start, True
    # Only a step of the same direction counts, and none that the day which raised it could not have seen.
    near = series.only(np.arange(len(window.days)) < first + RECENT_DAYS)
    deviances = step_deviances(near)[0, : window.position(change.raised + dt.timedelta(days=1))]
    before, after = near.sides(deviances.argmax())
    holds = deviances.any() and (after.rate[0] > before.rate[0]) == change.step.rises
    return int(deviances.argmax()) if holds else first, False
