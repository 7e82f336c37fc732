"""A build stopped just before any one of its renames, the only moments at which what is stored changes."""

import json
import shutil

import pytest

from hang_assets.pipeline.ingestion import ingest
from hang_assets.pipeline.rollups.timeseries import publish_current
from hang_assets.planning.days import why_out_of_date
from hang_assets.warehouse.history import History
from tests.support.kills import left_by_a_full_disk, left_by_kills
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, build_days, open_dataset, published_bytes


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("redo", "stops", "stride"), [(False, left_by_kills, 2), (True, left_by_kills, 1), (True, left_by_a_full_disk, 3)]
)
def test_the_next_run_finishes_the_job(tmp_path, redo, stops, stride):
    out, before = tmp_path / "out", tmp_path / "before"
    write_symbols(tmp_path / "symbols", "FUNC 0 10 0 Work()")
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("a", 1), hang("b", 1))])
    if redo:
        build_days(tmp_path)
        write_pings(tmp_path / "pings/late.jsonl", [ping(hang("c", 2))])
    out.mkdir(exist_ok=True)
    shutil.copytree(out, before)
    earlier = published_bytes(out)
    build_days(tmp_path)
    final = published_bytes(out)
    assert json.loads(final["hangs_main_current.json"])["leafGroups"]["Gecko"][0]["totalCount"] == 2 + redo

    shutil.rmtree(out)
    before.rename(out)
    for rename_number in stops(lambda: build_days(tmp_path), out, stride):
        files = published_bytes(out)
        assert files.keys() >= earlier.keys()
        assert all(content in (earlier.get(name), final[name]) for name, content in files.items())
        dataset = open_dataset(tmp_path)
        ingest(dataset)
        if why_out_of_date(dataset, dataset.manifest(), DAY):
            build_days(tmp_path)
        publish_current(History(dataset))
        assert published_bytes(out) == final, rename_number
        assert sorted(path.name for path in dataset.store.published.iterdir()) == list(final)
    assert rename_number > 20
