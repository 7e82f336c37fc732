"""Decide which days of a platform can be compared. Without its symbols, a hang is charged to another hotspot."""

from collections.abc import Sequence
from typing import NamedTuple

LOST_COVERAGE = 0.1
SETTLING_DAYS = 5
"""Coverage that holds for so many days is the new normal."""


class SymbolLevel(NamedTuple):
    share: float
    """This share of the frames in own libs has a symbol."""
    frames: float
    """A ping has this many frames in own libs."""

    def is_like(self, other: "SymbolLevel") -> bool:
        """Lost symbols turn resolved frames into others. More hangs in code with symbols, or without, only add some."""
        low, high = sorted((self, other))
        lost = high.share * high.frames - low.share * low.frames
        gained = (1 - low.share) * low.frames - (1 - high.share) * high.frames
        gap = high.share - low.share
        return gap <= LOST_COVERAGE or min(lost, gained) < gap * min(low.frames, high.frames) / 3


def normal_level(levels: Sequence[SymbolLevel]) -> SymbolLevel:
    """Return the latest level that has held, or the median of them all while none has."""
    for end in range(len(levels), SETTLING_DAYS - 1, -1):
        run = sorted(levels[end - SETTLING_DAYS : end])
        if run[0].is_like(run[-1]):
            return run[SETTLING_DAYS // 2]
    return sorted(levels)[len(levels) // 2]
