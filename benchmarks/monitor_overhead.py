"""Measure what the monitor costs: to import, to start, and on a loop that runs 20,000 callbacks a second.

Each callback works for 50 microseconds, so the loop has no idle time in which a cost could hide. Runs with and without
the monitor alternate, each in a new process. A machine drifts, so each is compared with its neighbour.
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
from itertools import repeat

import uvloop

import hang_monitor

CALLBACKS_PER_SECOND = 20_000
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


def run_loop(loop: str, callbacks: int, work: int) -> list[float]:
    """Return the wall time, and the CPU time of all threads."""

    async def task() -> None:
        for _ in range(callbacks // TASKS):
            for _ in repeat(None, work):  # Unlike numbers, this does not depend on the allocator's state.
                pass
            await asyncio.sleep(0)

    async def tasks() -> None:
        await asyncio.gather(*(task() for _ in range(TASKS)))

    with asyncio.Runner(loop_factory=LOOPS[loop]) as runner:
        wall, cpu = time.perf_counter(), time.process_time()
        runner.run(tasks())
        return [time.perf_counter() - wall, time.process_time() - cpu]


def work_for_the_rate(loop: str) -> int:
    callbacks, work = 4000, 4000
    empty, full = (min(run_loop(loop, callbacks, size)[1] for _ in range(3)) / callbacks for size in (0, work))
    return round(work * (1 / CALLBACKS_PER_SECOND - empty) / (full - empty))


def measured(*arguments: object) -> list[float]:
    figures: list[float] = json.loads(subprocess.check_output([sys.executable, *map(str, arguments)]))
    return figures


def medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.25, help="the length of one run")
    parser.add_argument("--runs", type=int, default=61)
    parser.add_argument("--child", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    callbacks = round(given.seconds * CALLBACKS_PER_SECOND)
    if given.child:
        loop, work, *folder = given.child
        if folder:
            hang_monitor.start(folder[0])
        print(run_loop(loop, callbacks, int(work)))
        return
    with tempfile.TemporaryDirectory() as reports:
        importing, starting = medians([measured("-c", _STARTING, reports) for _ in range(given.runs)])
        print(f"import {1000 * importing:.1f} ms; start, with asyncio already imported, {1000 * starting:.1f} ms")
        for loop in LOOPS:
            child = (__file__, "--seconds", given.seconds, "--child", loop, work_for_the_rate(loop))
            pairs = [measured(*child) + measured(*child, reports) for _ in range(given.runs)]
            wall, wall_ratio, cpu_ratio = medians([[run[0], run[2] / run[0], run[3] / run[1]] for run in pairs])
            print(
                f"{loop}: {callbacks / wall:,.0f} callbacks a second; with the monitor, "
                f"wall time {wall_ratio - 1:+.2%} and CPU time {cpu_ratio - 1:+.2%}"
            )


if __name__ == "__main__":
    main()
