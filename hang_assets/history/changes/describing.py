"""A change as a finding: its figures from all the days that bear on it, and its words."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from hang_assets.history.changes.causes import CLEAR_SIGMAS, COVERING
from hang_assets.history.changes.change import Change
from hang_assets.history.changes.detection import view
from hang_assets.history.changes.evidence import Evidence
from hang_assets.history.finding import Effect, Finding, Pattern
from hang_assets.history.naming import hotspot_id, id_text
from hang_assets.history.rates.effects import effect_of, effect_text, rounded
from hang_assets.history.rates.series import Series, contrast, ramp_advantage, step_deviances, without_spike
from hang_assets.history.rates.window import Cells, Day, Window
from hang_assets.stacks.units import format_amount

DAYS_AROUND, RECENT_DAYS, CREEP_END_DAYS = 42, 14, 7
RAMP_SCORE = 3.0
"""By how much a ramp must fit better than a step for the change to be creep."""
NEXT_TO_NOTHING = 0.05
MOST_FOLDED = 50

_PHRASES: dict[tuple[Pattern, bool], str] = {
    ("step", True): "Hangs more often",
    ("step", False): "Hangs less often",
    ("duration", True): "Hangs for longer",
    ("duration", False): "Hangs for less long",
    ("creep", True): "Creeping up",
    ("creep", False): "Creeping down",
    ("new", True): "New",
    ("gone", False): "Gone",
}


def describe(change: Change, until: dt.date | None, days: Sequence[Day], thread: str, evidence: Evidence) -> Finding:
    """`until` is the onset of the hotspot's next change of the same kind, which has its own figures."""
    step, unit = change.step, days[-1].unit
    window = _days_about(change, until, days)
    own = window.cells(evidence.hotspots, [step.hotspot])
    series = without_spike(view(own, step.measure, step.platform, own.clumping(step.measure)))
    onset, creeps = _shape(change, series, window)
    known = series.exposure[0] > 0
    positions = np.arange(len(known))
    # Creep has no two levels, so it is given from the week that it began in to its last.
    is_before = known & (positions < (max(onset, CREEP_END_DAYS) if creeps else onset))
    is_after = known & ~is_before & (positions >= onset)
    is_after &= np.cumsum(is_after[::-1])[::-1] <= (CREEP_END_DAYS if creeps else RECENT_DAYS)

    function = change.moved[0] if change.moved else change.function
    lookup = evidence.hotspots if change.moved else evidence.functions
    cells = window.cells(lookup, [hotspot_id(function)])
    weights = cells.series("weight", own.clumping("weight"))
    weights = weights.only(without_spike(weights).exposure > 0) if is_after.sum() > 2 else weights
    before, after = weights.only(is_before), weights.only(is_after)
    effect = effect_of(before, after, window.per, unit) if before.exposed * after.exposed else None
    pattern = "moved" if change.moved else _pattern(change, own, is_before, is_after, creeps)
    finding = Finding(
        kind="moved" if change.moved else "regression" if step.rises else "improvement",
        pattern=pattern,
        thread=thread,
        function=function,
        hotspot=id_text(hotspot_id(function) if change.moved else step.hotspot),
        onset=window.dates[onset],
        last_good=window.dates[int(np.flatnonzero(known[:onset])[-1])],
        raised=change.raised,
        recovered=change.recovered,
        effect=effect,
        unit=unit,
        clients=round(own["clients"][0].sum(axis=0)[is_after if step.rises else is_before].mean()) or None,
        platform=None if change.moved else _platform(change, own, is_before, is_after),
        annotation=change.annotation,
        moved_to=change.moved and change.moved[1],
    )
    others = dict.fromkeys([change.name, *(fold.name for fold in change.folded)])
    finding.folded = [name for name in others if name not in (function, finding.moved_to)][:MOST_FOLDED]
    if effect and not change.moved:
        finding.added_per_day = added_per_day(effect, window)
    finding.summary = _summary(finding, window)
    if change.is_regression and not change.recovered and change.era != days[-1].era:
        finding.summary += f" Days after {window.dates[-1]} cannot be compared with these."
    return finding


def added_per_day(effect: Effect, window: Window) -> float:
    """At the volume of the latest settled week."""
    settled = [volume for day, volume in zip(window.days, window.volumes, strict=True) if not day.provisional]
    return rounded((effect.after - effect.before) * float(np.mean((settled or window.volumes)[-7:])))


def _days_about(change: Change, until: dt.date | None, days: Sequence[Day]) -> Window:
    step = change.step
    end = max(min(change.recovered or dt.date.max, until or dt.date.max), step.onset + dt.timedelta(days=1))
    span = [day for day in days if day.era == change.era and step.baseline_from <= day.date < end]
    at = sum(day.date < step.onset for day in span)
    # What is still open is given as it stands now.
    latest = span[at + DAYS_AROUND :][-RECENT_DAYS:] if change.is_regression else []
    return Window(span[: at + (DAYS_AROUND if change.is_regression else RECENT_DAYS)] + latest)


def _shape(change: Change, series: Series, window: Window) -> tuple[int, bool]:
    """The onset as the later days show it, and whether it is that of creep."""
    first = window.position(change.step.onset)
    near = series.only(np.arange(len(window.days)) < first + DAYS_AROUND)
    advantage, start = ramp_advantage(near, window.day_numbers)
    could_creep = not change.moved and start <= first and near.exposure[0, :start].any()
    if could_creep and advantage > RAMP_SCORE * change.step.dispersion:
        return start, True
    # Only steps of the same direction, and none that the day which raised it could not have seen.
    near = series.only(np.arange(len(window.days)) < first + RECENT_DAYS)
    deviances = step_deviances(near)[0, : window.position(change.raised + dt.timedelta(days=1))]
    before, after = near.sides(deviances.argmax())
    holds = deviances.any() and (after.rate[0] > before.rate[0]) == change.step.rises
    return int(deviances.argmax()) if holds else first, False


def _pattern(change: Change, own: Cells, is_before: np.ndarray, is_after: np.ndarray, creeps: bool) -> Pattern:
    def rates(measure: str) -> tuple[float, float]:
        amounts, volumes = own[measure][0].sum(axis=0), own.window.volumes
        was, now = (amounts[side].sum() / (volumes[side].sum() or 1) for side in (is_before, is_after))
        return was, now

    (was, now), (hangs_were, hangs_are) = rates("weight"), rates("count")
    if min(was, now) <= NEXT_TO_NOTHING * max(was, now) and min(hangs_were, hangs_are) < max(hangs_were, hangs_are) / 2:
        return "new" if change.step.rises else "gone"
    if creeps:
        return "creep"
    if change.step.measure == "weight" and own.window.days[0].basis.kind == "daily_files" and was * now * hangs_were:
        return "duration" if abs(hangs_are / hangs_were - 1) < abs(now / was - 1) / 2 else "step"
    return "duration" if change.step.measure == "octaves" else "step"


def _platform(change: Change, own: Cells, is_before: np.ndarray, is_after: np.ndarray) -> str | None:
    """One that holds the change, while the others clearly did not change as it did."""
    measure, window = change.step.measure, own.window
    if len(window.platforms) < 2:
        return None
    series = Series(own[measure][0], own.exposure(measure)[0], own.clumping(measure))
    before, after = series.only(is_before), series.only(is_after)
    gains = (after.rate - before.rate) * after.exposed * (before.exposed > 0) * (1 if change.step.rises else -1)
    top = int(gains.argmax())
    others = np.arange(len(gains)) != top
    if gains[top] < COVERING * gains.sum():
        return None
    if min(before.rate[top], after.rate[top]) <= NEXT_TO_NOTHING * max(before.rate[top], after.rate[top]):
        # What comes from nothing or goes to it has no ratio: its share on the heavy side says where it is.
        heavy = after if change.step.rises else before
        sides = [(heavy.total[rows].sum(), heavy.exposed[rows].sum()) for rows in (others, ~others)]
        is_skewed = sides[0][0] * sides[1][1] < NEXT_TO_NOTHING * 4 * sides[1][0] * sides[0][1]
    else:
        # The amounts before stand in for exposure, so that this compares the two groups' ratios.
        sides = [(after.total[rows].sum(), (before.rate * after.exposed)[rows].sum()) for rows in (others, ~others)]
        others_ratio, ratio = (amount / (expected or 1) for amount, expected in sides)
        is_skewed = abs(others_ratio - 1) < abs(ratio - 1) / 2
    rest, alone = (Series(np.array([[amount]]), np.array([[exposed]]), series.clumping) for amount, exposed in sides)
    is_clear = contrast(rest, alone)[0] >= CLEAR_SIGMAS**2 * series.clumping[0]
    return window.platforms[top] if is_skewed and is_clear else None


def _summary(finding: Finding, window: Window) -> str:
    if finding.moved_to:
        return f"Its weight moved to {finding.moved_to} on {finding.onset}, with no change in the sum."
    rises = finding.kind == "regression"
    phrase = _PHRASES[finding.pattern, rises]
    if finding.pattern == "step" and window.measures == ("weight",):
        phrase = "Up" if rises else "Down"
    where = f" on {finding.platform}" * bool(finding.platform) + f" with {finding.annotation}" * bool(
        finding.annotation
    )
    if not finding.effect:
        return f"{phrase}{where} since {finding.onset}."
    amount = f"{format_amount(abs(finding.added_per_day), finding.unit)} a day {'more' if rises else 'less'}"
    return f"{phrase}{where} since {finding.onset}: {effect_text(finding.effect, finding.unit)}, or {amount}."
