"""Collects a reader's weighted stacks into a Profile, within the limits that hold for every format."""

import datetime as dt
from collections.abc import Iterable

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.frames import NO_STACK
from hang_assets.sources.profilers.measures import UNIT_BY_MEASURE
from hang_assets.stacks.profile import Annotations, Frame, Profile, Sample

MAX_DEPTH = 10_000
MAX_FRAMES = 100_000_000
"""Over all stacks of one file. A tree of n nodes can stand for n squared frames, so file size does not bound this."""

MAX_TOTAL = 2**56
"""Leaves room to add many profiles in a 64-bit column."""


def check_size(deepest_stack: int, frames_in_all: int = 0) -> None:
    if deepest_stack > MAX_DEPTH:
        raise UnreadableInputError(f"a stack is more than {MAX_DEPTH:,} frames deep, or is its own caller")
    if frames_in_all > MAX_FRAMES:
        raise UnreadableInputError(f"the stacks hold more than {MAX_FRAMES:,} frames in all; record for less time")


class Tally:
    """Equal stacks with equal annotations are merged, except for hangs. Stacks that weigh nothing are left out."""

    def __init__(self, format: str, measure: str) -> None:
        self._format = format
        self._measure = measure
        self._samples: list[Sample] = []
        self._positions: dict[tuple[tuple[Frame, ...], Annotations], int] = {}
        self._frames = 0

    def add(self, stack: tuple[Frame, ...], weight: int, events: int = 1, annotations: Annotations = ()) -> None:
        if weight <= 0:
            return
        sample = Sample(stack or (NO_STACK,), weight, max(events, 1), annotations)
        position = len(self._samples)
        if self._measure != "hangs":
            position = self._positions.setdefault((sample.stack, annotations), position)
        if position == len(self._samples):
            self._frames += len(stack)
            check_size(len(stack), self._frames)
            self._samples.append(sample)
        else:
            earlier = self._samples[position]
            self._samples[position] = Sample(
                earlier.stack, earlier.weight + weight, earlier.events + sample.events, annotations
            )

    def to_profile(
        self, *, recorded: dt.datetime | None = None, losses: Iterable[str] = (), sampling_interval: int | None = None
    ) -> Profile:
        if sum(max(sample.weight, sample.events) for sample in self._samples) > MAX_TOTAL:
            raise UnreadableInputError(f"the weights add up to more than {MAX_TOTAL:.1e}, so the file is damaged")
        unit = UNIT_BY_MEASURE[self._measure]
        return Profile(
            self._format, self._measure, unit, self._samples, recorded, tuple(sorted(losses)), sampling_interval
        )
