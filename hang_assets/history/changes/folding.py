"""Decide whether a new step only repeats a change that is already known."""

from collections.abc import Sequence

import numpy as np

from hang_assets.history.causes.moves import find_rename
from hang_assets.history.causes.surroundings import NEGLIGIBLE, Surroundings
from hang_assets.history.changes.recovery import passes_earlier_level
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.rates.series import CLEAR_SIGMAS, fits_onset, ramp_advantage, without_spike
from hang_assets.history.rates.steps import ratios
from hang_assets.stacks.naming import hotspot_id

ABRUPT = 1.5
"""A hotspot that is already changing needs a step of this ratio to make a second finding."""


def explaining_change(
    changes: Sequence[TrackedChange], around: Surroundings, min_change: float
) -> TrackedChange | None:
    changes = [change for change in reversed(changes) if not change.is_silent]
    if above := next((change for change in changes if _explains_from_above(change, around, min_change)), None):
        return above
    return _explaining_callee(changes, around, min_change) if around.step.subject.is_inclusive else None


def _explains_from_above(change: TrackedChange, around: Surroundings, min_change: float) -> bool:
    """Say whether the step is in or under the change's function, and at its time."""
    step, window = around.step, around.window
    is_own = step.subject.id in change.ids or any(f.name and f.subject == step.subject for f in change.folded)
    if not is_own and not _is_under(change, around):
        return False
    if change.moved and not is_own and find_rename(around, needs_like_name=True):
        return False
    if step.rises == change.step.rises or change.moved:
        moment = change.step.onset
    elif change.recovered and (change.is_regression or _ends_a_dip(change, around, min_change)):
        moment = change.recovered
    else:
        return False

    series = around.evidence.cells(window, step.subject).series(
        step.statistic, np.array([step.dispersion]), step.platform
    )
    series = without_spike(series.sides(window.position(step.baseline_from))[1])
    if fits_onset(series, window.position(moment)):
        return True
    if step.rises != change.step.rises or change.recovered or change.moved:
        return False
    own = around.own.amount[0]
    if not is_own and around.keeps_pace(
        own, np.maximum(around.amounts([hotspot_id(change.function)], True)[0] - own, 0)
    ):
        return True
    ratio = ratios(*series.sides(window.position(step.onset)), step.statistic)[0]
    is_mild = is_own and 1 / ABRUPT < ratio < ABRUPT
    return bool(is_mild or ramp_advantage(series, window.day_numbers)[0] > 0)


def _is_under(change: TrackedChange, around: Surroundings) -> bool:
    """Say whether the change's function calls most of the subject, or most of what it gained."""
    joint = around.joint()
    held = joint.callers.of(change.ids)
    own, under = around.joint_shifts(joint.total[None]), around.joint_shifts(held)
    holds_most = held[:, around.heavy_side] >= joint.total[around.heavy_side] / 2
    return bool((held.any(axis=1) & (holds_most | ((under.gain >= own.gain / 2) & (own.gain > 0)))).any())


def _ends_a_dip(improvement: TrackedChange, around: Surroundings, min_change: float) -> bool:
    """Say whether a fall is merely over. What had gone altogether, or comes back worse, is a regression."""
    step = improvement.step
    if not improvement.recovered or sum(step.after.values()) <= NEGLIGIBLE * sum(step.before.values()):
        return False
    cells = improvement.followed(around.window, around.evidence)
    return not passes_earlier_level(step, cells, improvement.recovered, min_change)


def _explaining_callee(
    changes: Sequence[TrackedChange], around: Surroundings, min_change: float
) -> TrackedChange | None:
    """Return the callee's change that adds most, if the function has no step left without its changed callees."""
    joint, series = around.joint(), around.since_baseline
    by_id = {id: change for change in reversed(changes) for id in change.ids if id != around.step.subject.id}
    ids = np.array(list(by_id), np.int64)
    ids = ids[joint.callers.of(ids).sum(axis=1) < joint.functions.of(ids).sum(axis=1) / 2]
    if not len(ids):
        return None
    parts = around.amounts(ids, True, series) * around.overlaps(ids)[:, None]
    shifts = around.shifts(np.vstack([series.amount, np.maximum(series.amount - parts.sum(axis=0), 0), parts]), series)
    own_gain, gain_left, *gains = shifts.gain
    is_left = gain_left >= max(own_gain / 2, min_change * shifts.before[1]) and shifts.sigmas[1] >= CLEAR_SIGMAS + 1
    return None if is_left or max(gains) < NEGLIGIBLE * own_gain else by_id[int(ids[np.argmax(gains)])]
