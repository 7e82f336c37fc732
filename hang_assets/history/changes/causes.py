"""Which function is behind a hotspot's step, what else moved with it, and whether the time only moved."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np

from hang_assets.history.changes.surroundings import CLEAR_SIGMAS, COVERING, Shifts, Surroundings
from hang_assets.history.rates.series import (
    Series,
    contrast,
)
from hang_assets.stacks.columns import Floats, Mask
from hang_assets.stacks.naming import hotspot_id

BROAD = 0.6
_ALIKE_NAMES = 0.75


@dataclass(frozen=True)
class Cause:
    function: str
    moved: tuple[str, str] | None = None
    along: dict[int, str] = field(default_factory=dict)
    """The other hotspots that changed for it."""
    grew: str | None = None
    """The function's earlier name, if it was renamed and got clearly worse at once."""


def find_cause(around: Surroundings) -> Cause | None:
    """None while it cannot yet be told from a move.

    From the hotspot outwards, each caller's other stacks either changed too, which makes it the better name;
    or changed the other way by as much, which makes this a move; or stood still, which ends the walk.
    """
    names = list(around.callers)
    inclusive = around.amounts(around.evidence.functions, [hotspot_id(name) for name in names])
    best, explained = around.name, around.own.amount[0]
    for name, amounts in zip(names, inclusive, strict=True):
        if around.callers[name] < COVERING:
            continue
        rest = np.maximum(amounts - explained, 0)
        shifts = around.shifts(np.stack([explained, rest, amounts]))
        (gain, rest_gain, net_gain), (_, rest_sigmas, net_sigmas) = shifts.gain, shifts.sigmas
        if gain <= 0:
            break
        if max(shifts.before[1], shifts.after[1]) < 0.1 * gain:
            continue
        growth = shifts.growth
        in_step = around.steps_at_onset(rest)
        goes_along = in_step and growth[1] >= growth[0] / 2 and rest_sigmas >= CLEAR_SIGMAS
        if goes_along and (name == around.name or _is_broad(around, name, growth[0] / 2)):
            best, explained = name, amounts
            continue
        is_offset = rest_gain <= -gain / 2 and (abs(net_gain) <= gain / 4 or abs(net_sigmas) < CLEAR_SIGMAS)
        if in_step and is_offset and around.step.statistic != "log_duration":
            if rest_sigmas <= -CLEAR_SIGMAS and (move := _move(around, name, best, shifts)):
                return move
            if growth[1] <= -0.5 and rest_sigmas > -CLEAR_SIGMAS:
                return None
        if name != around.name:
            break
        explained = amounts
    if best == around.name:
        best = _new_caller(around, names, inclusive) or best
    return _rename(around) or Cause(best, None, around.under(best, same_way=True))


def _is_broad(around: Surroundings, function: str, growth: float) -> bool:
    """Whether most of what it calls grew so. An event loop also grows when a few unrelated things do."""
    _, _, shifts = around.others_under(function, after=around.step.rises)
    weights = shifts.before + shifts.after
    return bool(weights[shifts.growth >= growth].sum() >= BROAD * weights.sum())


def _new_caller(around: Surroundings, names: list[str], inclusive: Floats) -> str | None:
    """A caller that brought the change to a hotspot whose other callers did not change."""
    own, callers = around.shifts(around.own.amount), around.shifts(inclusive)
    before, after = Series(inclusive, np.broadcast_to(around.own.amount, inclusive.shape), around.own.clumping).sides(
        around.onset
    )
    held = np.array(list(around.callers.values())) * np.maximum(own.before, own.after)
    explains = (np.minimum(callers.gain, held) >= COVERING * own.gain) & (callers.gain <= own.gain / COVERING)
    explains &= np.minimum(callers.before, callers.after) <= np.minimum(own.before, own.after) / 2
    explains &= contrast(before, after) >= CLEAR_SIGMAS**2 * around.own.clumping
    return names[int(explains.argmax())] if explains.any() else None


def _move(around: Surroundings, caller: str, function: str, shifts: Shifts) -> Cause | None:
    """`shifts` are of the function, the caller's other stacks, and the caller.

    Under a busy caller, a fix and a regression of one size are two causes, unless one came as the other went.
    """
    if not (others := around.under(caller, same_way=False)):
        return None
    other_id, other = next(iter(others.items()))
    pair = around.shifts(around.amounts(around.evidence.hotspots, [around.step.hotspot, other_id]))
    is_swap = caller in list(around.callers)[1:2] and _come_or_go(pair).all()
    if not (caller in (function, other) or is_swap or shifts.gain[0] >= shifts.before[2] / 2):
        return None
    moved = (other, function) if around.step.rises else (function, other)
    return Cause(function, moved, others | around.under(function, same_way=True))


def _rename(around: Surroundings) -> Cause | None:
    """A hotspot that came or went as this one went or came, of any size: with a like name, or in its place."""
    own = around.shifts(around.own.amount)
    date = around.window.dates[around.onset - 1 if around.step.rises else -1]
    if not _come_or_go(own)[0] or not (sums := around.evidence.hotspots(date)):
        return None
    ids = np.unique(sums.ids)
    amounts = around.amounts(around.evidence.hotspots, ids)
    others = around.shifts(amounts)
    for row in np.flatnonzero(_come_or_go(others) & (others.sigmas <= -CLEAR_SIGMAS)):
        other = around.evidence.name(date, int(ids[row]))
        both = around.shifts(around.own.amount + amounts[row])
        is_heir = _are_alike(around.name, other) or _fills_caller_with(around, int(ids[row]), both)
        if is_heir and around.steps_at_onset(amounts[row]):
            is_worse = both.after[0] > both.before[0] / COVERING and abs(both.sigmas[0]) >= CLEAR_SIGMAS
            if is_worse and not around.step.rises:
                return None  # The new name's own step is the one to raise.
            moved = (other, around.name) if around.step.rises else (around.name, other)
            along = {int(ids[row]): other} | around.under(around.name, same_way=True)
            return Cause(around.name, moved, along, other if is_worse else None)
    return None


def _fills_caller_with(around: Surroundings, other: int, both: Shifts) -> bool:
    """Whether the two have one caller, and are most of what it does."""
    for caller in list(around.callers)[1:2]:
        whole = around.shifts(around.amounts(around.evidence.functions, [hotspot_id(caller)]))
        if both.before[0] >= whole.before[0] / 2 and both.after[0] >= whole.after[0] / 2:
            return other in around.others_under(caller, after=not around.step.rises)[1]
    return False


def _come_or_go(shifts: Shifts) -> Mask:
    return np.asarray(np.minimum(shifts.before, shifts.after) <= 0.1 * np.abs(shifts.gain))


def _are_alike(name: str, other: str) -> bool:
    """A function keeps its own name or its scope when the other is changed."""
    (scope, _, own), (other_scope, _, other_own) = name.rpartition("::"), other.rpartition("::")
    return own == other_own or (scope == other_scope and SequenceMatcher(None, own, other_own).ratio() >= _ALIKE_NAMES)
