"""Reach a subject's verdict from its daily weights."""

import datetime as dt

import numpy as np
from msgspec import structs

from hang_assets.history.cohorts import Sides
from hang_assets.history.denominators import BIASES
from hang_assets.history.judging.verdict import Verdict, VerdictOutcome
from hang_assets.history.rates.effects import clump_size, effect_of, effect_text, ratio_interval
from hang_assets.history.rates.peers import PeerShift
from hang_assets.history.rates.readings import holds_on_every_reading
from hang_assets.history.rates.series import Series, without_spike
from hang_assets.history.rates.steps import latest_level
from hang_assets.text import counted

FEWEST_DAYS = 2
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


def judge(
    blank: Verdict, weights: Series, sides: Sides, peers: PeerShift, min_change: float, newest: dt.date
) -> Verdict:
    """`blank` names the subject and the date. Each side is judged by its latest level."""
    before, after = (latest_level(side, min_change) for side in without_spike(weights).sides(sides.onset))
    verdict = structs.replace(blank, days_before=int(before.known_days[0]), days_after=int(after.known_days[0]))
    is_unseen = not before.total[0] and not after.total[0]
    if verdict.days_before and verdict.days_after and not is_unseen:
        verdict.effect = effect_of(before, after, sides.window, peers)
    obstacle = (
        "Waiting will not help: there is too little of it, or it varies too much, for the days before to be a measure"
    )
    lacks_a_side = (sides.before and not verdict.days_before) or (sides.after and not verdict.days_after)
    if not sides.window.is_known.all() and (is_unseen or lacks_a_side):
        obstacle = "Its figures are unknown, since symbols are missing on one side. Add them, and run again"
    elif verdict.days_before < FEWEST_DAYS:
        obstacle = "Waiting will not help: fewer than two build dates before can be compared"
    elif verdict.days_after < FEWEST_DAYS and (newest - blank.since).days >= _STUCK_DAYS:
        obstacle = "Waiting will not help: the build dates since are missing, or have another source or other rules"
    else:
        outcomes = (_outcome_in(more, before, after, peers, min_change) for more in range(LONGEST_WAIT_DAYS + 1))
        wait, outcome = next(((more, found) for more, found in enumerate(outcomes) if found), (None, None))
        is_claim = outcome in ("fixed", "reduced", "worse") and not wait
        if is_claim and not holds_on_every_reading(
            before, after, sides.window, clump_size(before, after), min_change, sigmas=0
        ):
            obstacle = (
                "Waiting will not help: nearly all functions changed at that time, and it may only have stood still"
            )
        elif outcome and not wait:
            verdict.verdict = outcome
        elif wait:
            verdict.more_days = wait + max((blank.since - newest).days - 1, 0)
    if verdict.moved_to and verdict.verdict in ("unchanged", "too_early") and verdict.days_after:
        verdict.verdict, verdict.more_days = "moved", None
    verdict.text = _text(verdict, before, after, sides, obstacle)
    return verdict


def _outcome_in(
    more_days: int, before: Series, after: Series, peers: PeerShift, min_change: float
) -> VerdictOutcome | None:
    """Return the outcome if so many more days were like those so far, or None if it would still be too early."""
    if after.known_days[0] + more_days < FEWEST_DAYS:
        return None
    exposed = after.exposed[0] + more_days * before.exposed[0] / before.known_days[0]
    was, now = before.rate[0], (after if after.known_days[0] else before).rate[0]
    clump = clump_size(before, after, peers)
    low, high = ratio_interval(before.total[0] / clump, now * exposed / clump, exposed / before.exposed[0])
    if now <= FIXED_RATIO * was:
        return "fixed" if was and high <= FIXED_HIGH else None
    if high < 1 and now <= (1 - min_change) * was:
        return "reduced"
    if low > 1 and now >= (1 + min_change) * was:
        return "worse"
    return "unchanged" if low >= UNCHANGED_LOW and high <= 1 / UNCHANGED_LOW else None


def _text(verdict: Verdict, before: Series, after: Series, sides: Sides, obstacle: str) -> str:
    def span(side: Series) -> str:
        dates = [sides.cohorts[day].day.date for day in np.flatnonzero(side.exposure[0])]
        return f"{dates[0]}" if len(dates) == 1 else f"{len(dates)} build dates ({dates[0]} to {dates[-1]})"

    since = f"releases since {verdict.release}" if verdict.release else f"builds since {verdict.since}"
    lines = [f"{_HEADLINES[verdict.verdict]}: {verdict.subject}, in {since}."]
    if verdict.moved_to:
        lines.append(f"It moved to {verdict.moved_to}, so the figures are of the two together.")
    if verdict.effect:
        lines.append(f"Change: {effect_text(verdict.effect, verdict.unit)}.")
        lines.append(f"This compares {span(after)} with {span(before)}, in {', '.join(verdict.threads)}.")
    if verdict.more_days:
        lines.append(f"It needs about {counted(verdict.more_days, 'more day')}.")
    elif verdict.verdict == "too_early":
        lines.append(f"{obstacle}.")
    return "\n".join([*lines, *filter(None, [_unknown_days_text(sides)]), BIASES[sides.window.per]])


def _unknown_days_text(sides: Sides) -> str:
    window = sides.window
    spans = []
    for platform, is_known in zip(window.platforms, window.is_known, strict=True):
        if dates := sorted({sides.cohorts[day].day.date for day in np.flatnonzero(~is_known)}):
            spans.append(f"{platform} on {dates[0]}" + (f" and {len(dates) - 1} more" if dates[1:] else ""))
    return f"Left out, since their symbols differ from the other days': {'; '.join(spans)}." if spans else ""
