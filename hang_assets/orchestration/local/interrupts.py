"""Handle Ctrl-C and SIGTERM, around Dagster's own handling of them."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


@contextmanager
def interrupts_passed_on() -> Iterator[None]:
    """Raise KeyboardInterrupt after the block if a signal to stop came during it.

    Dagster ends only the one run, and after the last step swallows the signal. The wakeup pipe hears it regardless.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    os.set_blocking(writer, False)
    earlier_pipe, on_sigterm = signal.set_wakeup_fd(writer), signal.getsignal(signal.SIGTERM)
    heard = b""
    try:
        yield
    finally:
        # Dagster leaves it handled like SIGINT, which a background job ignores.
        signal.signal(signal.SIGTERM, on_sigterm)
        signal.set_wakeup_fd(earlier_pipe)
        with suppress(BlockingIOError):
            heard = os.read(reader, 4096)
        os.close(reader)
        os.close(writer)
        if _STOPS.intersection(heard):
            raise KeyboardInterrupt
