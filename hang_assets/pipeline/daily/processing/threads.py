"""Cut one thread's sorted runs at the same signatures, so that each piece of the thread can be merged alone.

    run 0    a b b | d e | g        piece 0 is a to c, from every run
    run 1    a c   | d f | g h      piece 1 is d to f, and piece 2 the rest

The cuts are chosen from a sample of the runs, so that the pieces are of about one size.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from hang_assets.pipeline.daily.processing.runs import DayRuns, Run
from hang_assets.spill import SpilledRows, gather
from hang_assets.stacks.columns import Ints, Mask
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import Calls, MergedStacks
from hang_assets.workers import count_shares, map_in_threads

PIECE_BYTES = 32 * 2**20
"""A piece is at most about this large, unless one signature's hangs are. Work on it takes several times as much."""

_FRAME_BYTES, _HANG_BYTES = 4, 64
_SAMPLES_A_PIECE = 64

_Signature = tuple[int, ...]


@dataclass(frozen=True)
class _CutRun:
    """Each list has the run's rows for each piece."""

    stacks: list[SpilledRows]
    frames: list[SpilledRows]
    hangs: list[SpilledRows]


@dataclass(frozen=True)
class CutThread:
    day: DayRuns
    calls: Calls
    """They have only the functions that this thread uses."""
    runs: list[_CutRun]

    def __len__(self) -> int:
        return len(self.runs[0].stacks)

    def piece(self, number: int) -> MergedStacks:
        stacks = gather([run.stacks[number] for run in self.runs])
        return MergedStacks(
            self.calls,
            Ragged.of(stacks["length"], gather([run.frames[number] for run in self.runs])["call"]),
            np.repeat(np.arange(len(stacks["hangs"])), stacks["hangs"]),
            self.day.hang_table(gather([run.hangs[number] for run in self.runs])),
        )


def cut_thread(day: DayRuns, thread: str, workers: int, piece_bytes: int | None = None) -> CutThread:
    runs, used = day.by_thread[thread], np.zeros(len(day.calls.function), np.bool_)
    size = sum(len(run.frames) * _FRAME_BYTES + len(run.hangs) * _HANG_BYTES for run in runs)
    pieces = count_shares(size, piece_bytes or PIECE_BYTES, workers)
    spacing = max(size // (pieces * _SAMPLES_A_PIECE), 1)
    # Runs are alike. Sampled at the same places, they would all give the same few signatures.
    phases = np.arange(len(runs)) * spacing // len(runs)

    def sample(number: int) -> list[_Signature]:
        return _SortedStacks(runs[number], day.calls).sample(phases[number], spacing, used)

    samples = sorted(signature for own in map_in_threads(sample, range(len(runs)), workers) for signature in own)
    # Each cut is at a signature that some run has, and none is at the first, so no piece is empty.
    cuts = sorted({samples[len(samples) * n // pieces] for n in range(1, pieces)} - {samples[0]})
    cut_runs = map_in_threads(lambda run: _SortedStacks(run, day.calls).cut(cuts), runs, workers)
    return CutThread(day, day.calls.only(used), list(cut_runs))


class _SortedStacks:
    """These are one run's stacks, read back."""

    def __init__(self, run: Run, calls: Calls) -> None:
        stacks = run.stacks.read()
        self._run, self._function = run, calls.function
        self._stacks = Ragged.of(stacks["length"], run.frames.read()["call"])
        self._first_hangs: Ints = np.append(0, np.cumsum(stacks["hangs"]))

    def sample(self, phase: int, spacing: int, used_calls: Mask) -> list[_Signature]:
        """Return the signature at every so many bytes, and mark the calls that the run uses."""
        used_calls[self._stacks.values] = True
        starts = self._stacks.offsets * _FRAME_BYTES + self._first_hangs * _HANG_BYTES
        rows = starts.searchsorted(np.arange(phase, starts[-1], spacing), side="right") - 1
        return [self._signature(row) for row in rows.tolist()]

    def cut(self, cuts: list[_Signature]) -> _CutRun:
        rows = range(len(self._stacks))
        bounds = np.array([0, *(bisect_left(rows, cut, key=self._signature) for cut in cuts), len(rows)])
        return _CutRun(
            self._run.stacks.split(bounds),
            self._run.frames.split(self._stacks.offsets[bounds]),
            self._run.hangs.split(self._first_hangs[bounds]),
        )

    def _signature(self, row: int) -> _Signature:
        start, end = self._stacks.offsets[row : row + 2]
        return tuple(self._function[self._stacks.values[start:end]].tolist())
