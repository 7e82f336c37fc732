"""Weigh a thread's CPU samples: by time, or as hangs."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.v8.nodes import COLLECTOR, IDLE, PROGRAM, build_tree
from hang_assets.sources.profilers.v8.schema import Node
from hang_assets.sources.profilers.weighing.call_tree import NodeTree
from hang_assets.sources.profilers.weighing.frames import V8_LIB
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.sources.profilers.weighing.tasks import find_hangs
from hang_assets.sources.profilers.weighing.timeline import Stack, Task, Timeline
from hang_assets.stacks.profile import Annotations, Frame

_RUNTIME_SCRIPTS = ("node:", "internal/")
_SWIFT_DISPATCHERS = ("processImmediate", "processTicksAndRejections")


@dataclass(frozen=True)
class V8Thread:
    """This holds one thread's samples as the file has them. V8 writes some out of order."""

    tree: NodeTree
    nodes: Sequence[int]
    times: Sequence[float]
    annotations: Annotations = ()
    tasks: Sequence[tuple[float, float]] = ()
    """A Chrome trace gives the start and length of each task."""
    wait_intervals: int | None = None
    """Where the profiler takes no samples during a wait, a gap of more intervals than this is one."""

    def __post_init__(self) -> None:
        if len(self.nodes) != len(self.times):
            raise UnreadableInputError(f"the CPU profile has {len(self.nodes):,} samples but {len(self.times):,} times")

    def span(self) -> tuple[float, float]:
        return min(self.times, default=0), max(self.times, default=0)

    def count_undefined(self) -> int:
        return sum(node not in self.tree.frames for node in self.nodes)

    def timeline(self) -> Timeline:
        """Each sample lasts until the next, and the last lasts nothing."""
        rows = {node: row for row, node in enumerate(dict.fromkeys(self.nodes))}
        stacks = [stack for _, stack in self.tree.stacks(rows)]
        times = np.rint(np.array(self.times, np.float64))
        order = np.argsort(times, kind="stable")
        stack_of, starts = np.fromiter(map(rows.__getitem__, self.nodes), np.int64)[order], times[order]
        timeline = Timeline(stacks, stack_of, starts, np.diff(starts, append=starts[-1:]), self.annotations)
        if self.wait_intervals and timeline.usual_interval:
            is_wait = timeline.weights > self.wait_intervals * timeline.usual_interval
            return dataclasses.replace(timeline, weights=np.where(is_wait, timeline.usual_interval, timeline.weights))
        return timeline


def add_thread(thread: V8Thread, request: Request, tally: Tally) -> None:
    timeline = thread.timeline()
    if tally.measure == "time":
        timeline.add_weights(tally, timeline.where(stack != (IDLE,) for stack in timeline.stacks))
    elif thread.tasks:
        timeline.add_hangs(tally, _traced_hangs(timeline, thread.tasks, request))
    else:
        timeline.add_hangs(tally, _inferred_hangs(timeline, request))


def add_hit_counts(nodes: Sequence[Node], duration_us: float, tally: Tally) -> None:
    """Share out the duration of a profile that was recorded without samples, by each node's hits."""
    hits = {node.id: node.hit_count for node in nodes if node.hit_count}
    all_hits = sum(hits.values())
    if all_hits and duration_us <= 0:
        raise UnreadableInputError("the CPU profile has hit counts, but neither samples nor a duration")
    for node, stack in build_tree(nodes).stacks(hits):
        if stack != (IDLE,):
            tally.add(stack, round(duration_us * hits[node] / all_hits), hits[node])


def _traced_hangs(timeline: Timeline, tasks: Sequence[tuple[float, float]], request: Request) -> Iterator[Task]:
    """Chrome traces a task under several names, one inside another. The outermost counts."""
    busy_until = -np.inf
    for start, length in sorted(tasks, key=lambda task: (task[0], -task[1])):
        if request.is_hang(length) and start >= busy_until:
            busy_until = start + length
            first, end = np.searchsorted(timeline.starts, [start, busy_until]).tolist()
            yield Task(first, end, length)


def _inferred_hangs(timeline: Timeline, request: Request) -> list[Task]:
    stacks = timeline.stacks
    depths = [next((depth for depth, frame in enumerate(stack) if _is_callback(frame)), None) for stack in stacks]
    # The runtime's own work, such as compiling a module, has no callback and can hang too.
    calls = [
        () if _is_between_tasks(stack) else stack[-1 if depth is None else depth :]
        for stack, depth in zip(stacks, depths, strict=True)
    ]
    # When V8 misses a callback's frame, the sample looks like one of the function that dispatched it.
    dispatchers = {stack[:depth] for stack, depth in zip(stacks, depths, strict=True) if depth}
    is_collector = timeline.where(stack == (COLLECTOR,) for stack in stacks)
    is_unclear = is_collector | timeline.where(stack in dispatchers for stack in stacks)
    # A lone (program) is a stack that V8 failed to walk, or else the loop. Only a dispatcher that is too swift to be
    # caught in other ways needs that hint.
    is_program = timeline.where(stack == (PROGRAM,) for stack in stacks)
    is_slowly_dispatched = timeline.where(map(_is_slowly_dispatched, stacks))
    is_unclear |= is_program & np.roll(is_slowly_dispatched, 1) & np.roll(is_slowly_dispatched, -1)
    return find_hangs(timeline, calls, request, is_unclear, is_swift=~is_slowly_dispatched & ~is_collector)


def _is_between_tasks(stack: Stack) -> bool:
    """A callback that is caught calling setImmediate is, as a rule, handing over to its next turn."""
    return stack in ((IDLE,), (PROGRAM,)) or any(frame.name.startswith("setImmediate node:") for frame in stack[-5:])


def _is_callback(frame: Frame) -> bool:
    return frame.lib != V8_LIB and not frame.file.startswith(_RUNTIME_SCRIPTS)


def _is_slowly_dispatched(stack: Stack) -> bool:
    return any(
        root.file.startswith(_RUNTIME_SCRIPTS) and not root.name.startswith(_SWIFT_DISPATCHERS) for root in stack[:1]
    )
