"""Work spread over cores. Results keep the order of their inputs, and only a few wait in memory at once."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from hang_assets.errors import HangAssetsError

Item = TypeVar("Item")
Result = TypeVar("Result")

_FINEST_CUT = 8

Progress = Callable[[str, float, float], None]
"""It is told what is being done, how much of it is done, and how much there is."""

Meanwhile = Callable[[], object] | None
"""This starts later work in a process that would otherwise only wait. It may not be run, and may fail unheard."""


def no_progress(task: str, done: float, total: float) -> None:
    """Show nothing."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count_shares(size: int, largest: int, workers: int) -> int:
    """Say into how many equal shares of at most `largest` to cut some work, so that each worker gets as many."""
    count = max(-(-size // largest), 1)
    # A share costs something however small it is.
    return max(min(count + -count % workers, size * _FINEST_CUT // largest), count)


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Use this for work in numpy, Arrow or the network, which release the interpreter's lock."""
    if workers == 1 or (isinstance(items, Sized) and len(items) < 2):
        yield from map(work, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        yield from _in_order(pool, work, items, ahead=2 * workers)


def map_overlapping(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Use this for work that spreads over the cores itself. Two at a time fill each other's serial stretches."""
    return map_in_threads(work, items, min(workers, 2))


@contextmanager
def alongside(work: Callable[[], Result], workers: int) -> Iterator[Future[Result]]:
    """Do some work on a thread of its own while the block runs, or before the block if there is one worker."""
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(work)
        if workers == 1:
            done.result()
        yield done
        done.result()


def map_in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, meanwhile: Meanwhile = None
) -> Iterator[Result]:
    """Use this for work in Python. The processes end with this one, however it ends."""
    rest = iter(items)
    first = list(islice(rest, workers))
    # A daemonic process, such as a Celery worker's, may have no children.
    if len(first) < 2 or multiprocessing.current_process().daemon:
        yield from map(work, chain(first, rest))
        return
    # A fork saves every worker its imports, but would copy the locks that other threads hold.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    others = set(multiprocessing.active_children())
    with ThreadPoolExecutor(1) as aside, ProcessPoolExecutor(len(first), context, initializer=_follow_parent) as pool:
        try:
            if meanwhile:
                pool.submit(int)  # The first job forks the workers, which must come before any thread.
                aside.submit(meanwhile)
            yield from _in_order(pool, work, chain(first, rest), ahead=2 * workers)
        except BrokenProcessPool:
            raise HangAssetsError("A worker process was killed, perhaps for memory. Try fewer --workers.") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def _in_order(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if isinstance(pool, ThreadPoolExecutor):
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """An orphan would go on writing, and would keep the locks that it inherited."""

    def exit_after_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()
