"""Collect a reader's weighted stacks into a Profile, within the limits that hold for every format."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.weighing.frames import NO_STACK, storable
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.stacks.labels import Labels
from hang_assets.stacks.measures import MEASURES
from hang_assets.stacks.profile import MAX_DEPTH, Annotations, Frame, Profile, Sample
from hang_assets.stacks.units import Unit

MAX_FRAMES = 100_000_000
"""This bounds all stacks of one file. Its size does not, since a tree of n nodes can stand for n squared frames."""


def check_size(deepest_stack: int, frames_in_all: int = 0) -> None:
    if deepest_stack > MAX_DEPTH:
        raise UnreadableInputError(f"a stack is more than {MAX_DEPTH:,} frames deep, or is its own caller")
    if frames_in_all > MAX_FRAMES:
        raise UnreadableInputError(f"the stacks hold more than {MAX_FRAMES:,} frames in all; record for less time")


class Tally:
    """Equal stacks with equal annotations are merged, except for hangs. Stacks that weigh nothing are left out."""

    def __init__(
        self,
        format: str,
        request: Request,
        offered: Sequence[str] | Mapping[str, Unit],
        holder: str,
        why_no_hangs: str = "it does not show how long any one task or wait lasted",
    ) -> None:
        """The file has the `offered` measures, its default first. `holder` names it in the refusal of another.

        A mapping gives each measure's unit, which those that the file names itself need.
        """
        self.measure = request.choose_measure(list(offered), holder, why_no_hangs)
        self._unit = offered[self.measure] if isinstance(offered, Mapping) else MEASURES[self.measure].unit
        self._format = format
        self._offered = tuple(offered)
        self._samples: list[Sample] = []
        self._positions: dict[tuple[tuple[Frame, ...], Annotations], int] = {}
        self._frames = 0
        self._first_of_chunk = 0

    def add(self, stack: tuple[Frame, ...], weight: int, events: int = 1, annotations: Annotations = ()) -> None:
        if weight <= 0:
            return
        sample = Sample(stack or (NO_STACK,), weight, max(events, 1), annotations)
        position = len(self._samples)
        if self.measure != "hangs":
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

    def end_chunk(self) -> int:
        """Keep the samples so far apart from all later ones, and return how many the chunk has."""
        self._positions.clear()
        first, self._first_of_chunk = self._first_of_chunk, len(self._samples)
        return self._first_of_chunk - first

    def to_profile(
        self,
        *,
        recorded: dt.datetime | None = None,
        duration_ms: float | None = None,
        labels: Labels | None = None,
        losses: Iterable[str] = (),
        sampling_interval: int | None = None,
    ) -> Profile:
        return Profile(
            self._format,
            self.measure,
            self._unit,
            self._samples,
            recorded=recorded,
            losses=tuple(sorted(losses)),
            sampling_interval=sampling_interval,
            duration_ms=duration_ms if duration_ms and duration_ms > 0 else None,
            labels={key: storable(value) for key, value in (labels or {}).items() if value},
            measures=self._offered,
        )
