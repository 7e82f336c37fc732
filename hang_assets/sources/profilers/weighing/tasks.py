"""Finds an event loop's long tasks in samples that do not say where one task ends and the next starts.

A *run* is a stretch of samples in which one call stays on the stack. A change of callback ends it, as does a sample of
the loop itself. But the loop takes microseconds, so few samples catch it, and a long run may be many short tasks:

    tasks     tick tick tick tick tick tick rebuild------------ tick tick tick
    samples   tick---------|tick----------- rebuild------------ tick----------
                           ^ the one sample that caught the loop

`tick` was seen to stop and start again at once, so its runs prove nothing. `rebuild` was not, and is a hang. Inside a
run that proves nothing the same is asked of each callee, since a slow route shares its callback with the quick ones.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.timeline import Stack, Task, Timeline
from hang_assets.stacks.columns import Floats, Ints, Mask

_AT_ONCE_US = 16_000
_AT_ONCE_INTERVALS = 3
"""A call that is back on the stack within the longer of these two has started again at once."""
_BLIND_INTERVALS = 10
"""If a run's last sample is followed by so long a gap, nothing says that the run lasted through it."""
_SHARE_OF_A_HABIT = 1 / 3
"""With this share of its long runs' time in series, even a call's lone runs are doubted."""
_CHANCE_AMONG_ALL, _CHANCE_IN_SERIES, _CHANCE_OF_EVENNESS = 0.001, 0.1, 0.01
_MAX_LEVELS = 255
_NO_CALL = -1


def find_hangs(timeline: Timeline, calls: Sequence[Stack], is_unclear: Mask, request: Request) -> list[Task]:
    """Return the tasks that the samples establish as hangs, in order.

    `calls` has the part of each stack from the loop's callback down, which is empty between tasks. An unclear sample,
    such as one of the garbage collector, belongs to the callback around it if that is the same on both sides.
    """
    if not len(timeline.stack_of):
        return []
    stack_of = _with_unclear_bridged(timeline.stack_of, calls, is_unclear)
    waited = timeline.starts[1:] - timeline.starts[:-1] - timeline.weights[:-1] > 1
    is_taken = np.zeros(len(stack_of), np.bool_)
    hangs = []
    pending = [(0, np.arange(len(stack_of)), np.append(0, np.cumsum(waited)))]
    while pending:
        level, caller_rows, caller_runs = pending.pop()
        for own in _by_callee(stack_of[caller_rows], calls, level):
            rows = caller_rows[own]
            # One stray sample does not end a callee's run: samplers now and then miss the top frame.
            is_first = np.append(True, (np.diff(rows) > (2 if level else 1)) | (np.diff(caller_runs[own]) != 0))
            runs = _Runs.of(timeline, rows[is_first], rows[np.roll(is_first, -1)])
            is_long = np.array([request.is_hang(length) for length in runs.lengths.tolist()]) & ~is_taken[runs.firsts]
            if not is_long.any():
                continue
            is_hang = is_long & runs.are_single_tasks(is_long)
            for at in np.flatnonzero(is_hang):
                hangs.append(Task(int(runs.firsts[at]), int(runs.lasts[at]) + 1, float(runs.lengths[at])))
                is_taken[hangs[-1].first : hangs[-1].end] = True
            if (is_long & ~is_hang).any() and level < _MAX_LEVELS:
                pending.append((level + 1, rows, np.cumsum(is_first)))
    return sorted(hangs)


@dataclass(frozen=True)
class _Runs:
    """All the runs of one call. A *series* is a group of runs that each started at once after the last."""

    firsts: Ints
    lasts: Ints
    lengths: Floats
    series: Ints

    @staticmethod
    def of(timeline: Timeline, firsts: Ints, lasts: Ints) -> "_Runs":
        interval, tails = timeline.usual_interval, timeline.weights[lasts]
        if interval and not timeline.is_exact:
            tails = np.where(tails > _BLIND_INTERVALS * interval, interval, tails)
        starts, ends = timeline.starts[firsts], timeline.starts[lasts] + tails
        at_once = max(_AT_ONCE_US, _AT_ONCE_INTERVALS * (interval or 0))
        return _Runs(firsts, lasts, ends - starts, np.append(0, np.cumsum(starts[1:] - ends[:-1] > at_once)))

    def are_single_tasks(self, is_long: Mask) -> Mask:
        """If runs are many tasks each, the loop was caught at random moments, so their lengths are exponential.

        A run is one task if it gives no cause for that doubt, or if its length does not fit.
        """
        lengths = np.maximum(self.lengths, 1)
        count, total = np.bincount(self.series)[self.series], np.bincount(self.series, lengths)[self.series]
        is_alone = count == 1
        has_habit = lengths[is_long & ~is_alone].sum() >= _SHARE_OF_A_HABIT * lengths[is_long].sum()

        stands_out = len(lengths) * (1 - lengths / lengths.sum()) ** (len(lengths) - 1) < _CHANCE_AMONG_ALL
        stands_out &= is_alone | ((1 - lengths / total) ** (count - 1) < _CHANCE_IN_SERIES)

        # Long tasks in a row leave no short run, which chance would.
        shortest = np.minimum.reduceat(lengths, np.flatnonzero(np.diff(self.series, prepend=-1)))[self.series]
        is_even = np.maximum(1 - count * shortest / total, 0) ** (count - 1) < _CHANCE_OF_EVENNESS
        is_even &= np.bincount(self.series, is_long)[self.series] == count

        single: Mask = (is_alone & ~has_habit) | stands_out | is_even
        return single


def _with_unclear_bridged(stack_of: Ints, calls: Sequence[Stack], is_unclear: Mask) -> Ints:
    clear, unclear = np.flatnonzero(~is_unclear), np.flatnonzero(is_unclear)
    if not len(clear):
        return stack_of
    after = np.searchsorted(clear, unclear)
    is_inside = (after > 0) & (after < len(clear))
    unclear, after = unclear[is_inside], after[is_inside]
    before_stacks, after_stacks = stack_of[clear[after - 1]], stack_of[clear[after]]
    callback = _callee_numbers(calls, 0)
    is_bridged = (callback[before_stacks] == callback[after_stacks]) & (callback[before_stacks] != _NO_CALL)
    bridged = stack_of.copy()
    bridged[unclear[is_bridged]] = before_stacks[is_bridged]
    return bridged


def _by_callee(stack_of: Ints, calls: Sequence[Stack], level: int) -> Iterator[Ints]:
    """Yield the positions of the samples that share each function at this level."""
    rows, row_of = np.unique(stack_of, return_inverse=True)
    callees = _callee_numbers([calls[row] for row in rows.tolist()], level)[row_of]
    order = np.argsort(callees, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(callees[order])) + 1):
        if callees[positions[0]] != _NO_CALL:
            yield positions


def _callee_numbers(calls: Sequence[Stack], level: int) -> Ints:
    numbers: defaultdict[tuple[str, ...], int] = defaultdict(itertools.count().__next__)
    return np.array([numbers[call[level][:3]] if len(call) > level else _NO_CALL for call in calls], np.int64)
