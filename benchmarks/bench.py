"""Time `hang-assets run` as a whole process, into an empty store.

    make bench ARGS="--pings 50000 --days 1"     on the project's own sample data
    make bench ARGS="--data FOLDER"              on FOLDER/pings and FOLDER/symbols

Times are also given in Y, the CPU time that one core needs to `json.loads` the same pings, so that machines compare.
"""

import argparse
import datetime as dt
import gc
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from measuring import Measured, measure

from hang_assets.clock import today
from hang_assets.demo import Story, write_pings
from hang_assets.orchestration.local.instance import open_instance
from hang_assets.streams import is_plain, open_content
from hang_assets.warehouse.paths import Store


def yardstick(pings: Path) -> float:
    gc.freeze()  # The collector would otherwise spend time on all that we have imported.
    started = time.process_time()
    for path in filter(Path.is_file, pings.rglob("*")):
        with path.open("rb") as file:
            # Plain files keep Python's own buffer. Ours is larger, and would lower Y.
            for line in file if is_plain(file.peek()) else open_content(file):
                try:  # noqa: SIM105  A context manager would add its own time.
                    json.loads(line)
                except ValueError:
                    pass
    return time.process_time() - started


def warm(data: Path) -> None:
    """Bring the input into the page cache, so that the disk is not what is timed."""
    for path in filter(Path.is_file, data.rglob("*")):
        with path.open("rb") as file:
            while file.read(2**24):
                pass


def spread(values: list[float], unit: str) -> str:
    return f"{statistics.median(values):.2f} {unit} ({min(values):.2f} to {max(values):.2f})"


def describe(runs: list[Measured], ys: list[float]) -> dict[str, str]:
    walls = [run.wall for run in runs]
    wall, cpu, memory, resident = map(statistics.median, zip(*runs, strict=True))
    return {
        "wall time": spread(walls, "s"),
        "in Y": spread([own / y for own, y in zip(walls, ys, strict=True)], "Y"),
        "CPU time": f"{cpu:.1f} s, so {cpu / wall:.2f} cores were busy on average",
        "peak memory": f"{memory / 1e9:.2f} GB ({resident / 1e9:.2f} GB with mapped files)",
    }


def step_seconds(out: Path, started: float) -> dict[str, float]:
    """From Dagster's own records, summed over days, which may have run side by side."""
    (manifest,) = out.glob("warehouse/*/manifest.json")
    seconds = defaultdict(float, {"start-up and ingestion": manifest.stat().st_mtime - started})
    with open_instance(Store(out)) as instance:
        for run in reversed(instance.get_runs()):
            for step in instance.get_run_step_stats(run.run_id):
                seconds[step.step_key.removeprefix("firefox_")] += (step.end_time or 0) - (step.start_time or 0)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder that holds pings/ and symbols/")
    parser.add_argument("--pings", type=int, default=50_000, help="sample pings a day (default: 50000)")
    parser.add_argument("--days", type=int, default=1, help="sample days (default: 1)")
    parser.add_argument("--workers", type=int, help="cores to use (default: all)")
    parser.add_argument("--runs", type=int, default=1, help="how many runs to take the median of (default: 1)")
    parser.add_argument("--beside", type=Path, help="another hang-assets program, which takes turns with this one")
    parser.add_argument("--keep", type=Path, help="move this program's last store here")
    options = parser.parse_args()
    ours = [sys.executable, "-m", "hang_assets"]
    programs = {"beside": [options.beside], "this": ours} if options.beside else {"this": ours}
    runs: dict[str, list[Measured]] = defaultdict(list)
    ys = []
    with tempfile.TemporaryDirectory() as scratch:
        data, out = options.data or Path(scratch) / "data", Path(scratch) / "out"
        if not options.data:
            print(f"Making {options.pings:,} pings for each of {options.days} days", file=sys.stderr)
            write_pings(Story(today() - dt.timedelta(days=7), options.days, options.pings), data, today())
        sources = ["--pings", data / "pings", "--symbols", data / "symbols"]
        arguments = ["--out", out, *(["--workers", options.workers] if options.workers else [])]
        for _ in range(options.runs):
            # A shared machine's speed drifts, so each round has its own Y.
            warm(data / "pings")
            ys.append(yardstick(data / "pings"))
            for name, program in programs.items():
                shutil.rmtree(out, ignore_errors=True)
                os.sync()
                warm(data)
                started = time.time()
                runs[name].append(measure([*program, "run", *sources, *arguments]))
        rows = {"Y": spread(ys, "s"), **describe(runs["this"], ys)}
        rows |= {f"  {step}": f"{seconds:.2f} s" for step, seconds in step_seconds(out, started).items()}
        rows["again, unchanged"] = f"{measure([*ours, 'run', *arguments]).wall:.2f} s"
        if options.keep:
            shutil.move(out, options.keep)
    if options.beside:
        rows |= {f"beside: {name}": value for name, value in describe(runs["beside"], ys).items()}
    for name, value in rows.items():
        print(f"{name:<26}{value}")


if __name__ == "__main__":
    main()
