"""A change as a finding: its figures from all the days that bear on it, and its words."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from hang_assets.history.changes.detection import latest_level, ratios
from hang_assets.history.changes.evidence import Evidence
from hang_assets.history.changes.surroundings import CLEAR_SIGMAS, COVERING
from hang_assets.history.changes.tracked import Step, TrackedChange
from hang_assets.history.finding import Effect, Finding, Pattern
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.effects import change_text, effect_of, effect_text, rounded
from hang_assets.history.rates.series import Series, contrast, ramp_advantage, step_deviances, without_spike
from hang_assets.history.rates.window import HistoryDay, Window
from hang_assets.stacks.columns import Mask
from hang_assets.stacks.naming import NO_STACK, hotspot_id, id_text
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


def describe(
    change: TrackedChange,
    until: dt.date | None,
    days: Sequence[HistoryDay],
    thread: str,
    evidence: Evidence,
    min_change: float,
) -> Finding:
    """`until` is the onset of the hotspot's next change of the same kind, which has its own figures."""
    step, unit = change.step, days[-1].unit
    window = _days_about(change, until, days)
    own, followed = Cells.gather(window, evidence.hotspots, [step.hotspot]), change.followed(window, evidence)
    if change.moved:
        followed = own
    onset, creeps = _shape(change, followed.series(step.statistic, np.array([step.dispersion]), step.platform), window)

    names = change.moved or change.names
    is_self = change.moved or change.function == NO_STACK
    cells = Cells.gather(window, evidence.hotspots if is_self else evidence.functions, list(map(hotspot_id, names)))
    weights = without_spike(cells.summed().series("weight", own.clumping("weight")))
    # Creep has no two levels, so it is given from the week that it began in to its last.
    before, after = weights.sides(min(max(onset, CREEP_END_DAYS), len(window.days) - 1) if creeps else onset)
    after = after.sides(len(window.days) - (CREEP_END_DAYS if creeps else RECENT_DAYS))[1]
    after = after if creeps else latest_level(after, min_change)
    before = latest_level(before, min_change) if change.moved else before
    is_before, is_after = before.exposure[0] > 0, after.exposure[0] > 0
    effect = effect_of(before, after, window.per, unit) if is_before.any() and is_after.any() else None
    function = change.moved[0] if change.moved else change.function
    good_days = np.flatnonzero(followed.platform_exposure[:, :onset].any(axis=0))
    clients = (followed if change.function == change.name else own)["clients"][0].sum(axis=0)
    hung = is_after if step.rises else is_before
    finding = Finding(
        kind="moved" if change.moved else "regression" if step.rises else "improvement",
        pattern="moved" if change.moved else _pattern(change, followed, is_before, is_after, creeps),
        thread=thread,
        function=function,
        hotspot=id_text(hotspot_id(function) if change.moved else change.hotspot),
        onset=window.dates[onset],
        last_good=window.dates[good_days[-1]] if len(good_days) else None,
        raised=change.raised,
        recovered=change.recovered,
        effect=effect,
        added_per_day=added_per_day(effect, window) if effect and not change.moved else 0,
        unit=unit,
        clients=round(clients[hung].sum() / (hung.sum() or 1)) or None,
        platform=None if change.moved else _platform(step, followed, is_before, is_after),
        annotation=change.annotation,
        moved_to=change.moved and change.moved[1],
    )
    others = dict.fromkeys([*change.names, change.name, *(fold.name for fold in change.folded)])
    finding.folded = [name for name in others if name not in (function, finding.moved_to)][:MOST_FOLDED]
    finding.summary = _summary(finding, window, cells.summed(), is_before, is_after)
    if change.renamed:
        finding.summary += f" It is now in {change.renamed[-1].name}."
    if finding.is_open_regression and change.era != days[-1].era:
        finding.summary += f" Days after {window.dates[-1]} cannot be compared with these."
    return finding


def added_per_day(effect: Effect, window: Window) -> float:
    """At the volume of the latest settled week."""
    settled = [volume for day, volume in zip(window.days, window.volumes, strict=True) if not day.provisional]
    return rounded((effect.after - effect.before) * float(np.mean((settled or window.volumes)[-7:])))


def _days_about(change: TrackedChange, until: dt.date | None, days: Sequence[HistoryDay]) -> Window:
    step = change.step
    end = max(min(change.recovered or dt.date.max, until or dt.date.max), step.onset + dt.timedelta(days=1))
    span = [day for day in days if day.era == change.era and step.baseline_from <= day.date < end]
    at = sum(day.date < step.onset for day in span)
    # What is still open is given as it stands now.
    latest = span[at + DAYS_AROUND :][-RECENT_DAYS:] if change.is_regression else []
    return Window(span[: at + (DAYS_AROUND if change.is_regression else RECENT_DAYS)] + latest, step.symbols)


def _shape(change: TrackedChange, series: Series, window: Window) -> tuple[int, bool]:
    """The onset as the later days show it, and whether it is that of creep."""
    series, first = without_spike(series), window.position(change.step.onset)
    near = series.only(np.arange(len(window.days)) < first + DAYS_AROUND)
    advantage, start = ramp_advantage(near, window.day_numbers)
    could_creep = not change.moved and start <= first and near.exposure[0, :start].any()
    # A clear step stays one, though a later rise makes the whole look like a ramp.
    early = window.position(change.raised) + 1
    at_first = ramp_advantage(series.sides(early)[0], window.day_numbers)[0] / change.step.dispersion
    if could_creep and advantage > RAMP_SCORE * change.step.dispersion and at_first > -(CLEAR_SIGMAS**2):
        return start, True
    # Only steps of the same direction, and none that the day which raised it could not have seen.
    near = series.only(np.arange(len(window.days)) < first + RECENT_DAYS)
    deviances = step_deviances(near)[0, : window.position(change.raised + dt.timedelta(days=1))]
    before, after = near.sides(deviances.argmax())
    holds = deviances.any() and (after.rate[0] > before.rate[0]) == change.step.rises
    return int(deviances.argmax()) if holds else first, False


def _pattern(change: TrackedChange, own: Cells, is_before: Mask, is_after: Mask, creeps: bool) -> Pattern:
    def rates(statistic: str) -> tuple[float, float]:
        amounts, volumes = own[statistic][0].sum(axis=0), own.window.volumes
        was, now = (amounts[side].sum() / (volumes[side].sum() or 1) for side in (is_before, is_after))
        return was, now

    (was, now), (hangs_were, hangs_are) = rates("weight"), rates("count")
    if min(was, now) <= NEXT_TO_NOTHING * max(was, now) and min(hangs_were, hangs_are) < max(hangs_were, hangs_are) / 2:
        return "new" if change.step.rises else "gone"
    if creeps:
        return "creep"
    day = own.window.days[0]
    if (
        change.step.statistic == "weight"
        and (day.has_durations or not day.basis.traits.has_recordings)
        and was * now * hangs_were
    ):
        return "duration" if abs(hangs_are / hangs_were - 1) < abs(now / was - 1) / 2 else "step"
    return "duration" if change.step.statistic == "log_duration" else "step"


def _platform(step: Step, own: Cells, is_before: Mask, is_after: Mask) -> str | None:
    """One that holds the change, while the others clearly did not change as it did."""
    statistic, window = step.statistic, own.window
    if len(window.platforms) < 2:
        return None
    series = Series(own[statistic][0], own.exposure(statistic)[0], np.array([step.dispersion]))
    before, after = series.only(is_before), series.only(is_after)
    gains = (after.rate - before.rate) * after.exposed * (before.exposed > 0) * (1 if step.rises else -1)
    top = int(gains.argmax())
    others = np.arange(len(gains)) != top
    if gains[top] < COVERING * gains.sum():
        return None
    if min(before.rate[top], after.rate[top]) <= NEXT_TO_NOTHING * max(before.rate[top], after.rate[top]):
        # What comes from nothing or goes to it has no ratio: its share on the heavy side says where it is.
        heavy = after if step.rises else before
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


def _summary(finding: Finding, window: Window, cells: Cells, is_before: Mask, is_after: Mask) -> str:
    effect, rises = finding.effect, finding.kind == "regression"
    if finding.moved_to:
        together = f" The two together: {effect_text(effect, finding.unit)}." if effect else ""
        return f"It moved to {finding.moved_to} on {finding.onset}.{together}"
    phrase = _PHRASES[finding.pattern, rises]
    if finding.pattern == "step" and window.statistics == ("weight",):
        phrase = "Up" if rises else "Down"
    if finding.platform:
        series = cells.series("weight", np.ones(1), finding.platform)
        ratio = float(ratios(series.only(is_before), series.only(is_after), "weight")[0])
        phrase += f" on {finding.platform}" + (f" ({change_text(ratio)} there)" if ratio < np.inf else "")
    phrase += f" with {finding.annotation}" * bool(finding.annotation) + f" since {finding.onset}"
    if not effect:
        return f"{phrase}."
    added = finding.added_per_day
    amount = f"{format_amount(abs(added), finding.unit)} a day {'more' if added > 0 else 'less'}"
    return f"{phrase}: {'in all, ' * bool(finding.platform)}{effect_text(effect, finding.unit)}, or {amount}."
