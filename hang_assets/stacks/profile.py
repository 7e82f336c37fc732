"""Weighted stacks with their frames spelled out: what profiler readers give and what exports take."""

import datetime as dt
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.labels import Labels
from hang_assets.stacks.measures import MEASURES
from hang_assets.stacks.units import Unit

MAX_DEPTH = 10_000
MAX_LINE = 2**31 - 1
MAX_OFFSET = 2**40 - 2
MAX_TOTAL = 2**56
"""This leaves room to add many profiles in a 64-bit column."""

Annotations = tuple[tuple[str, str], ...]
"""Annotations are name and value pairs, sorted by name."""


class Frame(NamedTuple):
    """A place in a program. Its name and lib alone say which function it is in."""

    name: str
    lib: str = ""
    """Scripts and labels have none."""
    file: str = ""
    line: int = 0
    column: int = 0
    """Lines and columns count from 1, and 0 means unknown."""
    debug_id: str = ""
    """With a Breakpad id, the frame is an `offset` into `lib` for `symbols` to resolve, and `name` only spells that."""
    offset: int = 0


class Sample(NamedTuple):
    """One stack, root first, and what was charged to it."""

    stack: tuple[Frame, ...]
    weight: int
    """It is in microseconds when the unit is ms, and otherwise in the unit itself."""
    events: int = 1
    """The weight stands for this many hangs, samples or allocations."""
    annotations: Annotations = ()
    """These say where it happened: `thread`, `process`, `heap`."""


@dataclass(frozen=True)
class Profile:
    """One measure of one recording, with its stacks whole."""

    format: str
    measure: str
    unit: Unit
    samples: list[Sample]
    recorded: dt.datetime | None = None
    """The file says that it was recorded at this moment, in UTC."""
    losses: tuple[str, ...] = ()
    """Each is a short phrase for something that the profiler says it lost."""
    sampling_interval: int | None = None
    """A sampling heap profiler took one sample for this many bytes, on average, so the weights are estimates."""
    duration_ms: float | None = None
    """The profiler watched the program for this long."""
    labels: Labels = field(default_factory=dict)
    """The file says these things of the whole recording."""
    measures: tuple[str, ...] = ()
    """The file can be read for any of these. The first is its default."""

    def frames(self) -> list[Frame]:
        """Return each distinct frame, in order of first use."""
        return list(dict.fromkeys(itertools.chain.from_iterable(sample.stack for sample in self.samples)))

    def check(self) -> None:
        """Raise UnreadableInputError unless all that later steps rely on holds. This runs after every reader."""
        if fault := next(self._faults(), None):
            raise UnreadableInputError(f"the profile is damaged: {fault}")

    def _faults(self) -> Iterator[str]:
        usual = MEASURES.get(self.measure)
        if self.measure not in self.measures or (usual and usual.unit != self.unit):
            yield f"it does not hold {self.measure} in {self.unit}"
        if self.recorded and self.recorded.utcoffset() != dt.timedelta():
            yield "its date is not in UTC"
        if self.duration_ms is not None and not 0 < self.duration_ms < math.inf:
            yield "its duration is not a positive number"
        if not all(0 < len(sample.stack) <= MAX_DEPTH for sample in self.samples):
            yield f"a stack is empty, or more than {MAX_DEPTH:,} frames deep"
        if not all(type(weight) is int and weight > 0 and events > 0 for _, weight, events, _ in self.samples):
            yield "a weight is not a positive whole number"
        if sum(max(sample.weight, sample.events) for sample in self.samples) > MAX_TOTAL:
            yield f"the weights add up to more than {MAX_TOTAL:.1e}"
        texts = [*self.labels, *self.labels.values(), *self.losses]
        for annotations in {sample.annotations for sample in self.samples}:
            if [name for name, _ in annotations] != sorted(dict(annotations)):
                yield "a stack's annotations are out of order, or name one thing twice"
            texts += itertools.chain.from_iterable(annotations)
        for frame in self.frames():
            if not frame.name:
                yield "a frame has no name"
            if not (0 <= frame.line <= MAX_LINE and 0 <= frame.column <= MAX_LINE and 0 <= frame.offset <= MAX_OFFSET):
                yield "a frame's line, column or address is out of range"
            texts += frame.name, frame.lib, frame.file, frame.debug_id
        try:
            "".join(texts).encode()
        except UnicodeEncodeError:
            yield "a name is not Unicode text"
