"""These hooks mark each callback of asyncio's and uvloop's event loops as a task, in whichever thread they run."""

import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import CodeType, FrameType
from typing import Any

from hang_monitor.stacks import Frame, Stack, locate
from hang_monitor.tasks import WatchedThread, WatchedThreads


def hook_loops(threads: WatchedThreads) -> None:
    """Install the hooks, which stay for the life of the process."""
    from asyncio import Handle

    Handle._run = threads.marking(Handle._run)  # type: ignore[method-assign,assignment]
    with suppress(ImportError):
        _hook_uvloop(threads)


def adopt_running_loop(watched: WatchedThread) -> None:
    """Mark the rest of the callback that started the monitor, since it began before the hooks were there."""
    import asyncio

    with suppress(RuntimeError):
        loop = asyncio.get_running_loop()
        if not isinstance(loop, asyncio.BaseEventLoop) and (task := asyncio.current_task()):
            frame = getattr(task.get_coro(), "cr_frame", None)
            watched.loop_frame = frame and frame.f_back
        watched.begin()
        loop.call_soon(watched.end)


def is_running_a_loop(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name != "run_forever":
        frame = frame.f_back
    return frame is not None


def describe(callback: Any) -> Stack:
    """Return a frame for a callback that no sample found on the stack, such as one that is written in C."""
    callback = getattr(callback, "_callback", callback)
    while isinstance(callback, partial):
        callback = callback.func
    owner = getattr(callback, "__self__", None)
    coroutine = getattr(owner, "get_coro", lambda: None)()
    code = getattr(coroutine, "cr_code", None) or getattr(callback, "__code__", None)
    if isinstance(code, CodeType):
        modules = (module for module in list(sys.modules.values()) if _file_of(module) == code.co_filename)
        return (locate(code, getattr(next(modules, None), "__dict__", {}), code.co_firstlineno),)
    return (Frame(str(getattr(callback, "__qualname__", "(unknown)"))),)


def _file_of(module: object) -> object:
    # Ordinary attribute access would make a lazy module load itself.
    with suppress(AttributeError):
        return object.__getattribute__(module, "__dict__").get("__file__")
    return None


def _hook_uvloop(threads: WatchedThreads) -> None:
    """Mark what is scheduled, which includes every step of a coroutine. The watcher finds protocols' callbacks."""
    from uvloop import Loop

    loop_class: Any = Loop
    run_forever, call_later = loop_class.run_forever, loop_class.call_later
    run = threads.marking(operator.call)

    def marking(schedule: Callable[..., object]) -> Callable[..., object]:
        def call_soon(loop: Loop, callback: Any, *arguments: object, context: object = None) -> object:
            return schedule(loop, run, partial(callback, *arguments) if arguments else callback, context=context)

        return call_soon

    def call_later_marked(loop: Loop, delay: float, callback: Any, *rest: object, context: object = None) -> object:
        return call_later(loop, delay, run, partial(callback, *rest) if rest else callback, context=context)

    def run_forever_watched(loop: Loop) -> None:
        watched = threads.current()
        watched.loop_frame = sys._getframe()
        try:
            run_forever(loop)
        finally:
            watched.loop_frame = None

    loop_class.call_soon = marking(loop_class.call_soon)
    loop_class.call_soon_threadsafe = marking(loop_class.call_soon_threadsafe)
    loop_class.call_later = call_later_marked
    loop_class.run_forever = run_forever_watched
