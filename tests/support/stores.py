"""Building a store, through the command or, much faster, through the pipeline's plain functions."""

import datetime as dt
import json
import os
import sys
from collections import defaultdict

from hang_assets.pipeline.daily.audit import audit_day
from hang_assets.pipeline.daily.dashboard_artifacts import publish_daily_files
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.daily.leaf_groups import build_leaf_groups
from hang_assets.pipeline.daily.processing import build_processed_profile
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import ingest
from hang_assets.pipeline.rollups.timeseries import publish_current
from hang_assets.planning.days import remove_emptied_days
from hang_assets.stacks.units import weight_per_unit
from hang_assets.warehouse.history import History
from hang_assets.warehouse.ingested.parts import read_part
from hang_assets.warehouse.run_log import record_checks
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pings import DATE
from tests.support.processes import run_forked

COMMAND = [sys.executable, "-m", "hang_assets"]
DAY = dt.date.fromisoformat(DATE)


def command(*arguments, status=0, cwd=None, **environment):
    """Run `hang-assets` as a process, and check its exit status."""
    done = run_forked(list(map(str, arguments)), cwd, os.environ | environment)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def open_dataset(folder, name="firefox", workers=1, **settings):
    """A dataset in `folder/out`, by default of the pings in `folder/pings` and the symbols in `folder/symbols`."""
    if not settings.keys() & {"profiles", "daily_files"}:
        for kind in ("pings", "symbols"):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            settings.setdefault(kind, [str(folder / kind)])
    workspace = open_workspace(folder / "out", workers=workers, datasets={name: settings})
    workspace.remember()
    return workspace.dataset(name)


def stage_day(dataset, date=DAY):
    build_raw_pings(dataset, date)
    build_processed_profile(dataset, date)
    return build_leaf_groups(dataset, date)


def build_days(folder, name="firefox", **settings):
    """Ingest, and take every day through all the daily assets."""
    return build_dataset(lambda: open_dataset(folder, name, **settings))


def build_dataset(open_it):
    ingest(open_it())
    dataset = open_it()
    remove_emptied_days(dataset)
    for date in dataset.manifest().days:
        stage_day(dataset, date)
        record_checks(dataset.store, date, audit_day(dataset, date))
        publish_daily_files(dataset, date)
        build_hotspot_history(dataset, date)
    publish_current(History(dataset))
    return dataset


def stored_totals(dataset):
    """Each day's total in the dataset's unit, from the hangs in its ingested parts."""
    manifest = dataset.manifest()
    per_unit = weight_per_unit(manifest.measure.unit if manifest.measure else "ms")
    return {
        date: sum(sum(read_part(dataset.store, part).hangs["weight"].to_pylist()) for part in parts) / per_unit
        for date, parts in manifest.days.items()
    }


def published_bytes(out):
    return {path.name: path.read_bytes() for path in sorted((out / "site" / "data").glob("*.json"))}


def daily_file(dataset, tag="main", date=DAY):
    return json.loads((dataset.store.published / f"hangs_{tag}_{date:%Y%m%d}.json").read_bytes())


def frames_at(thread, node):
    """Leaf first, as (name, lib), read as a dashboard reads them."""
    frames = []
    while node:
        function = thread["stackTable"]["func"][node]
        name, lib = thread["funcTable"]["name"][function], thread["funcTable"]["lib"][function]
        frames.append((thread["stringArray"][name], thread["libs"][lib]["name"]))
        node = thread["stackTable"]["prefix"][node]
    return frames


def totals_by_stack(content):
    """{"root > ... > leaf": (ms, count)}, with a native frame written as `name@lib`."""
    (thread,) = content["threads"]
    totals = defaultdict(lambda: (0, 0))
    for day in thread["dates"]:
        for node, ms, count in zip(
            thread["sampleTable"]["stack"], day["sampleHangMs"], day["sampleHangCount"], strict=True
        ):
            key = " > ".join(f"{name}@{lib}" if lib else name for name, lib in reversed(frames_at(thread, node)))
            totals[key] = (totals[key][0] + ms, totals[key][1] + count)
    return dict(totals)
