"""The number of a store's files follows its days, and not its runs or uploads."""

import datetime as dt

from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import ingest
from hang_assets.pipeline.ingestion.catalog import SMALL_PARTS_MERGED
from hang_assets.sources.uploads import Upload, upload_line
from hang_assets.warehouse.ingested.segments import SegmentWriter
from hang_assets.warehouse.workspace import open_workspace
from tests.support.stores import DAY, stored_totals

FILES_OF_A_PART = 3


def test_many_runs_of_uploads_leave_a_few_files_for_each_day(tmp_path):
    dataset = open_workspace(tmp_path, workers=1, datasets={"app": {"uploads": "profiles"}}).dataset("app")
    days, runs, counts = [DAY, DAY + dt.timedelta(days=1)], 3 * SMALL_PARTS_MERGED, []
    writer = SegmentWriter(dataset.store)
    for number, date in enumerate(day for day in days for _ in range(runs)):
        ingest(dataset)
        counts.append(sum(path.is_file() for path in dataset.store.root.rglob("*")))
        writer.append(upload_line(Upload(b"main;work 1\n", date=date, key=number + 1)))
        ingest(dataset)
        build_raw_pings(dataset, date)
    assert stored_totals(dataset) == dict.fromkeys(days, runs)
    a_day = FILES_OF_A_PART * (SMALL_PARTS_MERGED + 1) + 2
    assert max(counts[:runs]) <= a_day + 5 and max(counts) <= 2 * a_day + 5
