"""A process has one monitor. These functions start it, stop it and mark tasks for it, and none of them raises."""

import atexit
import gc
import math
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import NamedTuple

from hang_monitor.loops import adopt_running_loop, hook_loops
from hang_monitor.reports import Report, random_id
from hang_monitor.sending import Deliver, Sender, destination, warn
from hang_monitor.stacks import show_garbage_collection
from hang_monitor.tasks import WatchedThread, WatchedThreads
from hang_monitor.watcher import Watcher

THRESHOLD_MS = 128
LEAST_THRESHOLD_MS = 10
FLUSH_SECONDS = 2

_PLATFORMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}


class Options(NamedTuple):
    deliver: Deliver
    labels: dict[str, str]
    client: str | None
    threshold: float

    @staticmethod
    def checked(to: str, labels: Mapping[str, object], client: str | None, threshold_ms: float) -> "Options":
        if not LEAST_THRESHOLD_MS <= threshold_ms < math.inf:
            raise ValueError(f"the threshold is in milliseconds, and at least {LEAST_THRESHOLD_MS}")
        platform = {"platform": _PLATFORMS.get(sys.platform, sys.platform)}
        return Options(destination(to), platform | _as_text(labels), client and str(client), threshold_ms / 1000)


_options: Options | None = None
_watcher: Watcher | None = None
_lock = threading.RLock()


def start(
    to: str | os.PathLike[str],
    *,
    labels: Mapping[str, object] | None = None,
    client: str | None = None,
    threshold_ms: float = THRESHOLD_MS,
) -> None:
    """Watch every asyncio or uvloop loop of this process, and every thread that marks its tasks.

    `to` is a folder, or a collector's `http://HOST:PORT/upload/DATASET`. A monitor that was running is replaced. If
    the monitor cannot start, it logs why, and the program goes on unwatched.
    """
    global _options
    try:
        options = Options.checked(os.fspath(to), labels or {}, client, threshold_ms)
        stop()
        with _lock:
            _install()
            _options = options
            _threads.forget()
        adopt_running_loop(_threads.current())
    except Exception as error:  # noqa: BLE001
        warn(f"not started: {error}")


def stop() -> None:
    """Stop watching, and deliver what is left. This happens by itself at exit."""
    global _options, _watcher
    with _lock:
        watcher, _options, _watcher = _watcher, None, None
        _threads.forget()
    if watcher:
        watcher.stop(FLUSH_SECONDS)


@contextmanager
def task(**annotations: object) -> Iterator[None]:
    """Mark a block, or as a decorator a function, that should not take long. Inside another task, only annotate it."""
    watched = _threads.current()
    is_outermost = not watched.task
    if is_outermost:
        watched.begin()
    with suppress(Exception):
        watched.annotations = {**watched.annotations, **_as_text(annotations)}
    try:
        yield
    finally:
        if is_outermost:
            watched.end()


def heartbeat() -> None:
    """Say that this thread is responsive. It hangs if the next `heartbeat` or `idle` is long in coming."""
    _threads.current().begin()


def idle() -> None:
    """Say that this thread is about to wait for work, or has no more, so that no heartbeat is expected."""
    _threads.current().end()


def _enrol() -> WatchedThread:
    """The watcher starts with the first watched thread, so a forked child that has no loop gets no threads."""
    global _watcher
    with _lock:
        try:
            _watcher = _watcher or (_options and _start_watcher(_options))
        except RuntimeError as error:
            warn(f"not started: {error}")
        return _watcher.watch() if _watcher else WatchedThread(math.inf)


_threads = WatchedThreads(_enrol)


def _start_watcher(options: Options) -> Watcher:
    # The children of multiprocessing leave without running atexit's handlers.
    if multiprocessing := sys.modules.get("multiprocessing.util"):
        multiprocessing.Finalize(None, stop, exitpriority=0)
    new_report = partial(Report, options.client or random_id(), options.labels)
    return Watcher(options.threshold, new_report, Sender(options.deliver))


@cache
def _install() -> None:
    hook_loops(_threads)
    gc.callbacks.append(show_garbage_collection)
    atexit.register(stop)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_parent)


def _forget_parent() -> None:
    """A child has none of its parent's threads, and must not send its parent's reports again."""
    global _watcher, _lock
    _watcher, _lock = None, threading.RLock()
    _threads.forget()


def _as_text(pairs: Mapping[str, object]) -> dict[str, str]:
    return {str(key): str(value) for key, value in pairs.items() if value is not None}
