"""Weigh one thread's samples, in order of time, in the same way for every format that has times."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.columns import Floats, Ints, Mask
from hang_assets.stacks.profile import Annotations, Frame

Stack = tuple[Frame, ...]

_SAMPLES_FOR_AN_INTERVAL = 20


class Task(NamedTuple):
    """An event loop ran one task, of this many microseconds, during the samples from `first` up to `end`."""

    first: int
    end: int
    length: float


@dataclass(frozen=True)
class Timeline:
    stacks: Sequence[Stack]
    stack_of: Ints
    """This is each sample's row in `stacks`."""
    starts: Floats
    weights: Floats
    """Times are in microseconds. A sample that ends before the next one starts leaves a wait between them."""
    annotations: Annotations = ()
    is_exact: bool = False
    """This says whether the file states how long each sample lasted, rather than only when the next was taken."""

    @functools.cached_property
    def usual_interval(self) -> float | None:
        """Return the median time between samples, unless there are too few for any to be usual."""
        gaps = np.diff(self.starts)
        gaps = gaps[gaps > 0]
        return float(np.median(gaps)) if len(gaps) >= _SAMPLES_FOR_AN_INTERVAL else None

    @functools.cached_property
    def waits_before(self) -> Ints:
        """Return, for each sample, how many waits there have been."""
        return np.append(0, np.cumsum(np.diff(self.starts) - self.weights[:-1] > 1))

    def where(self, is_chosen: Iterable[bool]) -> Mask:
        """Turn a truth for each stack into one for each sample."""
        return np.fromiter(is_chosen, np.bool_, len(self.stacks))[self.stack_of]

    def add_weights(self, tally: Tally, counted: Mask) -> None:
        """Add up the counted samples by stack, and round only the sums."""
        rows, row_of, counts = np.unique(self.stack_of[counted], return_inverse=True, return_counts=True)
        sums = np.bincount(row_of, self.weights[counted])
        for row, weight, count in zip(rows.tolist(), sums.tolist(), counts.tolist(), strict=True):
            tally.add(self.stacks[row], round(weight), count, self.annotations)

    def add_hangs(self, tally: Tally, hangs: Iterable[Task]) -> None:
        """Charge each hang whole to the stack in which it spent most time."""
        for first, end, length in hangs:
            rows, row_of = np.unique(self.stack_of[first:end], return_inverse=True)
            # Several rows may be the same calls, seen at different lines.
            by_calls: Counter[tuple[tuple[str, ...], ...]] = Counter()
            examples = {}
            for row, weight in zip(rows.tolist(), np.bincount(row_of, self.weights[first:end]).tolist(), strict=True):
                calls = tuple(frame[:3] for frame in self.stacks[row])
                by_calls[calls] += weight
                examples[calls] = self.stacks[row]
            if by_calls:
                tally.add(examples[max(by_calls, key=by_calls.__getitem__)], round(length), 1, self.annotations)
