"""Weighs a thread's CPU samples: by time, or as hangs."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.v8.nodes import IDLE, build_tree
from hang_assets.sources.profilers.v8.schema import HeapSample, Node
from hang_assets.sources.profilers.weighing.call_tree import CallTree
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Annotations, Frame

TimedSample = tuple[int, int]
"""A node, and the microseconds until the next sample."""


@dataclass(frozen=True)
class Timeline:
    """One thread's samples, in order of time."""

    tree: CallTree
    samples: list[TimedSample]
    annotations: Annotations

    def is_idle(self, node: int) -> bool:
        return self.tree.frames.get(node) == (IDLE,)

    def count_undefined(self) -> int:
        return sum(node not in self.tree.frames for node, _ in self.samples)


def build_timeline(
    nodes: Iterable[Node], sampled: Sequence[int | HeapSample], times: Iterable[float], annotations: Annotations = ()
) -> Timeline:
    """Each sample lasts until the next, and the last lasts nothing. V8 writes some out of order, hence the sort."""
    node_ids = [node for node in sampled if isinstance(node, int)]
    rounded = [round(time) for time in times]
    if len(rounded) != len(node_ids):
        raise UnreadableInputError(f"the CPU profile has {len(node_ids):,} samples but {len(rounded):,} times")
    order = sorted(range(len(rounded)), key=rounded.__getitem__)
    samples = [(node_ids[at], rounded[after] - rounded[at]) for at, after in itertools.pairwise(order + order[-1:])]
    return Timeline(build_tree(nodes), samples, annotations)


def add_time(timeline: Timeline, tally: Tally) -> None:
    durations = _durations_by_node(timeline.samples)
    counts = Counter(node for node, _ in timeline.samples)
    for node, stack in timeline.tree.stacks(durations):
        if not timeline.is_idle(node):
            tally.add(stack, durations[node], counts[node], timeline.annotations)


def add_hit_counts(nodes: Sequence[Node], duration_us: float, tally: Tally) -> None:
    """For a profile recorded without samples: its duration, shared out by each node's hits."""
    hits = {node.id: node.hit_count for node in nodes if node.hit_count}
    all_hits = sum(hits.values())
    if all_hits and duration_us <= 0:
        raise UnreadableInputError("the CPU profile has hit counts, but neither samples nor a duration")
    for node, stack in build_tree(nodes).stacks(hits):
        if stack != (IDLE,):
            tally.add(stack, round(duration_us * hits[node] / all_hits), hits[node])


def add_hangs(timeline: Timeline, threshold_us: float, tally: Tally) -> None:
    """A task is a run of samples between idle ones. A long one is charged whole to the stack that it spent most in."""
    runs = itertools.groupby(timeline.samples, key=lambda sample: timeline.is_idle(sample[0]))
    tasks = (_durations_by_node(samples) for is_idle, samples in runs if not is_idle)
    hangs = [task for task in tasks if task.total() > threshold_us]
    stacks = dict(timeline.tree.stacks({node for hang in hangs for node in hang}))
    for hang in hangs:
        # V8 can have several nodes for one stack.
        by_stack: Counter[tuple[Frame, ...]] = Counter()
        for node, duration in hang.items():
            by_stack[stacks[node]] += duration
        tally.add(max(by_stack, key=by_stack.__getitem__), hang.total(), annotations=timeline.annotations)


def _durations_by_node(samples: Iterable[TimedSample]) -> Counter[int]:
    durations: Counter[int] = Counter()
    for node, duration in samples:
        durations[node] += duration
    return durations
