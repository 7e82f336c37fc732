"""Find the function behind a step, by walking the call tree from the step's subject outwards.

serve              +12%   its other stacks stood still
  preview          +70%   it does nothing else, and is the code that calls the library: the cause
    lex            +70%   its other stacks rose too, so it is a better name than `list`
      list         +75%   the step
      inlineText   +65%
  render             0%
"""

from dataclasses import replace

import numpy as np

from hang_assets.history.causes.cause import ALIKE, LIKELY_SIGMAS, Cause, changed_along
from hang_assets.history.causes.moves import find_move, find_rename, only_changed_callers
from hang_assets.history.causes.shared_code import find_inlined_callee, responsible_caller
from hang_assets.history.causes.surroundings import COVERING, MOST_NEIGHBOURS, NEGLIGIBLE, Surroundings
from hang_assets.history.rates.readings import OF_RUNTIME, holds_on_every_reading
from hang_assets.history.rates.series import CLEAR_SIGMAS, deviance, divide
from hang_assets.history.rates.steps import Subject
from hang_assets.stacks.columns import Floats

BALANCED = 0.25
"""A caller did not change if its net gain is less than this share of the explained gain."""
BROAD = 0.3
"""Without the hotspots that outgrew it, this share of a caller must be left to show that it grew as a whole."""
NEARLY_ALL = 0.85
"""A function that is this share of its caller is the same work under another name."""


def find_cause(around: Surroundings) -> Cause | None:
    """Return None while the step cannot yet be told from a move, or from a busy machine."""
    subject = around.step.subject
    if around.joint().is_noise(subject.id):
        if subject.is_inclusive:
            return Cause(subject, around.name, is_silent=True)
        before, after = around.since_baseline.sides(around.onset)
        if not holds_on_every_reading(before, after, around.window, around.own.clumping[0], 0, responses=OF_RUNTIME):
            return None
    if renamed := find_rename(around, needs_like_name=not subject.is_inclusive):
        return _unless_worse_and_gone(around, renamed)
    if subject.is_inclusive:
        if only_changed_callers(around):
            return Cause(subject, around.name, is_silent=True)
        if (callee := _covering_callee(around)) is not None:
            around = Surroundings(around.step_of(callee), around.window, around.evidence)
    found = _walk_outwards(around)
    if not isinstance(found, Subject):
        return found
    if not subject.is_inclusive and (renamed := find_rename(around)):
        return _unless_worse_and_gone(around, renamed)
    if around.window.days[0].is_sampled and (inlined := find_inlined_callee(around, found.id)):
        return inlined
    if (caller := responsible_caller(around, found)) is not None:
        found = Subject(caller, is_inclusive=True)
    if found.is_inclusive:
        found = Subject(_entry_to_library(around, found.id), is_inclusive=True)
    return Cause(found, around.joint().name(found.id), changed_along(around, found.id))


def _unless_worse_and_gone(around: Surroundings, renamed: Cause) -> Cause | None:
    """Leave a rename that also grew to the new name's own step."""
    if not renamed.grew:
        return renamed
    along = renamed.along | changed_along(around, around.step.subject.id)
    return replace(renamed, along=along) if around.step.rises else None


def _walk_outwards(around: Surroundings) -> Subject | Cause | None:
    """Return the innermost subject that holds all that changed alike; or a move; or None if that is not yet clear.

    Each caller's other stacks either changed too, which makes it the better name; or changed the other way by as
    much, which makes this a move; or stood still. Past those, only a caller that grew as a whole can be the cause.
    """
    own = around.step.subject
    ids = [own.id, *(id for id, share in around.callers().items() if share >= COVERING)]
    inclusive = around.amounts(ids, is_inclusive=True)
    best, explained, has_stood_still = own, around.own.amount[0], False
    for id, amounts in zip(ids, inclusive, strict=True):
        rest = np.maximum(amounts - explained, 0)
        shifts = around.shifts(np.stack([explained, rest, amounts]))
        (gain, rest_gain, net_gain), (_, rest_sigmas, net_sigmas) = shifts.gain, shifts.sigmas
        growth, rest_growth, _ = shifts.growth
        if gain <= 0:
            break
        if shifts.heavier[1] < NEGLIGIBLE * gain:
            continue
        in_step = around.steps_at_onset(rest)
        is_alike = rest_growth >= ALIKE * growth or (rest_growth >= NEGLIGIBLE and around.keeps_pace(explained, rest))
        if in_step and is_alike and rest_sigmas >= CLEAR_SIGMAS and (id == own.id or _is_broad(around, id)):
            best, explained = (own if id == own.id else Subject(id, is_inclusive=True)), amounts
            continue
        is_balanced = abs(net_gain) <= BALANCED * gain or abs(net_sigmas) < CLEAR_SIGMAS
        if has_stood_still:
            continue
        if in_step and rest_gain <= -ALIKE * gain and is_balanced and around.step.statistic != "log_duration":
            if rest_sigmas <= -CLEAR_SIGMAS and (move := find_move(around, id, best, shifts)):
                return move
            if rest_growth <= -ALIKE and rest_sigmas > -CLEAR_SIGMAS:
                return None
        if id == own.id:
            explained = amounts
        elif rest_gain + LIKELY_SIGMAS * shifts.error[1] < growth * shifts.heavier[1]:
            has_stood_still = True
    if best == own:
        return own
    gains = around.shifts(inclusive).gain
    innermost = ids[int((gains >= NEARLY_ALL * gains[ids.index(best.id)]).argmax())]
    return own if innermost == own.id else Subject(innermost, is_inclusive=True)


def _is_broad(around: Surroundings, function: int) -> bool:
    """Say whether a function grew as a whole. An event loop also grows when a few unrelated things do."""
    joint = around.joint(Subject(function, is_inclusive=True))
    sides, heavy = joint.hotspots.sides, around.heavy_side
    expected = np.outer(sides.sum(axis=1), divide(joint.total, joint.total.sum()))
    is_ahead = deviance(sides, expected).sum(axis=1) >= LIKELY_SIGMAS**2 * around.own.clumping[0]
    rest = sides[~(is_ahead & (sides[:, heavy] > expected[:, heavy]))].sum(axis=0)
    growth, rest_growth = around.joint_shifts(np.stack([joint.total, rest])).growth
    return bool(rest.sum() >= BROAD * joint.total.sum() and rest_growth >= ALIKE * growth > 0)


def _covering_callee(around: Surroundings) -> int | None:
    """Return the smallest callee whose change is its caller's, while the rest of the caller did not change so."""
    joint, series = around.joint(), around.since_baseline
    ids = joint.functions.heaviest(MOST_NEIGHBOURS)
    is_callee = joint.callers.of(ids).sum(axis=1) < joint.functions.of(ids).sum(axis=1) / 2
    ids = ids[is_callee & (ids != around.step.subject.id)]
    amounts = around.amounts(ids, True, series) * around.overlaps(ids)[:, None]
    own, parts, rests = (
        around.shifts(rows, series) for rows in (series.amount, amounts, np.maximum(series.amount - amounts, 0))
    )
    stands_apart = (rests.growth < ALIKE * own.growth) | (rests.heavier < NEGLIGIBLE * own.gain)
    rows = np.flatnonzero((parts.gain >= COVERING * own.gain) & stands_apart & (parts.sigmas >= CLEAR_SIGMAS))
    if not len(rows):
        return None
    # Of a chain of callees that are all but the same, the innermost is the one with time of its own.
    rows = rows[parts.heavier[rows] * NEARLY_ALL <= parts.heavier[rows].min()]
    return int(ids[rows[np.argmax(joint.hotspots.of(ids[rows]).sum(axis=1))]])


def _entry_to_library(around: Surroundings, function: int) -> int:
    """Return the code that calls a library, where all of the library grew and that code does little else.

    No sample tells more calls from slower ones. But all of a library seldom gets slower at once.
    """
    subject = Subject(function, is_inclusive=True)
    joint = around.joint(subject)
    gains: Floats = around.joint_shifts(joint.hotspots.sides).gain
    if not len(gains) or gains.max() >= gains.sum() / 2:
        return function
    home = _home(joint.name(function))
    if not joint.is_dependency(function) and home != _home(joint.name(int(joint.hotspots.ids[gains.argmax()]))):
        return function
    ids = [id for id, share in around.callers(subject).items() if share >= NEARLY_ALL]
    for id, whole in zip(ids, around.whole_sums(ids, is_inclusive=True).sum(axis=1), strict=True):
        if joint.total.sum() >= COVERING * whole and _home(joint.name(id)) != home and not joint.is_dependency(id):
            return id
    return function


def _home(name: str) -> str:
    """Return the script or the class that a name says its function is in. Many names say neither."""
    qualified, _, path = name.partition(" ")
    return path.partition(" from ")[0] or qualified.rpartition(".")[0]
