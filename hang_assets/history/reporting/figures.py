"""Put figures and words to a change, given its two sides. Findings and comparisons both take theirs here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hang_assets.history.causes.concentration import NEXT_TO_NOTHING, concentrated_row
from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.finding import Effect, Finding, Pattern
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.effects import change_text, effect_of, effect_text, per_day, rounded
from hang_assets.history.rates.series import Series, divide, without_spike
from hang_assets.history.rates.steps import Step, Subject, ratios
from hang_assets.history.rates.window import Window
from hang_assets.stacks.columns import Mask
from hang_assets.stacks.labels import PLATFORM
from hang_assets.stacks.naming import NO_STACK, hotspot_id, id_text
from hang_assets.stacks.units import format_amount

MOST_FOLDED = 50

Splitter = Callable[[Series], tuple[Series, Series]]
"""It takes a series of weights to its parts before and after a change."""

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


def finding_of(
    change: TrackedChange,
    window: Window,
    onset: int,
    evidence: Evidence,
    splitters: Sequence[Splitter],
    creeps: bool = False,
    is_dated: bool = True,
) -> Finding | None:
    """Use the first figures whose interval rules out that nothing changed. Return None if there are none."""
    step, followed = change.step, change.followed(window, evidence)
    for split in splitters:
        for cells, weights, scope in _weights(change, window, evidence):
            before, after = split(weights)
            if not before.exposed[0] or not after.exposed[0]:
                continue
            effect = effect_of(before, after, window, step.peers)
            if not change.moved and not _rules_out_no_change(effect, step.rises):
                continue
            sides = before.exposure[0] > 0, after.exposure[0] > 0
            finding = _finding(change, onset, followed, _pattern(step, cells, sides, creeps), sides)
            finding.effect, finding.clients = effect, _clients(change, window, evidence, sides[step.rises])
            if not change.moved:
                total = evidence.total_cells(window).series("weight", np.ones(1)).only(sides[0]).rate[0]
                added = after.rate[0] - before.rate[0]
                finding.share, finding.added_per_day = rounded(float(divide(added, total))), per_day(added, window)
            finding.summary = _summary(finding, effect, cells, sides, scope, is_dated)
            return finding
    return None


def _weights(change: TrackedChange, window: Window, evidence: Evidence) -> Iterator[tuple[Cells, Series, str]]:
    """Yield the function's inclusive weight; then, as that can drown a change, its hotspot's; then a platform's."""
    is_inclusive = change.step.subject.is_inclusive if change.moved else change.function != NO_STACK
    whole = Cells.gather(window, evidence.lookup(is_inclusive), change.ids).summed()
    own_ids = change.ids if change.name == change.function else [change.hotspot]
    own = Cells.gather(window, evidence.hotspots, own_ids).summed()
    clumping = whole.clumping("weight")
    if window.days[0].basis.traits.has_clients:
        # Only a hotspot's sums show how its hangs cluster by client.
        is_hotspot = not change.step.subject.is_inclusive
        clumping = own.clumping("weight") if is_hotspot else np.maximum(clumping, own.clumping("weight"))
    if change.inlined_into:
        callers = Cells.gather(window, evidence.hotspots, list(map(hotspot_id, change.inlined_into))).summed()
        both = replace(whole, column=lambda name: whole[name] + callers[name])
        scope = "with the own time of the callers that it is inlined into, "
        yield both, without_spike(both.series("weight", np.maximum(clumping, callers.clumping("weight")))), scope
    yield whole, without_spike(whole.series("weight", clumping)), ""
    scope = "in its own time, " if change.name == change.function else f"in {change.name}, "
    yield own, without_spike(own.series("weight", own.clumping("weight"))), scope
    if (platform := change.step.platform) in window.platforms:
        there = whole.series("weight", clumping, platform)
        # Its rates are spread over all the exposure, so that the amount added is still that of the whole.
        share = window.mix[window.platforms.index(platform)]
        yield (
            whole,
            without_spike(replace(there, exposure=divide(there.exposure, share))),
            f"counting only {platform}, ",
        )


def _rules_out_no_change(effect: Effect, rises: bool) -> bool:
    return effect.low > 1 if rises else effect.high is not None and effect.high < 1


def _finding(change: TrackedChange, onset: int, followed: Cells, pattern: Pattern, sides: tuple[Mask, Mask]) -> Finding:
    step, window = change.step, followed.window
    function = change.moved[0] if change.moved else change.function
    moved_to = change.moved[1] if change.moved else None
    good_days = np.flatnonzero(followed.platform_exposure[:, :onset].any(axis=0))
    platform = None if change.moved else _platform(step, followed, sides)
    others = dict.fromkeys([*change.names, change.name, *change.inlined_into, *(fold.name for fold in change.folded)])
    return Finding(
        kind="moved" if change.moved else "regression" if step.rises else "improvement",
        pattern="moved" if change.moved else pattern,
        function=function,
        hotspot=id_text(hotspot_id(function) if change.moved and not step.subject.is_inclusive else change.hotspot),
        onset=window.dates[onset],
        last_good=window.dates[good_days[-1]] if len(good_days) else None,
        raised=change.raised,
        recovered=change.recovered,
        unit=window.days[-1].unit,
        platform=platform,
        labels=({PLATFORM: platform} if platform else {}) | change.labels,
        annotation=change.annotation,
        folded=[name for name in others if name and name not in (function, moved_to)][:MOST_FOLDED],
        moved_to=moved_to,
    )


def _clients(change: TrackedChange, window: Window, evidence: Evidence, days: Mask) -> int | None:
    """Return the function's clients as they were counted when it was raised, unless its hotspot alone has more now."""
    if not window.days[-1].basis.traits.has_clients:
        return None
    own = evidence.cells(window, Subject(change.ids[-1]))["clients"][0].sum(axis=0)[days]
    return max(round(own.mean()), change.clients or 0) or None


def _pattern(step: Step, own: Cells, sides: tuple[Mask, Mask], creeps: bool) -> Pattern:
    def rates(statistic: str) -> tuple[float, float]:
        amounts, exposures = own[statistic][0].sum(axis=0), own.window.totals
        was, now = (amounts[side].sum() / (exposures[side].sum() or 1) for side in sides)
        return was, now

    (was, now), (hangs_were, hangs_are) = rates("weight"), rates("count")
    if min(was, now) <= NEXT_TO_NOTHING * max(was, now) and min(hangs_were, hangs_are) < max(hangs_were, hangs_are) / 2:
        return "new" if step.rises else "gone"
    if creeps:
        return "creep"
    if step.statistic == "weight" and own.window.days[0].basis.traits.counts_hangs and was and now and hangs_were:
        return "duration" if abs(hangs_are / hangs_were - 1) < abs(now / was - 1) / 2 else "step"
    return "duration" if step.statistic == "log_duration" else "step"


def _platform(step: Step, own: Cells, sides: tuple[Mask, Mask]) -> str | None:
    if len(own.window.platforms) < 2:
        return None
    series = Series(own[step.statistic][0], own.exposure(step.statistic)[0], np.array([step.dispersion]))
    row = concentrated_row(series.only(sides[0]), series.only(sides[1]), step.rises)
    return None if row is None else own.window.platforms[row]


def _summary(
    finding: Finding, effect: Effect, cells: Cells, sides: tuple[Mask, Mask], scope: str, is_dated: bool
) -> str:
    figures, rises = effect_text(effect, finding.unit), finding.kind == "regression"
    if finding.moved_to:
        when = f" on {finding.onset}" if is_dated else ""
        return f"It moved to {finding.moved_to}{when}. The two together: {figures}."
    words = [_PHRASES[finding.pattern, rises]]
    if finding.pattern == "step" and cells.window.statistics == ("weight",):
        words = ["Up" if rises else "Down"]
    if finding.platform:
        series = cells.series("weight", np.ones(1), finding.platform)
        ratio = float(ratios(series.only(sides[0]), series.only(sides[1]), "weight")[0])
        words.append(f"on {finding.platform}" + (f" ({change_text(ratio)} there)" if ratio < np.inf else ""))
    where = [f"{key}={value}" for key, value in finding.labels.items() if key != PLATFORM]
    if where := [*where, *filter(None, [finding.annotation])]:
        words.append(f"with {' and '.join(where)}")
    if is_dated:
        words.append(f"since {finding.onset}")
    more = "more" if rises else "less"
    if is_dated and cells.window.days[-1].basis.traits.exposure != "profile":
        amount = f"{format_amount(abs(finding.added_per_day), finding.unit)} a day {more}"
    else:
        amount = f"{abs(finding.share):.1%} of the total {more}"
    if finding.labels and not scope:
        scope = "in all, "
    return f"{' '.join(words)}: {scope}{figures}, or {amount}."
