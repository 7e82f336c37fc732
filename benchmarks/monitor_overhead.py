"""Measure what the monitor costs: to import, to start, and on a loop that runs 20,000 callbacks a second.

Each callback spins for a fixed time by the clock, since the speed of real work differs between processes by more than
the monitor costs. Its cost is the time that it adds between callbacks, and the CPU time of its own threads.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import uvloop

import hang_monitor

CALLBACKS_PER_SECOND = 20_000
SPIN_SECONDS = 45e-6
TASKS = 10
LOOPS: dict[str, Callable[[], asyncio.AbstractEventLoop]] = {
    "asyncio": asyncio.SelectorEventLoop,
    "uvloop": uvloop.new_event_loop,
}
_STARTING = """
import sys, time
before = time.perf_counter()
import hang_monitor
imported = time.perf_counter()
import asyncio
has_asyncio = time.perf_counter()
hang_monitor.start(sys.argv[1])
print([imported - before, time.perf_counter() - has_asyncio])
"""


def run_loop(loop: str, callbacks: int) -> list[float]:
    """Return the time between the callbacks, and the CPU time of all other threads."""
    spun = 0.0

    async def task() -> None:
        nonlocal spun
        for _ in range(callbacks // TASKS):
            start = time.perf_counter()
            while (now := time.perf_counter()) < start + SPIN_SECONDS:
                pass
            spun += now - start
            await asyncio.sleep(0)

    async def tasks() -> None:
        await asyncio.gather(*(task() for _ in range(TASKS)))

    with asyncio.Runner(loop_factory=LOOPS[loop]) as runner:
        wall, others = time.perf_counter(), time.process_time() - time.thread_time()
        runner.run(tasks())
        return [time.perf_counter() - wall - spun, time.process_time() - time.thread_time() - others]


def measured(*arguments: object) -> list[float]:
    figures: list[float] = json.loads(subprocess.check_output([sys.executable, *map(str, arguments)]))
    return figures


def medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="the length of one run")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--child", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    callbacks = round(given.seconds * CALLBACKS_PER_SECOND)
    if given.child:
        loop, *folder = given.child
        if folder:
            hang_monitor.start(folder[0])
        print(run_loop(loop, callbacks))
        return
    with tempfile.TemporaryDirectory() as reports:
        importing, starting = medians([measured("-c", _STARTING, reports) for _ in range(given.runs)])
        print(f"import {1000 * importing:.1f} ms; start, with asyncio already imported, {1000 * starting:.1f} ms")
        for loop in LOOPS:
            child = (__file__, "--seconds", given.seconds, "--child", loop)
            pairs = [measured(*child) + measured(*child, reports) for _ in range(given.runs)]
            between, _, watched_between, threads = (seconds / given.seconds for seconds in medians(pairs))
            print(
                f"{loop}: the monitor adds {watched_between - between:.2%} between callbacks, "
                f"and its threads use {threads:.2%} of a core"
            )


if __name__ == "__main__":
    main()
