"""Sum what else stands in one subject's stacks, on the days just before and after an onset."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hang_assets.history.causes.evidence import DayFunctions, DayStacks
from hang_assets.history.rates.steps import Subject
from hang_assets.history.rates.window import Statistic
from hang_assets.stacks.columns import NONE, Floats, Ints, encode_rows
from hang_assets.stacks.naming import NO_STACK


class Amounts(NamedTuple):
    ids: Ints
    """They are sorted."""
    sides: Floats
    """Each id has a row, with its amount before and after."""

    def of(self, ids: Ints | Sequence[int]) -> Floats:
        rows = self.ids.searchsorted(ids)
        return np.vstack([self.sides, [0, 0]])[np.where(np.append(self.ids, NONE)[rows] == ids, rows, len(self.ids))]

    def heaviest(self, count: int) -> Ints:
        return self.ids[np.argsort(-self.sides.sum(axis=1), kind="stable")[:count]]


@dataclass(frozen=True)
class JointSums:
    """These are sums over the subject's stacks alone. Noise frames are left out, since they explain nothing."""

    total: Floats
    hotspots: Amounts
    functions: Amounts
    callers: Amounts
    """A function counts here where it stands nearer the root than the subject does."""
    distances: Amounts
    """Each caller's amounts are multiplied by how many frames it stands from the subject."""
    days: Sequence[DayFunctions]

    @staticmethod
    def gather(subject: Subject, sides: Sequence[Iterable[DayStacks]], statistic: Statistic) -> "JointSums":
        parts: list[list[tuple[Ints, Floats]]] = [[], [], [], []]
        days: list[DayFunctions] = []
        for side, pieces in enumerate(sides):
            for piece in pieces:
                for part, (ids, amounts) in zip(parts, _piece_sums(subject, piece, statistic), strict=True):
                    part[:] = [_merged([*part, (ids, np.outer(amounts, np.arange(2) == side))])]
                if not days or days[-1] is not piece.functions:
                    days.append(piece.functions)
        hotspots, functions, callers, distances = map(_merged, parts)
        return JointSums(hotspots.sides.sum(axis=0), hotspots, functions, callers, distances, days)

    def name(self, id: int) -> str:
        day, row = self._find(id)
        return str(day.names[row].as_py()) if day else NO_STACK

    def is_noise(self, id: int) -> bool:
        day, row = self._find(id)
        return bool(day and day.is_noise[row])

    def is_dependency(self, id: int) -> bool:
        day, row = self._find(id)
        return bool(day and day.is_dependency[row])

    def _find(self, id: int) -> tuple[DayFunctions | None, int]:
        for day in self.days:
            if len(rows := np.flatnonzero(day.ids == id)):
                return day, int(rows[0])
        return None, NONE


def _piece_sums(subject: Subject, piece: DayStacks, statistic: Statistic) -> list[tuple[Ints, Floats]]:
    rows, functions = np.flatnonzero(piece.of_subject(subject)), piece.functions
    stacks, amounts = piece.signatures.take(rows), piece.amounts[statistic][rows]
    own_position = stacks.last_where((functions.ids == subject.id).take(stacks.values))
    stack_of_frame = stacks.spread(np.arange(len(stacks)))
    # Going backwards, a function's first frame in a stack is its innermost.
    frames = np.flatnonzero(~functions.is_noise.take(stacks.values))[::-1]

    def summed(frames: Ints, factors: Ints | None = None) -> tuple[Ints, Floats]:
        firsts = (
            encode_rows(stack_of_frame[frames], functions.id_rows[stacks.values[frames]])[1] if len(frames) else frames
        )
        weights = amounts[stack_of_frame[frames[firsts]]] * (1 if factors is None else factors[firsts])
        sums = np.bincount(stacks.values[frames[firsts]], weights, len(functions.ids))
        return functions.ids[sums > 0], sums[sums > 0].astype(np.float64)

    steps = own_position[stack_of_frame[frames]] - frames
    outer = frames[steps > 0]
    return [(piece.hotspots[rows], amounts), summed(frames), summed(outer), summed(outer, steps[steps > 0])]


def _merged(parts: Sequence[tuple[Ints, Floats]]) -> Amounts:
    ids, rows = np.unique(np.concatenate([np.empty(0, np.int64), *(ids for ids, _ in parts)]), return_inverse=True)
    sides = np.concatenate([np.empty((0, 2)), *(amounts for _, amounts in parts)])
    return Amounts(ids, np.column_stack([np.bincount(rows, side, len(ids)) for side in sides.T]))
