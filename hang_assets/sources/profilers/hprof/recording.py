"""A recording holds what an HPROF file says about CPU samples, whichever way it is encoded."""

import functools
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.weighing.frames import JAVA_LIB, UNKNOWN, make_annotations, make_frame
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.sleep import is_asleep
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import ONLY_SLEEPS, Frame, Profile

CPU_SAMPLING_FLAG = 2
NO_THREAD = 0
"""This is the thread of every trace when the JDK's agent runs without `thread=y`."""

UNKNOWN_LINE = -1
NATIVE_LINE = -2

_SHARE_ASLEEP = 0.9


class JavaFrame(NamedTuple):
    class_name: str
    method: str
    file: str | None = None
    line: int = UNKNOWN_LINE

    @classmethod
    def named(cls, name: str, file: str | None = None, line: int = UNKNOWN_LINE) -> Self:
        """Return the frame whose `name` is the given one. A name without a class is all method."""
        class_name, _, method = name.rpartition(".")
        return cls(class_name, method if class_name else name, file, line)

    @property
    def name(self) -> str:
        return f"{self.class_name}.{self.method}" if self.class_name else self.method


class Trace(NamedTuple):
    thread: int
    frames: tuple[JavaFrame, ...]
    """The leaf comes first."""


class ThreadStart(NamedTuple):
    thread: int
    object_id: int
    name: str | None
    group: str | None = None
    parent_group: str | None = None


class ThreadEnd(NamedTuple):
    thread: int


@dataclass
class Recording:
    """Filled through its methods, it never holds a trace id twice, a thread that starts or ends twice, or a count
    without a trace. A thread may end without having started, as one of the JDK's does."""

    start_ms: int = 0
    flags: int = CPU_SAMPLING_FLAG
    depth: int = 0
    """The profiler kept at most this many frames of a stack, and 0 means unknown."""
    thread_history: list[ThreadStart | ThreadEnd] = field(default_factory=list)
    latest_events: dict[int, ThreadStart | ThreadEnd] = field(default_factory=dict)
    """A thread is known if it is a key here."""
    traces: dict[int, Trace] = field(default_factory=dict)
    counts: Counter[int] = field(default_factory=Counter)
    """This counts samples by trace id, over all the file's tables."""
    declared_total: int = 0
    """The tables say that they hold this many, before the agent's `cutoff` dropped rows."""

    def add_thread_event(self, event: ThreadStart | ThreadEnd) -> None:
        latest = self.latest_events.get(event.thread)
        if isinstance(event, ThreadStart) and latest is not None:
            raise UnreadableInputError(f"thread {event.thread} starts twice, or after its end")
        if isinstance(latest, ThreadEnd):
            raise UnreadableInputError(f"thread {event.thread} ends twice")
        self.latest_events[event.thread] = event
        self.thread_history.append(event)

    def add_trace(self, trace_id: int, trace: Trace) -> None:
        if trace_id in self.traces:
            raise UnreadableInputError(f"trace {trace_id} is defined twice")
        self.traces[trace_id] = trace

    def add_samples(self, trace_id: int, count: int) -> None:
        if trace_id not in self.traces:
            raise UnreadableInputError(f"the samples name trace {trace_id}, which is not defined")
        if count:
            self.counts[trace_id] += count


def to_profile(recording: Recording, request: Request) -> Profile:
    tally = Tally("hprof", request, ("samples",), "an HPROF file")
    starts = (event for event in recording.thread_history if isinstance(event, ThreadStart))
    thread_names = {start.thread: start.name for start in starts if start.thread != NO_THREAD}
    shared_frame = functools.cache(_to_frame)
    stacks = {trace: tuple(map(shared_frame, reversed(recording.traces[trace].frames))) for trace in recording.counts}
    sleepers = _threads_that_only_sleep(recording, stacks)
    for trace_id, count in recording.counts.items():
        thread = recording.traces[trace_id].thread
        # Where threads are not told apart, each sleeping stack stands for one.
        sleeps = is_asleep(stacks[trace_id]) and (thread == NO_THREAD or thread in sleepers)
        annotations = make_annotations(thread=thread_names.get(thread), **dict([ONLY_SLEEPS] if sleeps else []))
        tally.add(stacks[trace_id], count, count, annotations)
    dropped = recording.declared_total - recording.counts.total()
    losses = [f"the agent's cutoff dropped {dropped:,} of {recording.declared_total:,} samples"] if dropped > 0 else []
    return tally.to_profile(recorded=from_unix_ms(recording.start_ms), losses=losses)


def _threads_that_only_sleep(recording: Recording, stacks: dict[int, tuple[Frame, ...]]) -> set[int]:
    everything: Counter[int] = Counter()
    asleep: Counter[int] = Counter()
    for trace_id, count in recording.counts.items():
        thread = recording.traces[trace_id].thread
        everything[thread] += count
        if is_asleep(stacks[trace_id]):
            asleep[thread] += count
    return {thread for thread, count in asleep.items() if count >= _SHARE_ASLEEP * everything[thread]}


def _to_frame(frame: JavaFrame) -> Frame:
    return make_frame(frame.name, JAVA_LIB, frame.file, frame.line) if frame.name else UNKNOWN
