"""A watched thread marks where each task begins and ends. That is all the work that the monitor gives it."""

import re
import threading
from collections import deque
from collections.abc import Mapping
from time import perf_counter
from types import CodeType, FrameType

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

    def __init__(self, threshold: float) -> None:
        self.thread = threading.current_thread()
        self.task: Task | None = None
        self.annotations: Mapping[str, str] = {}
        self.long_tasks: deque[tuple[Task, float, Mapping[str, str]]] = deque(maxlen=_MAX_UNCOLLECTED)
        """The tasks that passed the threshold, each with its end and its annotations."""
        self.last_end = perf_counter()
        self.loop_frame: FrameType | None = None
        """The frame that runs a loop whose callbacks cannot all be marked."""
        self._threshold = threshold

    def begin(self, callback: object = None, cut_at: CodeType | None = None) -> None:
        if self.task:
            self.end()
        self.task = (perf_counter(), callback, cut_at)

    def end(self) -> None:
        if task := self.task:
            self.last_end = now = perf_counter()
            if now - task[0] >= self._threshold:
                self.long_tasks.append((task, now, self.annotations))
            self.task = None
            if self.annotations:
                self.annotations = {}
