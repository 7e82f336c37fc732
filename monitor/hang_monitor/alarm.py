"""A sampler sleeps on an alarm. On Linux another thread can put the alarm off, without waking the sampler."""

import os
import select
import sys
import threading
import time
from contextlib import suppress


class Alarm:
    def __init__(self) -> None:
        self._stopped = threading.Lock()
        self._stopped.acquire()
        self._timer: int | None = None
        if sys.platform == "linux":
            # Python may lack ctypes, and the C library these timers.
            with suppress(ImportError, OSError, AttributeError):
                import ctypes

                library = ctypes.PyDLL(None)
                self._set_time, self._times = library.timerfd_settime, (ctypes.c_long * 4)()
                if (timer := library.timerfd_create(time.CLOCK_MONOTONIC, os.O_CLOEXEC)) >= 0:
                    self._timer = timer

    def sleep(self, seconds: float) -> bool:
        """Sleep for this long, or until the time that `set` then gives. Return whether the alarm was stopped."""
        if not self.set(seconds):
            return self._stopped.acquire(timeout=seconds)
        if self._stopped.locked() and (timer := self._timer) is not None:
            waiting = select.poll()
            waiting.register(timer, select.POLLIN)
            waiting.poll()
        return not self._stopped.locked()

    def set(self, seconds: float) -> bool:
        """Have the alarm ring after this long. Return False where there is no timer that can be set."""
        if self._timer is None:
            return False
        # A time of 0 would switch the timer off.
        self._times[2:] = list(divmod(max(round(seconds * 1e9), 1), 10**9))
        if self._timer is not None and self._set_time(self._timer, 0, self._times, None) != 0:
            self._timer = None  # The program has closed it, and the number may now be that of one of its files.
        return self._timer is not None

    def stop(self) -> None:
        if self._stopped.locked():
            self._stopped.release()
            self.set(0)

    def close(self) -> None:
        if self.set(0):
            timer, self._timer = self._timer, None
            if timer is not None:
                os.close(timer)
