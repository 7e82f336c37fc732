"""A sampler needs the GIL, which one long call can keep. On Linux, these get it back or find who has it."""

import signal
import sys
import threading
import time
from contextlib import suppress
from types import FrameType

_NUDGE_AFTER = 0.03
"""The sampler may be late by this many seconds of the main thread's CPU time."""
_SURVEY_SECONDS = 0.5


class Nudge:
    """A nudge is a timer that signals the main thread when it keeps the sampler waiting.

    Regular expressions and big integers keep the GIL but run signal handlers, and any Python code gives the GIL up. So
    even a match that never ends is sampled. The signal is SIGURG, which does nothing by default and is rarely used.
    Unlike `signal.setitimer`'s, this timer does not outlive an `exec`.
    """

    def __init__(self) -> None:
        self._timer = None
        if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
            return
        # Python may lack ctypes, and the C library these timers.
        with suppress(ImportError, OSError, AttributeError, ValueError):
            import ctypes

            if signal.getsignal(signal.SIGURG) not in (signal.SIG_DFL, _let_others_run):
                return

            class Event(ctypes.Structure):
                _fields_ = (("value", ctypes.c_void_p), ("signal", ctypes.c_int), ("rest", ctypes.c_int * 15))

            self._library, timer = ctypes.PyDLL("librt.so.1"), ctypes.c_void_p()
            self._times = (ctypes.c_long * 4)()
            event = Event(signal=signal.SIGURG)
            if self._library.timer_create(time.CLOCK_THREAD_CPUTIME_ID, ctypes.byref(event), ctypes.byref(timer)) == 0:
                signal.signal(signal.SIGURG, _let_others_run)
                signal.siginterrupt(signal.SIGURG, False)
                self._timer = timer

    def postpone(self, seconds: float) -> None:
        if self._timer is not None:
            self._times[:] = [*divmod(round((seconds + _NUDGE_AFTER) * 1e9), 10**9)] * 2
        if self._timer is not None:  # Another thread may just have closed it.
            self._library.timer_settime(self._timer, 0, self._times, None)

    def close(self) -> None:
        timer, self._timer = self._timer, None
        if timer is not None:
            self._library.timer_delete(timer)


def _let_others_run(number: int, frame: FrameType | None) -> None:
    pass


class CpuSurvey:
    """A survey has the CPU time that each thread had used a moment ago."""

    def __init__(self) -> None:
        self.due = 0.0
        self._seconds: dict[threading.Thread, float] = {}

    def refresh(self, now: float) -> None:
        if now >= self.due:
            self.due, self._seconds = now + _SURVEY_SECONDS, _cpu_seconds()

    def busier_than(self, thread: threading.Thread, at_least: float) -> threading.Thread | None:
        """Return the thread that has since used the most, if that is `at_least` seconds and far more than `thread`."""
        used = {other: seconds - self._seconds.get(other, 0) for other, seconds in _cpu_seconds().items()}
        busiest = max(used, key=used.__getitem__, default=None)
        return busiest if busiest and used[busiest] >= max(at_least, 2 * used.get(thread, 0)) else None


def _cpu_seconds() -> dict[threading.Thread, float]:
    seconds = {}
    if sys.platform == "linux":
        for thread in threading.enumerate():
            # This is the kernel's id for a thread's clock. `pthread_getcpuclockid` can crash on a thread that ended.
            with suppress(OSError, TypeError):
                seconds[thread] = time.clock_gettime(~thread.native_id << 3 | 6)  # type: ignore[operator]
    return seconds
