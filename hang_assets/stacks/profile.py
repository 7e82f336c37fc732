"""A profile holds weighted stacks with their frames spelled out. Readers give one, and exports take one."""

import datetime as dt
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.columns import Ints
from hang_assets.stacks.labels import Labels
from hang_assets.stacks.measures import MEASURES
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.units import Unit

MAX_DEPTH = 10_000
MAX_LINE = 2**31 - 1
MAX_OFFSET = 2**40 - 2
MAX_TOTAL = 2**56
"""This leaves room to add many profiles in a 64-bit column."""

UNKNOWN_PROCESS = 0
"""As `Profile.totals_of_process`, this says that the file cannot tell its process from another."""

Annotations = tuple[tuple[str, str], ...]
"""Annotations are name and value pairs, sorted by name."""

ONLY_SLEEPS = ("activity", "only sleeps")
"""This annotates a thread that a file counts though it does no work. `convert` keeps it, and a dataset does not."""


class Frame(NamedTuple):
    """A frame is a place in a program. Its name and lib alone say which function it is in."""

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
    """A sample is one stack, root first, and what was charged to it."""

    stack: tuple[Frame, ...]
    weight: int
    """It is in microseconds when the unit is ms, and otherwise in the unit itself."""
    events: int = 1
    """The weight stands for this many hangs, samples or allocations."""
    annotations: Annotations = ()
    """These say where it happened: `thread`, `process`, `heap`."""


@dataclass(frozen=True, eq=False)
class SampleTable(Sequence[Sample]):
    """A reader that gives its samples in these columns never pays for a Python object for each frame of each stack."""

    frames: list[Frame]
    """These are distinct, and each is in some stack."""
    stacks: Ragged
    weights: Ints
    events: Ints
    annotations: list[Annotations]

    @staticmethod
    def of(samples: Sequence[Sample]) -> "SampleTable":
        if isinstance(samples, SampleTable):
            return samples
        rows: defaultdict[Frame, int] = defaultdict(itertools.count().__next__)
        stacks = Ragged.from_lists([list(map(rows.__getitem__, sample.stack)) for sample in samples])
        weights = np.array([sample.weight for sample in samples], np.int64)
        events = np.array([sample.events for sample in samples], np.int64)
        return SampleTable(list(rows), stacks, weights, events, [sample.annotations for sample in samples])

    def take(self, rows: Ints) -> "SampleTable":
        stacks = self.stacks.take(rows)
        is_used = np.bincount(stacks.values, minlength=len(self.frames)) > 0
        frames = list(itertools.compress(self.frames, is_used.tolist()))
        annotations = [self.annotations[row] for row in rows.tolist()]
        return SampleTable(
            frames, stacks.map(np.cumsum(is_used) - 1), self.weights[rows], self.events[rows], annotations
        )

    def __len__(self) -> int:
        return len(self.weights)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        return self._spelled[index]

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._spelled)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    @cached_property
    def _spelled(self) -> list[Sample]:
        stacks = (tuple(map(self.frames.__getitem__, rows)) for rows in self.stacks.to_lists())
        return list(map(Sample, stacks, self.weights.tolist(), self.events.tolist(), self.annotations))


class SharedChunk(NamedTuple):
    """Other files may hold this stretch of a recording too, as overlapping dumps of one JVM do."""

    start_ns: int
    start_ticks: int
    """The wall clock and the machine's own counter together tell it from any other process's chunk."""
    duration_ms: float
    samples: int
    """It has this many of the profile's samples, which follow those of the chunk before it."""


@dataclass(frozen=True)
class Profile:
    """A profile is one measure of one recording, with its stacks whole."""

    format: str
    measure: str
    unit: Unit
    samples: Sequence[Sample]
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
    totals_of_process: int | None = None
    """With a value, the weights have been adding up since a process or its recording started. The value says which."""
    chunks: tuple[SharedChunk, ...] = ()
    """If it has any, they hold all its samples between them."""

    @property
    def date(self) -> dt.date | None:
        """Return the day on which it was recorded. What a dump adds to earlier ones is at its end, so that decides."""
        if not self.recorded:
            return None
        starts = [chunk.start_ns for chunk in self.chunks] or [0]
        return (self.recorded + dt.timedelta(microseconds=(max(starts) - min(starts)) // 1000)).date()

    @cached_property
    def table(self) -> SampleTable:
        return SampleTable.of(self.samples)

    def frames(self) -> list[Frame]:
        """Return each distinct frame."""
        return self.table.frames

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
        if self.chunks and sum(chunk.samples for chunk in self.chunks) != len(self.samples):
            yield "its chunks do not hold its samples"
        if isinstance(self.samples, SampleTable):
            weights, events = self.samples.weights.tolist(), self.samples.events.tolist()
        else:
            weights, events = [sample.weight for sample in self.samples], [sample.events for sample in self.samples]
        if set(map(type, weights)) - {int} or min([*weights, *events], default=1) <= 0:
            yield "a weight is not a positive whole number"
        if max(sum(weights), sum(events)) > MAX_TOTAL:
            yield f"the weights add up to more than {MAX_TOTAL:.1e}"
        depths = self.table.stacks.lengths
        if ((depths == 0) | (depths > MAX_DEPTH)).any():
            yield f"a stack is empty, or more than {MAX_DEPTH:,} frames deep"
        texts = [*self.labels, *self.labels.values(), *self.losses]
        for annotations in set(self.table.annotations):
            if [name for name, _ in annotations] != sorted(dict(annotations)):
                yield "a stack's annotations are out of order, or name one thing twice"
            texts += itertools.chain.from_iterable(annotations)
        if frames := self.frames():
            names, libs, files, lines, columns, debug_ids, offsets = zip(*frames, strict=True)
            if not all(names):
                yield "a frame has no name"
            if min(lines + columns + offsets) < 0 or max(lines + columns) > MAX_LINE or max(offsets) > MAX_OFFSET:
                yield "a frame's line, column or address is out of range"
            texts += {*names, *libs, *files, *debug_ids}
        try:
            "".join(texts).encode()
        except UnicodeEncodeError:
            yield "a name is not Unicode text"
