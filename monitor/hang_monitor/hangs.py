"""The samples of one thread's long tasks become hangs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import NamedTuple

from hang_monitor.loops import describe
from hang_monitor.stacks import Stack, is_in_debugger, is_own, longest_held, read_stack
from hang_monitor.tasks import Task, WatchedThread, thread_name
from hang_monitor.ticks import Tick

_YOUNG_SECONDS = 0.002
"""Most tasks end within this long, so their stacks are not worth reading."""
_MAX_STACKS = 1000
"""One task keeps this many distinct stacks. Past that, a new one counts as its nearest kept caller."""


class Hang(NamedTuple):
    seconds: float
    thread: str
    annotations: Mapping[str, str]
    stack: Stack


class Trace:
    """A trace is what has been seen of one task."""

    def __init__(self, task: Task, tick: Tick) -> None:
        self.task = task
        # The tick before this one passed over the task if it was young.
        self.seconds = min(max(tick.start - task[0], 0), _YOUNG_SECONDS)
        """The task has run this long, without the time for which it is not to blame."""
        self.is_debugged = False
        self._seconds_by_stack: dict[Stack, float] = defaultdict(float)

    def extend(self, tick: Tick, end: float, stack: Stack = ()) -> None:
        seconds = max(0, tick.overlap(self.task[0], end) - tick.paused)
        self.seconds += seconds
        self.is_debugged = self.is_debugged or is_in_debugger(stack)
        while len(self._seconds_by_stack) >= _MAX_STACKS and len(stack) > 1 and stack not in self._seconds_by_stack:
            stack = stack[:-1]
        self._seconds_by_stack[stack] += seconds

    def restart(self) -> None:
        self.seconds = 0
        self._seconds_by_stack.clear()

    def stack(self) -> Stack:
        sampled = {stack: seconds for stack, seconds in self._seconds_by_stack.items() if stack}
        return longest_held(sampled) or describe(self.task[1])


class HangFinder:
    """Follow one watched thread, from the watcher's thread."""

    def __init__(self, watched: WatchedThread, threshold: float) -> None:
        self.watched = watched
        self.trace: Trace | None = None
        self._threshold = threshold

    def is_quiet(self, tick: Tick) -> bool:
        """Say whether the marks alone show that there is nothing to follow, as they do at nearly every tick."""
        watched, task = self.watched, self.watched.task
        if self.trace or watched.long_tasks:
            return False
        return tick.end - task[0] < _YOUNG_SECONDS if task else not watched.loop_frame

    def advance(self, tick: Tick, task: Task | None, frame: FrameType | None) -> Iterator[Hang]:
        """Yield the hangs that ended during the tick. `task` is the one that the thread was in, at `frame`."""
        watched = self.watched
        while watched.long_tasks and watched.long_tasks[0][1] <= tick.end:
            ended, end, annotations = watched.long_tasks.popleft()
            trace = self.trace if self.trace and self.trace.task is ended else Trace(ended, tick)
            trace.extend(tick, end)
            yield from self._as_hang(trace, annotations)
            if trace is self.trace:
                self.trace = None
            if task is ended:
                task = None
        if watched.long_tasks and self.trace and self.trace.task is watched.long_tasks[0][0]:
            # It ended a moment after this tick, so the next one reports it.
            self.trace.extend(tick, tick.end)
            return
        task = task or self._unmarked_task(tick, frame)
        if self.trace and self.trace.task is not task:
            if isinstance(self.trace.task[1], FrameType):
                # Nothing marked its end, which came at some point after the last sample.
                self.trace.extend(tick, tick.start + tick.interval / 2)
                yield from self._as_hang(self.trace, {})
            self.trace = None
        if task:
            self.trace = self.trace or Trace(task, tick)
            is_young = tick.end - task[0] < _YOUNG_SECONDS
            stack = () if is_young else read_stack(frame, above=task[2] or watched.loop_frame)
            self.trace.extend(tick, tick.end, stack)

    def ongoing(self) -> Iterator[Hang]:
        if self.trace:
            yield from self._as_hang(self.trace, {**self.watched.annotations, "unfinished": "true"})

    def _as_hang(self, trace: Trace, annotations: Mapping[str, str]) -> Iterator[Hang]:
        if trace.seconds >= self._threshold and not trace.is_debugged:
            yield Hang(trace.seconds, thread_name(self.watched.thread), annotations, trace.stack())

    def _unmarked_task(self, tick: Tick, frame: FrameType | None) -> Task | None:
        """Find a call that uvloop made directly. Each call has a frame of its own, by which it is known again."""
        loop_frame = self.watched.loop_frame
        while frame and frame.f_back is not loop_frame:
            frame = frame.f_back
        if not loop_frame or not frame or is_own(frame.f_code):
            return None
        if self.trace and self.trace.task[1] is frame:
            return self.trace.task
        earliest = tick.start + tick.interval / 2 if tick.gil_was_held else tick.end - tick.interval / 2
        return (max(earliest, self.watched.last_end), frame, None)
