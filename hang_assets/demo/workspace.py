"""`hang-assets demo` works on a store of sample data."""

import datetime as dt
from pathlib import Path

from hang_assets.clock import today
from hang_assets.demo import FIXED_FUNCTION, Story, write_heap_profiles, write_notes, write_pings
from hang_assets.errors import UsageError
from hang_assets.settings import SETTINGS_FILE
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import Workspace, open_workspace
from hang_assets.workers import Progress

DEMO_OUT = Path("hang-demo")
"""It is not the usual default, so that real data never lands among the samples."""
HEAP_DATASET = "shop-heap"
NOTES_DATASET = "notes"
DEMO_BUG = "demo-1"

_SETTINGS = f"""\
[datasets.firefox]
pings = "pings"
symbols = "symbols"

[datasets.{HEAP_DATASET}]
profiles = "heap"

[datasets.{NOTES_DATASET}]
pings = "notes/reports"
repository = "notes/repository"

[[bugs]]
id = "{DEMO_BUG}"
summary = "Loading other font family names blocks the main thread"
tags = ["{FIXED_FUNCTION}"]
fixed_in = {{fixed_on}}
"""


def demo_workspace(out: Path | None, progress: Progress) -> Workspace:
    """Samples are made once, and kept in the store's folder beside the settings that name them."""
    store = Store(out or DEMO_OUT)
    samples = store.demo_samples
    if not samples.exists():
        if store.warehouse.exists():
            raise UsageError(f"{store.root} already holds real data. Give the demo an --out of its own.")
        story = Story(last_day=today() - dt.timedelta(days=1))
        with replacing_folder(samples) as folder:
            write_pings(story, folder, today(), progress)
            write_heap_profiles(story, folder / "heap")
            write_notes(story, folder / "notes")
            (folder / SETTINGS_FILE).write_text(_SETTINGS.format(fixed_on=story.fixed_on), encoding="utf-8")
    return open_workspace(store.root, samples / SETTINGS_FILE)
