"""Time what costs the same however little data there is: each day's run, and the start of a query.

    .venv/bin/python benchmarks/fixed_costs.py [--days 365] [--pings 10] [--beside OTHER/bin/hang-assets]

It builds the days into an empty store, counts the store's files before and after five more runs of the newest day,
and times `top`, `findings` and `verdict`. With `--beside`, another installation does the same on a store of its own.
"""

import argparse
import datetime as dt
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from hang_assets.clock import today
from hang_assets.demo import FIXED_FUNCTION, Story, write_pings

MORE_RUNS = 5


class Seconds(NamedTuple):
    wall: float
    cpu: float


class Program(NamedTuple):
    command: list[str]
    out: Path
    environment: dict[str, str]

    def time(self, *arguments: object) -> Seconds:
        wall, cpu = time.perf_counter(), sum(os.times()[2:4])
        command = [*self.command, *map(str, arguments), "--out", str(self.out)]
        done = subprocess.run(command, cwd=self.out.parent, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return Seconds(time.perf_counter() - wall, sum(os.times()[2:4]) - cpu)

    def count_files(self) -> int:
        return sum(path.is_file() for path in self.out.rglob("*"))


def median_text(times: list[Seconds]) -> str:
    wall, cpu = map(statistics.median, zip(*times, strict=True))
    return f"{wall:.2f} s ({cpu:.2f} s of CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--days", type=int, default=365, help="build dates (default: 365)")
    parser.add_argument("--pings", type=int, default=10, help="pings a day (default: 10)")
    parser.add_argument("--repeats", type=int, default=11, help="how often each query is timed (default: 11)")
    parser.add_argument("--beside", type=Path, help="another hang-assets program to compare with")
    options = parser.parse_args()
    newest = today() - dt.timedelta(days=7)
    since = newest - dt.timedelta(days=min(options.days // 2, 14))
    queries = {"top": [], "findings": [], "verdict": [FIXED_FUNCTION, "--since", since]}
    rows: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_pings(Story(newest, options.days, options.pings), folder, today())
        programs = {"this": Program([sys.executable, "-m", "hang_assets"], folder / "this", dict(os.environ))}
        if options.beside:
            own_code = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            programs["other"] = Program([str(options.beside.absolute())], folder / "other", own_code)
        for program in programs.values():
            first = program.time("run", "--pings", folder / "pings", "--symbols", folder / "symbols")
            rows[f"run, {options.days} days"].append(median_text([first]))
            rows["files"].append(f"{program.count_files():,}")
            again = [program.time("run", "--force", "--date", newest) for _ in range(MORE_RUNS)]
            rows["run, the newest day again"].append(median_text(again))
            rows[f"files after {MORE_RUNS} more runs"].append(f"{program.count_files():,}")
        for query, arguments in queries.items():
            # The programs take turns, so that a machine whose speed drifts treats them alike.
            turns = [[one.time(query, *arguments) for one in programs.values()] for _ in range(options.repeats)]
            rows[query] = [median_text(list(times)) for times in zip(*turns, strict=True)]
    for name, cells in {"": list(programs), **rows}.items():
        print(f"{name:<28}" + "".join(f"{cell:<32}" for cell in cells).rstrip())


if __name__ == "__main__":
    main()
