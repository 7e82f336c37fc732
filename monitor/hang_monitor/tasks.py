"""A watched thread marks where each task begins and ends. Now and then, a loop also says that all is well."""

import math
import re
import threading
from collections import deque
from collections.abc import Callable, Mapping
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

Task = tuple[float, object, CodeType | None]
"""A task is when it began, the callback that it runs, and the code at which its stacks are cut. It is a plain tuple
because a loop makes one for each callback."""

_MAX_UNCOLLECTED = 1000


def thread_name(thread: threading.Thread) -> str:
    """Return a name that the threads of a pool share, and that stays the same from one run to the next."""
    if thread is threading.main_thread():
        return "main"
    return re.sub(r"\AThread-\d+ \((.+)\)\Z|[-_ ]?\d+", r"\1", thread.name) or "thread"


class WatchedThread:
    """Only the thread itself calls `begin` and `end`. The watcher reads what they leave, and takes no lock."""

    def __init__(self, threshold: float, on_progress: Callable[[], float] = lambda: math.inf) -> None:
        self.thread = threading.current_thread()
        self.task: Task | None = None
        self.annotations: Mapping[str, str] = {}
        self.long_tasks: deque[tuple[Task, float, Mapping[str, str]]] = deque(maxlen=_MAX_UNCOLLECTED)
        """These tasks passed the threshold. Each comes with its end and its annotations."""
        self.last_end = perf_counter()
        self.loop_frame: FrameType | None = None
        """This frame runs a loop whose callbacks cannot all be marked."""
        self.threshold = threshold
        self.on_progress = on_progress
        """A loop calls this between two callbacks. It returns when to call it next, which is kept in `progress_due`."""
        self.progress_due = 0.0

    def begin(self, callback: object = None, cut_at: CodeType | None = None) -> None:
        if self.task:
            self.end()
        self.task = (perf_counter(), callback, cut_at)

    def end(self) -> None:
        if task := self.task:
            self.last_end = now = perf_counter()
            if now - task[0] >= self.threshold:
                self.long_tasks.append((task, now, self.annotations))
            self.task = None
            if self.annotations:
                self.annotations = {}


class WatchedThreads:
    """Each thread is watched from its first mark on. `enrol` is called in that thread."""

    def __init__(self, enrol: Callable[[], WatchedThread]) -> None:
        self._enrol = enrol
        self.forget()

    def forget(self) -> None:
        self._local = threading.local()  # A subclass, which could have a default, is slower to read.

    def current(self) -> WatchedThread:
        watched = self._local.watched = getattr(self._local, "watched", None) or self._enrol()
        return watched

    def marking(self, call: Callable[[Any], object]) -> Callable[[object], None]:
        """Return a function that does `call(callback)` as a task.

        It runs for every callback of a loop, so it spells out what `current`, `begin` and `end` do for a short one.
        """

        def run(callback: object) -> None:
            try:
                watched = self._local.watched
            except AttributeError:
                watched = self.current()
            if watched.task:
                watched.end()
            start = perf_counter()
            if start > watched.progress_due:
                watched.progress_due = watched.on_progress()
            watched.task = (start, callback, cut_at)
            try:
                call(callback)
            finally:
                watched.last_end = end = perf_counter()
                if end - start < watched.threshold and not watched.annotations:
                    watched.task = None
                else:
                    watched.end()

        cut_at = getattr(call, "__code__", run.__code__)
        return run
