"""Measure what the monitor costs: to import, to start, and in all on a loop that runs 20,000 callbacks a second.

Every figure is CPU time, of all threads. The speed of a callback's own work varies by more than the monitor costs, so
that work is timed and left out. What remains is compared between runs, with the monitor and without, in turns.
On a busy machine a run takes longer and the watcher wakes more often in it, so the figure is too high.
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
from typing import Any

import uvloop

import hang_monitor

CALLBACKS_PER_SECOND = 20_000
WORK_SECONDS = 45e-6
"""The loop's own work fills the rest of each callback's 50 microseconds."""
RUN_SECONDS = 3
"""It holds several of the watcher's longest sleeps, and its first report."""
TASKS = 10
STARTS = 9
LOOPS: dict[str, Callable[[], asyncio.AbstractEventLoop]] = {
    "asyncio": asyncio.SelectorEventLoop,
    "uvloop": uvloop.new_event_loop,
}
HOOKED = ((asyncio.Handle, "_run"), (uvloop.Loop, "call_soon"), (uvloop.Loop, "run_forever"))
"""The monitor's hooks stay for the life of a process, so a run without it must take these out."""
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


def work(rounds: int) -> float:
    start = time.thread_time()
    for _ in range(rounds):
        pass
    return time.thread_time() - start


def seconds_beyond_work(loop: str, rounds: int) -> float:
    worked = 0.0

    async def task(steps: int) -> None:
        nonlocal worked
        for _ in range(steps):
            worked += work(rounds)
            await asyncio.sleep(0)

    async def tasks(steps: int) -> None:
        await asyncio.gather(*(task(steps) for _ in range(TASKS)))

    with asyncio.Runner(loop_factory=LOOPS[loop]) as runner:
        runner.run(tasks(10))  # The monitor's threads start with the first callback.
        worked, before = 0.0, time.process_time()
        runner.run(tasks(round(RUN_SECONDS * CALLBACKS_PER_SECOND / TASKS)))
        return time.process_time() - before - worked


def current_methods() -> list[Any]:
    return [getattr(owner, name) for owner, name in HOOKED]


def use_methods(methods: list[Any]) -> None:
    for (owner, name), method in zip(HOOKED, methods, strict=True):
        setattr(owner, name, method)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=7)
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as reports:
        starts = [
            json.loads(subprocess.check_output([sys.executable, "-c", _STARTING, reports])) for _ in range(STARTS)
        ]
        importing, starting = map(statistics.median, zip(*starts, strict=True))
        print(f"import {1000 * importing:.1f} ms; start, with asyncio already imported, {1000 * starting:.1f} ms")

        rounds = round(WORK_SECONDS * 2000 / statistics.median(work(2000) for _ in range(10_000)))
        plain = current_methods()
        hang_monitor.start(reports)
        hooks = current_methods()
        for loop in LOOPS:
            costs = []
            for _ in range(pairs):
                use_methods(hooks)
                hang_monitor.start(reports)
                watched = seconds_beyond_work(loop, rounds)
                hang_monitor.stop()
                use_methods(plain)
                costs.append((watched - seconds_beyond_work(loop, rounds)) / RUN_SECONDS)
            low, cost, high = statistics.quantiles(costs)
            print(f"{loop}: the monitor costs {cost:.2%} in all; half of the pairs gave {low:.2%} to {high:.2%}")


if __name__ == "__main__":
    main()
