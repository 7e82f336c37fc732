"""Measure what the monitor costs: to import, to start, and in all on a loop that runs 20,000 callbacks a second.

Every figure is CPU time, of all threads, so other programs hardly disturb it. Each callback spins for a fixed CPU time,
since the speed of real work differs between processes by more than the monitor costs. What a process uses beyond that
is compared between pairs of runs, with the monitor and without.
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
"""The loop's own work fills the rest of each callback's 50 microseconds."""
TASKS = 10
LOOPS: dict[str, Callable[[], asyncio.AbstractEventLoop]] = {
    "asyncio": asyncio.SelectorEventLoop,
    "uvloop": uvloop.new_event_loop,
}
_STARTING = """
import sys, time
before = time.process_time()
import hang_monitor
imported = time.process_time()
import asyncio
has_asyncio = time.process_time()
hang_monitor.start(sys.argv[1])
print([imported - before, time.process_time() - has_asyncio])
"""


def seconds_beyond_spinning(loop: str, callbacks: int) -> float:
    spun = 0.0

    async def task(steps: int) -> None:
        nonlocal spun
        for _ in range(steps):
            start = time.thread_time()
            while (now := time.thread_time()) < start + SPIN_SECONDS:
                pass
            spun += now - start
            await asyncio.sleep(0)

    async def tasks(steps: int) -> None:
        await asyncio.gather(*(task(steps) for _ in range(TASKS)))

    with asyncio.Runner(loop_factory=LOOPS[loop]) as runner:
        runner.run(tasks(10))  # The monitor's threads start with the first callback.
        spun, before = 0.0, time.process_time()
        runner.run(tasks(callbacks // TASKS))
        return time.process_time() - before - spun


def measured(*arguments: object) -> list[float]:
    figures: list[float] = json.loads(subprocess.check_output([sys.executable, *map(str, arguments)]))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="the length of one run")
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--child", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.child:
        loop, *folder = given.child
        if folder:
            hang_monitor.start(folder[0])
        print([seconds_beyond_spinning(loop, round(given.seconds * CALLBACKS_PER_SECOND))])
        return
    with tempfile.TemporaryDirectory() as reports:
        starts = [measured("-c", _STARTING, reports) for _ in range(given.pairs)]
        importing, starting = map(statistics.median, zip(*starts, strict=True))
        print(f"import {1000 * importing:.1f} ms; start, with asyncio already imported, {1000 * starting:.1f} ms")
        for loop in LOOPS:
            child = (__file__, "--seconds", given.seconds, "--child", loop)
            costs = [(measured(*child, reports)[0] - measured(*child)[0]) / given.seconds for _ in range(given.pairs)]
            low, cost, high = statistics.quantiles(costs)
            print(f"{loop}: the monitor costs {cost:.2%} in all; half of the pairs gave {low:.2%} to {high:.2%}")


if __name__ == "__main__":
    main()
