"""Time what grows with history, on a year of it.

    .venv/bin/python benchmarks/history_year.py [--hotspots 50000] [--days 365]

A week of days is built from pings, and the rest of the past are links to those. The newest day is built from pings too.
"""

import argparse
import datetime as dt
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from hang_assets.clock import today
from hang_assets.pipeline.daily.audit import audit_day
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.daily.leaf_groups import build_leaf_groups
from hang_assets.pipeline.daily.processing import build_processed_profile
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import ingest
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from hang_assets.warehouse.workspace import open_workspace

BUILT_DAYS, HANGS_IN_A_PING, HANGS_FOR_A_HOTSPOT = 7, 6, 4


def write_day(path: Path, date: dt.date, hotspots: int) -> None:
    """Every hotspot hangs once, and the other hangs follow Zipf's law."""
    rng = np.random.default_rng(date.toordinal())
    more = (hotspots ** rng.random(hotspots * (HANGS_FOR_A_HOTSPOT - 1))).astype(np.int64) - 1
    causes = rng.permutation(np.concatenate([np.arange(hotspots), more]))
    with path.open("w") as file:
        for number, own in enumerate(np.array_split(causes, len(causes) // HANGS_IN_A_PING)):
            stacks = ([f"Area{cause % 50}::Run", f"Part{cause % 2000}::Call", f"Work{cause}::Do"] for cause in own)
            reports = [
                {"duration": 128 + int(rng.exponential(200)), "thread": "Gecko", "stack": [{"frame": f} for f in stack]}
                for stack in stacks
            ]
            client = {
                "os": ("Windows", "Windows", "Darwin", "Linux")[number % 4],
                "app_build": f"{date:%Y%m%d}000000",
                "client_id": f"client {number}",
            }
            metrics = {"object": {"hangs_modules": [], "hangs_reports": reports}}
            print(json.dumps({"document_id": f"{date} {number}", "client_info": client, "metrics": metrics}), file=file)


def timed(name: str, work: Callable[[], object]) -> None:
    started = time.perf_counter()
    work()
    print(f"{name:<44}{time.perf_counter() - started:6.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hotspots", type=int, default=50_000)
    parser.add_argument("--days", type=int, default=365)
    options = parser.parse_args()
    dates = [today() - dt.timedelta(days=options.days + 10 - day) for day in range(options.days + 1)]
    with tempfile.TemporaryDirectory() as scratch:
        pings, out = Path(scratch) / "pings", Path(scratch) / "out"
        pings.mkdir()
        built = [*dates[:BUILT_DAYS], dates[-1]]
        for date in built:
            write_day(pings / f"{date}.jsonl", date, options.hotspots)
        workspace = open_workspace(out, datasets={"firefox": {"pings": [str(pings)]}})
        workspace.remember()
        dataset = workspace.dataset()
        ingest(dataset)
        for date in built:
            for step in (build_raw_pings, build_processed_profile, build_leaf_groups, audit_day):
                step(dataset, date)
        for day, date in enumerate(dates[:-1]):
            if day < BUILT_DAYS:
                build_hotspot_history(dataset, date)
            else:
                like, folder = (dataset.store.day("hotspot_history", own) for own in (dates[day % BUILT_DAYS], date))
                shutil.copytree(like, folder, copy_function=os.link)

        timed("findings, replaying every day", lambda: build_findings(dataset))
        timed("one more day: hotspot_history", lambda: build_hotspot_history(dataset, dates[-1]))
        timed("one more day: findings", lambda: build_findings(dataset))
        timed("one more day: timeseries", lambda: publish_timeseries(dataset))
        since, week, month = dates[-30], f"{dates[-7]}..{dates[-1]}", f"{dates[0]}..{dates[27]}"
        for command in (
            ["top"],
            ["findings"],
            ["verdict", "Work3::Do", "--since", str(since)],
            ["verdict", "[bhr:Part3]", "--since", str(since)],
            ["diff", month, week],
        ):
            arguments = [sys.executable, "-m", "hang_assets", *command, "--out", str(out)]
            timed(" ".join(command[:2]), partial(subprocess.run, arguments, check=True, capture_output=True))


if __name__ == "__main__":
    main()
