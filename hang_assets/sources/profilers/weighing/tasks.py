"""Find an event loop's long tasks in samples that do not say where one task ends and the next starts.

A *run* is a stretch of samples in which one call stays on the stack. A change of callback ends it, as does a sample of
the loop itself. But the loop takes microseconds, so few samples catch it, and a long run may be many short tasks:

    tasks     tick tick tick tick tick tick rebuild------------ tick tick tick
    samples   tick---------|tick----------- rebuild------------ tick----------
                           ^ the one sample that caught the loop

`tick` was seen to stop and start again at once, so its runs prove nothing. `rebuild` was not, and is a hang. Inside a
run that proves nothing the same is asked of each callee, since a slow route shares its callback with the quick ones.

Some ways of dispatching, such as Node's `setImmediate`, are so *swift* that the loop may never be caught. A swift call
is also doubted if it is back as soon as another's long run is over, or if it fills a recording that has no rest.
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
_AT_ONCE_SAMPLES = 3
"""A call that is back on the stack within either of these has started again at once."""
_BLIND_INTERVALS = 10
"""If a run's last sample is followed by so long a gap, nothing says that the run lasted through it."""
_SHARE_OF_A_HABIT = 1 / 3
"""With this share of its long runs' time in series, even a call's lone runs are doubted."""
_CHANCE_AMONG_ALL, _CHANCE_IN_SERIES, _CHANCE_OF_EVENNESS = 0.001, 0.1, 0.01
_HELD_UP_LEEWAY = 1.25
"""Other work piles up behind a long task, and goes first."""
_SHARE_OF_REST = 0.1
_MAX_LEVELS = 255
_NO_CALL = -1


def find_hangs(
    timeline: Timeline,
    calls: Sequence[Stack],
    request: Request,
    is_unclear: Mask | None = None,
    is_swift: Mask | None = None,
) -> list[Task]:
    """Return the tasks that the samples establish as hangs, in order.

    `calls` has the part of each stack from the loop's callback down, which is empty between tasks. An unclear sample,
    such as one of the garbage collector, belongs to the callback around it if that is the same on both sides.
    """
    if not len(timeline.stack_of):
        return []
    stack_of = timeline.stack_of if is_unclear is None else _with_unclear_bridged(timeline.stack_of, calls, is_unclear)
    is_taken = np.zeros(len(stack_of), np.bool_)
    hangs = []
    pending = [(0, np.arange(len(stack_of)), timeline.waits_before, np.zeros((2, 0)))]
    while pending:
        level, caller_rows, caller_runs, caller_rivals = pending.pop()
        callees = (
            _Runs.of(timeline, caller_rows[own], caller_runs[own], level, request)
            for own in _by_callee(stack_of[caller_rows], calls, level)
        )
        siblings = [runs for runs in callees if runs.is_long.any()]
        rivals = np.hstack(
            [caller_rivals, *(np.stack([runs.starts, runs.lengths])[:, runs.is_long] for runs in siblings)]
        )
        for runs in siblings:
            is_open = runs.is_long & ~is_taken[runs.firsts]
            swift = is_swift is not None and bool(is_swift[runs.firsts[0]])
            is_hang = is_open & runs.are_single_tasks(
                _series(runs, rivals if swift else rivals[:, :0], timeline), swift
            )
            if swift:
                is_hang &= ~_fills_a_restless_recording(runs, timeline, calls)
            for at in np.flatnonzero(is_hang):
                hangs.append(Task(int(runs.firsts[at]), int(runs.lasts[at]) + 1, float(runs.lengths[at])))
                is_taken[hangs[-1].first : hangs[-1].end] = True
            if (is_open & ~is_hang).any() and level < _MAX_LEVELS:
                pending.append((level + 1, runs.rows, np.searchsorted(runs.firsts, runs.rows, side="right"), rivals))
    return sorted(hangs)


@dataclass(frozen=True)
class _Runs:
    """This holds all the runs of one call. `rows` are its samples, and each other column has a value for each run."""

    rows: Ints
    firsts: Ints
    lasts: Ints
    starts: Floats
    lengths: Floats
    is_long: Mask

    @staticmethod
    def of(timeline: Timeline, rows: Ints, caller_runs: Ints, level: int, request: Request) -> "_Runs":
        # One stray sample does not end a callee's run: samplers now and then miss the top frame.
        is_first = np.append(True, (np.diff(rows) > (2 if level else 1)) | (np.diff(caller_runs) != 0))
        firsts, lasts = rows[is_first], rows[np.roll(is_first, -1)]
        interval, tails = timeline.usual_interval, timeline.weights[lasts]
        if interval and not timeline.is_exact:
            tails = np.where(tails > _BLIND_INTERVALS * interval, interval, tails)
        starts = timeline.starts[firsts]
        lengths = timeline.starts[lasts] + tails - starts
        return _Runs(rows, firsts, lasts, starts, lengths, np.array(list(map(request.is_hang, lengths.tolist()))))

    def are_single_tasks(self, series: Ints, is_swift: bool) -> Mask:
        """If runs are many tasks each, the loop was caught at random moments, so their lengths are exponential.

        A run is one task if it gives no cause for that doubt, or if its length does not fit.
        """
        lengths, is_long = np.maximum(self.lengths, 1), self.is_long
        count, total = np.bincount(series)[series], np.bincount(series, lengths)[series]
        is_alone = count == 1
        has_habit = lengths[is_long & ~is_alone].sum() >= _SHARE_OF_A_HABIT * lengths[is_long].sum()

        stands_out = len(lengths) * (1 - lengths / lengths.sum()) ** (len(lengths) - 1) < _CHANCE_AMONG_ALL
        stands_out &= is_alone | ((1 - lengths / total) ** (count - 1) < _CHANCE_IN_SERIES)

        # Long tasks in a row leave no short run, which chance would.
        shortest = np.minimum.reduceat(lengths, np.flatnonzero(np.diff(series, prepend=-1)))[series]
        is_even = np.maximum(1 - count * shortest / total, 0) ** (count - 1) < _CHANCE_OF_EVENNESS
        is_even &= np.bincount(series, is_long)[series] == count
        if is_swift:  # One task in the middle of a flood leaves two even halves.
            is_even &= count > 2

        single: Mask = (is_alone & ~has_habit) | stands_out | is_even
        return single


def _series(runs: _Runs, rivals: Floats, timeline: Timeline) -> Ints:
    """Number the groups of runs that each started at once after the last, or after a rival's long run between them.

    `rivals` has a row of starts and a row of lengths.
    """
    gaps = np.diff(runs.starts) - runs.lengths[:-1]
    if len(gaps):
        gap_of = np.clip(np.searchsorted(runs.starts, rivals[0]) - 1, 0, len(gaps) - 1)
        is_inside = (rivals[0] >= (runs.starts + runs.lengths)[gap_of]) & (
            rivals.sum(axis=0) <= runs.starts[gap_of + 1]
        )
        held_up = np.zeros(len(gaps))
        np.maximum.at(held_up, gap_of[is_inside], rivals[1, is_inside])
        gaps -= _HELD_UP_LEEWAY * held_up
    is_at_once = gaps <= _AT_ONCE_US
    if timeline.is_exact:
        is_at_once |= gaps <= _AT_ONCE_SAMPLES * (timeline.usual_interval or 0)
    elif timeline.usual_interval:  # A starved sampler leaves long gaps between few samples.
        ends, starts = runs.lasts[:-1], runs.firsts[1:]
        is_at_once |= (starts - ends <= _AT_ONCE_SAMPLES) & (
            timeline.waits_before[starts] == timeline.waits_before[ends]
        )
    return np.append(0, np.cumsum(~is_at_once))


def _fills_a_restless_recording(runs: _Runs, timeline: Timeline, calls: Sequence[Stack]) -> Mask:
    whole = timeline.starts[-1] + timeline.weights[-1] - timeline.starts[0]
    fills: Mask = runs.lengths > whole / 2
    if fills.any() and timeline.weights[timeline.where(map(bool, calls))].sum() > (1 - _SHARE_OF_REST) * whole:
        return fills
    return np.zeros_like(fills)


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
