"""From a subject's daily weights to its verdict."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
from msgspec import structs

from hang_assets.history.changes.detection import latest_level
from hang_assets.history.denominators import BIASES
from hang_assets.history.rates.effects import clump_size, effect_of, effect_text, ratio_interval
from hang_assets.history.rates.series import Series, without_spike
from hang_assets.history.rates.window import HistoryDay, Window
from hang_assets.history.verdict import Verdict, VerdictOutcome

DAYS_EACH_SIDE, FEWEST_DAYS = 28, 2
FIXED_RATIO, FIXED_HIGH = 0.1, 0.25
"""At most this much is left, and the interval rules out more than that much."""
UNCHANGED_LOW = 0.6
"""The interval must lie between this and its inverse."""
LONGEST_WAIT_DAYS = 90
_STUCK_DAYS = 7

_HEADLINES: dict[VerdictOutcome, str] = {
    "fixed": "Fixed",
    "reduced": "Reduced",
    "moved": "Moved",
    "unchanged": "Unchanged",
    "worse": "Worse",
    "too_early": "Too early to tell",
}


def verdict_window(days: Sequence[HistoryDay], since: dt.date) -> Window:
    """The days just before, and the latest since that can be compared with them."""
    earlier = [day for day in days if day.date < since]
    era = (earlier or days)[-1].era
    before = [day for day in earlier if day.era == era][-DAYS_EACH_SIDE:]
    after = [day for day in days if day.date >= since and day.era == era][-DAYS_EACH_SIDE:]
    # If symbols came or went, those count that leave the most days on both sides.
    windows = (Window(before + after, Window(days).normal_symbols) for days in (before + after[:1], before + after))
    return max(windows, key=lambda w: min(np.count_nonzero(side) for side in np.hsplit(w.exposure, [len(before)])))


def judge(blank: Verdict, weights: Series, window: Window, min_change: float, newest: dt.date) -> Verdict:
    """`blank` names the subject and the date. Each side is judged by its latest level."""
    sides = without_spike(weights).sides(window.position(blank.since))
    before, after = (latest_level(side, min_change) for side in sides)
    verdict = structs.replace(blank, days_before=int(before.known_days[0]), days_after=int(after.known_days[0]))
    if verdict.days_before and verdict.days_after:
        verdict.effect = effect_of(before, after, window.per, verdict.unit)
    obstacle = "there is too little of it, or it varies too much, for the days before to be a measure"
    if verdict.days_before < FEWEST_DAYS:
        obstacle = "fewer than two build dates before can be compared"
    elif verdict.days_after < FEWEST_DAYS and (newest - blank.since).days >= _STUCK_DAYS:
        obstacle = (
            "the build dates since are missing, or have another source, other rules or symbols, or not its platform"
        )
    else:
        outcomes = (_outcome_in(more, before, after, min_change) for more in range(LONGEST_WAIT_DAYS + 1))
        wait, outcome = next(((more, found) for more, found in enumerate(outcomes) if found), (None, None))
        if outcome and not wait:
            verdict.verdict = outcome
        elif wait:
            verdict.more_days = wait + max((blank.since - newest).days - 1, 0)
    if verdict.moved_to and verdict.verdict in ("unchanged", "too_early") and verdict.days_after:
        verdict.verdict, verdict.more_days = "moved", None
    verdict.text = _text(verdict, before, after, window, obstacle)
    return verdict


def _outcome_in(more_days: int, before: Series, after: Series, min_change: float) -> VerdictOutcome | None:
    """If so many more days were like those so far. None while it is too early."""
    if after.known_days[0] + more_days < FEWEST_DAYS:
        return None
    exposed = after.exposed[0] + more_days * before.exposed[0] / before.known_days[0]
    was, now = before.rate[0], (after if after.known_days[0] else before).rate[0]
    clump = clump_size(before, after)
    low, high = ratio_interval(before.total[0] / clump, now * exposed / clump, exposed / before.exposed[0])
    if now <= FIXED_RATIO * was:
        return "fixed" if was and high <= FIXED_HIGH else None
    if high < 1 and now <= (1 - min_change) * was:
        return "reduced"
    if low > 1 and now >= (1 + min_change) * was:
        return "worse"
    return "unchanged" if low >= UNCHANGED_LOW and high <= 1 / UNCHANGED_LOW else None


def _text(verdict: Verdict, before: Series, after: Series, window: Window, obstacle: str) -> str:
    def span(side: Series) -> str:
        dates = [window.dates[day] for day in np.flatnonzero(side.exposure[0])]
        return f"{dates[0]}" if len(dates) == 1 else f"{len(dates)} build dates ({dates[0]} to {dates[-1]})"

    lines = [f"{_HEADLINES[verdict.verdict]}: {verdict.subject}, in builds since {verdict.since}."]
    if verdict.moved_to:
        lines.append(f"It moved to {verdict.moved_to}, so the figures are of the two together.")
    if verdict.effect:
        lines.append(f"Change: {effect_text(verdict.effect, verdict.unit)}.")
        lines.append(f"This compares {span(after)} with {span(before)}, in {', '.join(verdict.threads)}.")
    if verdict.more_days:
        lines.append(f"It needs about {verdict.more_days} more day{'s' * (verdict.more_days > 1)}.")
    elif verdict.verdict == "too_early":
        lines.append(f"Waiting will not help: {obstacle}.")
    return "\n".join([*lines, BIASES[window.per]])
