"""Decide whether a step is only time that moved to another function, by a rename, a split or inlining."""

import re
from difflib import SequenceMatcher

import numpy as np

from hang_assets.history.causes.cause import LIKELY_SIGMAS, Cause, changed_along
from hang_assets.history.causes.surroundings import COVERING, MOST_NEIGHBOURS, NEGLIGIBLE, Shifts, Surroundings
from hang_assets.history.rates.series import CLEAR_SIGMAS
from hang_assets.history.rates.steps import Subject
from hang_assets.stacks.columns import Ints

_ALIKE_NAMES = 0.75
_MOST_SIZE_RATIO = 10
"""A renamed function is sought among those that are no less than this many times as small."""


def find_rename(around: Surroundings, needs_like_name: bool = False) -> Cause | None:
    """Find a function that came or went as this one went or came: its namesake, or else one in its place."""
    step, own = around.step, around.shifts(around.own.amount)
    if not own.come_or_go[0] or not len(ids := _on_other_side_only(around)):
        return None
    amounts = around.amounts(ids, step.subject.is_inclusive)
    others, joint = around.shifts(amounts), around.joint()
    heirs = []
    for row in np.flatnonzero(others.come_or_go & (others.sigmas <= -LIKELY_SIGMAS)):
        likeness = _likeness(around.name, name := joint.name(int(ids[row])))
        if likeness or (not needs_like_name and others.sigmas[row] <= -CLEAR_SIGMAS):
            heirs.append((-likeness, abs(own.gain[0] + others.gain[row]), name, row))
    for unlikeness, _, other, row in sorted(heirs):
        both = around.shifts(around.own.amount + amounts[row])
        if (unlikeness or _is_in_its_place(around, int(ids[row]), both)) and around.steps_at_onset(amounts[row]):
            is_worse = both.after[0] > both.before[0] / COVERING and abs(both.sigmas[0]) >= CLEAR_SIGMAS
            moved = (other, around.name) if step.rises else (around.name, other)
            ends = {Subject(int(ids[row])): other, Subject(int(ids[row]), True): "", Subject(step.subject.id, True): ""}
            return Cause(step.subject, around.name, ends, moved, other if is_worse else None)
    return None


def find_move(around: Surroundings, caller: int, subject: Subject, shifts: Shifts) -> Cause | None:
    """Find where a subject's time went within a caller whose other stacks changed the opposite way.

    `shifts` are of the subject, those other stacks, and the caller. Time moves between a caller and its callee, or to
    a function that is new. A fix and a regression in two functions that were both there are two causes.
    """
    opposite, joint = changed_along(around, caller, sign=-1), around.joint()
    if not (other := next((other for other in opposite if not other.is_inclusive), None)):
        return None
    own, theirs = (around.shifts(around.amounts([end.id], end.is_inclusive)) for end in (subject, other))
    receiver_is_new = (own if around.step.rises else theirs).come_or_go[0]
    is_swap = caller in list(around.callers())[:1] and own.come_or_go[0] and theirs.come_or_go[0]
    is_split = receiver_is_new and shifts.gain[0] >= shifts.before[2] / 2
    if not (caller in (subject.id, other.id) or is_swap or is_split):
        return None
    function = joint.name(subject.id)
    moved = (opposite[other], function) if around.step.rises else (function, opposite[other])
    return Cause(subject, function, opposite | changed_along(around, subject.id), moved)


def only_changed_callers(around: Surroundings) -> bool:
    """Say whether what a function gained or lost is the same hotspots' time, which other functions lost or gained."""
    hotspots = around.joint().hotspots
    ids = hotspots.heaviest(MOST_NEIGHBOURS)
    inside = hotspots.of(ids).sum(axis=0)
    shifts = around.joint_shifts(np.stack([inside, np.maximum(around.whole_sums(ids, False).sum(axis=0) - inside, 0)]))
    return bool(shifts.gain[1] <= -shifts.gain[0] / 2 and shifts.sigmas[1] <= -CLEAR_SIGMAS)


def _on_other_side_only(around: Surroundings) -> Ints:
    """Return the ids that could be the other end of a rename, judged on the days that were read."""
    is_inclusive, heavy = around.step.subject.is_inclusive, around.heavy_side
    days = filter(None, map(around.evidence.lookup(is_inclusive), around.dates_read(1 - heavy)))
    ids = np.unique(np.concatenate([np.empty(0, np.int64), *(sums.ids for sums in days)]))
    shifts = around.joint_shifts(around.whole_sums(ids, is_inclusive))
    own = around.joint_shifts(around.joint().total[None]).gain[0]
    comes_or_goes = shifts.lighter <= 2 * NEGLIGIBLE * -shifts.gain
    return np.asarray(ids[comes_or_goes & (-shifts.gain >= own / _MOST_SIZE_RATIO)])


def _is_in_its_place(around: Surroundings, other: int, both: Shifts) -> bool:
    """Say whether the two call the same hotspots, or have one caller and are most of what it does."""
    subject = around.step.subject
    theirs = around.joint(Subject(other, subject.is_inclusive))
    if subject.is_inclusive and only_changed_callers(around):
        own = around.joint()
        shares = own.hotspots.sides.sum(axis=1) / own.total.sum()
        if np.minimum(shares, theirs.hotspots.of(own.hotspots.ids).sum(axis=1) / theirs.total.sum()).sum() >= 1 / 2:
            return True
    for caller in list(around.callers())[:1]:
        whole = around.shifts(around.amounts([caller], is_inclusive=True))
        if both.before[0] >= whole.before[0] / 2 and both.after[0] >= whole.after[0] / 2:
            return bool(theirs.callers.of([caller]).sum() >= theirs.total.sum() / 2)
    return False


def _likeness(name: str, other: str) -> float:
    """Score from 0 up. A renamed function keeps its own name, which says most, or else its scope."""
    (scope, own), (other_scope, other_own) = _scope_and_own_name(name), _scope_and_own_name(other)
    if own == other_own:
        return 1 + SequenceMatcher(None, scope, other_scope).ratio()
    ratio = SequenceMatcher(None, own, other_own).ratio() if scope == other_scope else 0
    return ratio if ratio >= _ALIKE_NAMES else 0


def _scope_and_own_name(name: str) -> tuple[str, str]:
    """Split `a::B::run` or `a.B.run` before `run`. The path in `run lib/a.js` is part of the scope."""
    qualified, _, path = name.partition(" ")
    *scopes, own = re.split(r"::|\.", qualified)
    return " ".join([*scopes, path]), own
