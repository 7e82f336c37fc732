"""Time `hang-assets run` as a whole process, into an empty store.

    make bench ARGS="--pings 50000 --days 1"     on the project's own sample data
    make bench ARGS="--data FOLDER"              on FOLDER/pings and FOLDER/symbols

Times are also given in Y, the CPU time that one core needs to `json.loads` the same pings, so that machines compare.
"""

import argparse
import datetime as dt
import gc
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from hang_assets.clock import today
from hang_assets.demo import Story, write_pings
from hang_assets.orchestration.local.instance import open_instance
from hang_assets.streams import is_plain, open_content
from hang_assets.warehouse.paths import Store

SAMPLE_SECONDS = 0.1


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


def timed_run(arguments: list[str]) -> tuple[float, int, int]:
    """Wall seconds; and the peak memory of all processes, without and with mapped files."""
    started = time.perf_counter()
    run = psutil.Popen([sys.executable, "-m", "hang_assets", "run", *arguments], stdout=subprocess.DEVNULL)
    private = resident = 0
    processes: list[psutil.Process] = [run]
    samples = 0
    while True:
        with suppress(psutil.TimeoutExpired):
            if run.wait(SAMPLE_SECONDS):
                sys.exit("The run failed.")
            return time.perf_counter() - started, private, resident
        samples += 1
        try:
            # Listing children is slow, and would take time from the run.
            processes = [run, *run.children()] if samples % 5 == 0 else processes
            uses = [process.memory_info() for process in processes]
        except psutil.NoSuchProcess:
            processes = [run]
        else:
            private = max(private, sum(use.rss - getattr(use, "shared", 0) for use in uses))
            resident = max(resident, sum(use.rss for use in uses))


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
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, out = options.data or Path(scratch) / "data", Path(scratch) / "out"
        if not options.data:
            print(f"Making {options.pings:,} pings for each of {options.days} days", file=sys.stderr)
            write_pings(Story(today() - dt.timedelta(days=7), options.days, options.pings), data, today())
        y = yardstick(data / "pings")
        sources = ["--pings", str(data / "pings"), "--symbols", str(data / "symbols")]
        arguments = ["--out", str(out), *(["--workers", str(options.workers)] if options.workers else [])]
        started = time.time()
        wall, private, resident = timed_run([*sources, *arguments])
        steps = step_seconds(out, started)
        again, _, _ = timed_run(arguments)
    rows = {
        "Y": f"{y:.2f} s",
        "wall time": f"{wall:.2f} s = {wall / y:.2f} Y",
        **{f"  {step}": f"{seconds:.2f} s" for step, seconds in steps.items()},
        "peak memory": f"{private / 1e9:.2f} GB ({resident / 1e9:.2f} GB with mapped files)",
        "again, unchanged": f"{again:.2f} s",
    }
    for name, value in rows.items():
        print(f"{name:<26}{value}")


if __name__ == "__main__":
    main()
