"""A thread's stack is read as code locations alone. No value, argument or folder above a package is ever taken."""

import gc
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePath
from types import CodeType, FrameType
from typing import NamedTuple

MAX_DEPTH = 256
"""A deeper stack keeps its innermost frames."""

_OWN_FOLDER = str(PurePath(__file__).parent) + os.sep


class Frame(NamedTuple):
    function: str
    file: str | None = None
    line: int | None = None


Stack = tuple[Frame, ...]
"""The outermost frame comes first."""

GARBAGE_COLLECTION = Frame("(garbage collection)")


def show_garbage_collection(phase: str, info: Mapping[str, int]) -> None:
    """As one of `gc.callbacks`, be the frame in which a sampler that waited out a collection finds the thread."""


def innermost_frames() -> dict[int, FrameType]:
    """Return the frame that each thread is in, by the thread's id."""
    if sys.version_info >= (3, 12) or not gc.isenabled():
        return sys._current_frames()
    # Python 3.11 can deadlock if a collection starts inside this call.
    gc.disable()
    try:
        return sys._current_frames()
    finally:
        gc.enable()


def read_stack(frame: FrameType | None, depth: int = MAX_DEPTH, above: FrameType | CodeType | None = None) -> Stack:
    """Return the calls that led to `frame`, from just above the frame or code `above`, without the monitor's own."""
    frames: list[Frame] = []
    while frame and frame is not above and frame.f_code is not above and len(frames) < depth:
        code = frame.f_code
        if code is show_garbage_collection.__code__:
            frames.append(GARBAGE_COLLECTION)
        elif is_own(code):
            if code.co_name == "stop":
                frames.clear()  # The thread is only waiting for the monitor.
        else:
            frames.append(locate(code, frame.f_globals, frame.f_lineno))
        frame = frame.f_back
    return tuple(reversed(frames))


def is_own(code: CodeType) -> bool:
    """Tell whether the code is the monitor's, or what `python -m` runs it with."""
    return code.co_filename.startswith((_OWN_FOLDER, "<frozen runpy>"))


def locate(code: CodeType, module_globals: Mapping[str, object], line: int | None) -> Frame:
    spec = module_globals.get("__spec__")
    return Frame(code.co_qualname, _relative_path(code.co_filename, str(getattr(spec, "parent", ""))), line)


@lru_cache(maxsize=4096)
def _relative_path(filename: str, package: str) -> str:
    """Return the path from the top package down, or else the file's name alone."""
    *folders, name = PurePath(filename).parts or ("",)
    packages = package.split(".")
    return "/".join([*packages, name]) if folders[-len(packages) :] == packages else name


def is_in_debugger(stack: Stack) -> bool:
    """Tell whether pdb, or the debugger of VS Code or PyCharm, is waiting for its user."""
    return any(
        (file == "pdb.py" and function == "Pdb.interaction") or function == "PyDB.do_wait_suspend"
        for function, file, _ in stack
    )


def longest_held(seconds_by_stack: Mapping[Stack, float]) -> Stack:
    """Follow the callee that took most time, for as long as it took more than its caller's own code.

    handle ─┬─ parse 300 ms ─┬─ tokens 160 ms     This gives handle > parse > tokens,
            │                └─ tree   140 ms     though save is the commonest single stack.
            └─ save  200 ms
    """
    path: list[Frame] = []
    stacks = list(seconds_by_stack)
    while stacks:
        own, callees = 0.0, defaultdict(list)
        for stack in stacks:
            if len(stack) == len(path):
                own += seconds_by_stack[stack]
            else:
                callees[stack[len(path)][:2]].append(stack)
        stacks = max(callees.values(), key=lambda group: sum(map(seconds_by_stack.__getitem__, group)), default=[])
        lines: Counter[Frame] = Counter()
        for stack in stacks:
            lines[stack[len(path)]] += round(seconds_by_stack[stack] * 1e6)
        if not stacks or lines.total() < own * 1e6:
            break
        path.append(lines.most_common(1)[0][0])
    return tuple(path)
