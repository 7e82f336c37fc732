"""Time the ingestion of pings alone, and measure the peak memory of all its processes.

python benchmarks/ingestion.py PINGS [PINGS ...]
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from hang_assets.cli.tuning import tune_process
from hang_assets.pipeline.ingestion import ingest
from hang_assets.warehouse.workspace import open_workspace

SAMPLE_SECONDS = 0.05


def ingest_into(out: Path, pings: Path, workers: int | None) -> None:
    tune_process()
    workspace = open_workspace(out, workers=workers, datasets={"firefox": {"pings": [str(pings.resolve())]}})
    workspace.remember()
    ingest(workspace.dataset("firefox"))


def measure(pings: Path, workers: int | None) -> str:
    with tempfile.TemporaryDirectory() as out:
        before, started, peak = os.times(), time.perf_counter(), 0
        child = multiprocessing.get_context("fork").Process(target=ingest_into, args=(Path(out), pings, workers))
        child.start()
        while child.is_alive():
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_info().rss for process in psutil.Process().children(True)))
            child.join(SAMPLE_SECONDS)
        wall, after = time.perf_counter() - started, os.times()
    if child.exitcode:
        raise SystemExit("The ingestion failed.")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{wall:.1f} s, {cpu:.1f} s of CPU, {peak / 1e9:.2f} GB resident"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pings", type=Path, nargs="+", help="each is ingested into an empty store")
    parser.add_argument("--workers", type=int, help="cores to use (default: all)")
    options = parser.parse_args()
    for pings in options.pings:
        print(f"{pings}: {measure(pings, options.workers)}")


if __name__ == "__main__":
    main()
