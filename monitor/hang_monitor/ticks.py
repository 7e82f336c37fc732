"""A sampler wakes at intervals. When it wakes late, it must tell a held GIL from a process that was not running."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hang_monitor.alarm import Alarm
from hang_monitor.gil import Nudge

if sys.platform != "win32":
    import resource

MAX_LATENESS = 0.1
"""A busy machine alone can delay a tick by about this many seconds."""

_HANDOVER_SECONDS, _MOST_HANDOVERS = 0.0001, 8

_LEAST_SIGN_OF_LIFE = 1 / 3
"""A process that shows life for this share of a delay ran throughout, if slowly."""


class Tick(NamedTuple):
    """A tick is the time between two wakings, in seconds of `time.perf_counter`."""

    start: float
    end: float
    interval: float
    """It was meant to be this long."""
    paused: float = 0
    """For this long the process was stopped or the machine asleep."""
    gil_was_held: bool = False
    """The tick is late because one call kept the GIL."""
    skipped: float = 0
    """For this long before its start, the tick was put off."""

    def overlap(self, start: float, end: float) -> float:
        return max(0, min(end, self.end) - max(start, self.start))


class Ticker:
    """Iterating, in a new thread, yields a tick for each interval, and a last one after `stop`."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        """It may be changed between ticks."""
        # A call may take the GIL before the sampler's new thread has run at all, so the first tick starts here.
        self._start, self._cpu = time.perf_counter(), time.process_time()
        self._nudge = Nudge()
        self._nudge.postpone(interval)
        self._alarm, self._is_asleep = Alarm(), True
        self.latest_start = 0.0
        """Until this time, `put_off` may move the start of the next tick. It must be set again after each tick."""

    def put_off(self) -> None:
        """Start the coming tick anew, from another thread. One that is already due is left to say why it is late."""
        cpu, now = time.process_time(), time.perf_counter()
        if now < min(self.latest_start, self._start + self.interval) and self._alarm.set(self.interval):
            self._start, self._cpu = now, cpu
            self._nudge.postpone(self.interval)

    def give_way(self) -> None:
        """Let a tick that is due have the GIL, from another thread.

        A busy loop drops the GIL at every poll and takes it straight back. Each time wakes the sampler in vain.
        """
        for _ in range(_MOST_HANDOVERS):
            if self._is_asleep and time.perf_counter() <= self._start + self.interval:
                return
            time.sleep(_HANDOVER_SECONDS)

    def stop(self) -> None:
        self.latest_start = 0
        self._alarm.stop()

    def __iter__(self) -> Iterator[Tick]:
        last_end, waits, queued = self._start, 0, 0.0
        stopped = is_overdue = False
        try:
            while not stopped:
                self._nudge.postpone(self.interval)
                # If a call took the GIL between two ticks, its caller must be sampled now, before it moves on.
                is_overdue = not is_overdue and time.perf_counter() - self._start > self.interval
                self._is_asleep = True
                stopped = self._alarm.sleep(0 if is_overdue else self.interval)
                self._is_asleep = False
                self.latest_start, start, cpu = 0, self._start, self._cpu
                end, cpu_now, waits_now = time.perf_counter(), time.process_time(), _waits()
                tick = explain(start, end, self.interval, cpu_now - cpu, waits_now - waits)
                if tick.paused:
                    tick = tick._replace(paused=max(0, tick.paused - (_queued_seconds() - queued)))
                self._start, self._cpu = end, cpu_now
                yield tick._replace(skipped=max(start - last_end, 0))
                if tick.paused or int(end) != int(last_end):
                    queued = _queued_seconds()
                last_end, waits = end, waits_now
        finally:
            self._is_asleep, self._start = True, math.inf
            self._nudge.close()
            self._alarm.close()


def explain(start: float, end: float, interval: float, cpu_seconds: float, waits: int) -> Tick:
    """Say why a tick took as long as it did.

    A thread that wants the GIL asks again after each switch interval, so its count of waits measures how long one call
    held the GIL, even a call that slept. Far more waits mean that the GIL changed hands. A stopped process has none.
    """
    lateness = end - start - interval
    asking = max(0, waits - 2) * sys.getswitchinterval()
    alive = max(cpu_seconds, asking)
    if lateness > MAX_LATENESS and alive < _LEAST_SIGN_OF_LIFE * lateness:
        return Tick(start, end, interval, paused=lateness - alive)
    was_held = lateness > interval and _LEAST_SIGN_OF_LIFE * lateness <= asking <= 1.2 * lateness
    return Tick(start, end, interval, gil_was_held=was_held)


def _waits() -> int:
    """Return how often this thread has blocked. macOS counts the whole process, and Windows does not say."""
    if sys.platform == "win32":
        return 0
    return resource.getrusage(getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)).ru_nvcsw


def _queued_seconds() -> float:
    """Return how long this thread has waited for a processor, which is no pause. Only Linux says.

    Reading it gives up the GIL, so it is read only after a pause, and once a second.
    """
    with suppress(OSError, ValueError, IndexError):
        return int(Path("/proc/thread-self/schedstat").read_bytes().split()[1]) / 1e9
    return 0
