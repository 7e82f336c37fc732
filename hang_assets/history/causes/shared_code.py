"""Decide whether a change in code with several callers is one caller's, or is the code's own."""

import numpy as np

from hang_assets.history.causes.cause import ALIKE, LIKELY_SIGMAS, Cause, changed_along
from hang_assets.history.causes.surroundings import COVERING, MOST_NEIGHBOURS, NEGLIGIBLE, Surroundings
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import CLEAR_SIGMAS, deviance, divide, split_deviance
from hang_assets.history.rates.steps import Subject
from hang_assets.stacks.columns import Floats, Ints

SHARED = 0.65
"""A function serves several callers if the one in question had no more than this share of it."""
_CALLEES_TRIED, _INLINED_DEPTH = 5, 2


def responsible_caller(around: Surroundings, subject: Subject) -> int | None:
    """Return a caller that brought the change to a subject whose other callers did not change.

    before:  mail > compile 100                      after:  mail > compile 100
                                                             check > compile 100    `check` is responsible

    One handler that calls several helpers more makes them all grow alike, so the walk goes past it, to the loop that
    calls every handler. The callers that the walk passed over are therefore tried first.
    """
    joint, outer = around.joint(subject), around.callers(subject)
    passed = [id for id, share in around.callers().items() if share < COVERING and id not in {subject.id, *outer}]
    ids = [*passed, *outer]
    held = np.vstack([joint.functions.of(passed), joint.callers.of(list(outer))])
    own, callers, rests = (around.joint_shifts(sides) for sides in (joint.total[None], held, joint.total - held))
    explains = (callers.gain >= COVERING * own.gain) & (callers.lighter <= SHARED * own.lighter)
    explains &= split_deviance(held[:, 0], joint.total[0], held[:, 1], joint.total[1]) >= (
        CLEAR_SIGMAS**2 * around.own.clumping[0]
    )
    # Code that got slower shows most under the caller that uses it most, so the others must surely have stood still.
    rest_at_most = divide(rests.gain + LIKELY_SIGMAS * rests.error, rests.lighter)
    explains &= callers.come_or_go | (rest_at_most < ALIKE * divide(callers.gain, callers.lighter))
    return ids[int(explains.argmax())] if explains.any() else None


def find_inlined_callee(around: Surroundings, function: int) -> Cause | None:
    """Find a callee of a function whose change a profiler charged in part to the callers that it was inlined into.

    text          +100 in its own time
      escape       +30
    code           +25 in its own time
      escape       +15                     `escape` is the cause
    """
    joint = around.joint(Subject(function, is_inclusive=True))
    ids = joint.hotspots.heaviest(MOST_NEIGHBOURS)
    gains, whole = around.joint_shifts(joint.hotspots.of(ids)).gain, around.joint_shifts(joint.total[None]).gain[0]
    sigmas = _own_sigmas(around, ids)
    rows = np.flatnonzero((sigmas >= LIKELY_SIGMAS) & (gains >= NEGLIGIBLE * whole) & (gains > 0))
    for row in sorted(rows, key=lambda row: -gains[row])[:_CALLEES_TRIED]:
        callee = Subject(int(ids[row]), is_inclusive=True)
        if not len(callers := _changed_direct_callers(around, callee)):
            continue
        parts = joint.hotspots.of([callee.id, *callers])
        if around.joint_shifts(parts).gain.sum() < COVERING * whole:
            continue
        if len(callers) == 1 and (sigmas[row] < CLEAR_SIGMAS or responsible_caller(around, callee) is not None):
            continue
        # A function that is only called more often grows in all its parts, and keeps their proportions.
        is_inside = parts.any(axis=1).all()
        parts = np.vstack([parts, np.maximum(joint.total - parts.sum(axis=0), 0)])
        expected = np.outer(parts.sum(axis=1), joint.total / joint.total.sum())
        if is_inside and deviance(parts, expected).sum() < CLEAR_SIGMAS**2 * around.own.clumping[0]:
            return None
        along = changed_along(around, callee.id)
        for other in {function, *callers.tolist()}:
            along |= changed_along(around, other)
        return Cause(callee, joint.name(callee.id), along, inlined_into=tuple(map(joint.name, callers.tolist())))
    return None


def _changed_direct_callers(around: Surroundings, callee: Subject) -> Ints:
    """Return those whose own time changed too. One that the callee calls in turn is a part of it, and is left out."""
    joint = around.joint(callee)
    ids = joint.callers.heaviest(MOST_NEIGHBOURS)
    is_direct = joint.distances.of(ids).sum(axis=1) <= _INLINED_DEPTH * joint.callers.of(ids).sum(axis=1)
    ids = ids[is_direct & (ids != callee.id)]
    is_outside = joint.hotspots.of(ids).sum(axis=1) < around.whole_sums(ids, is_inclusive=False).sum(axis=1) / 2
    return np.asarray(ids[is_outside & (_own_sigmas(around, ids) >= CLEAR_SIGMAS)])


def _own_sigmas(around: Surroundings, hotspots: Ints) -> Floats:
    """Score each hotspot's change at the onset by its own noise."""
    noise = Cells.gather(around.window, around.evidence.hotspots, hotspots).clumping(around.statistic)
    sigmas = around.shifts(around.amounts(hotspots, is_inclusive=False)).sigmas
    return np.asarray(sigmas * np.sqrt(divide(around.own.clumping, noise)))
