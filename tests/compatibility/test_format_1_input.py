"""What format 1 had counted does not count again."""

import datetime as dt
import json
import os
import tarfile
from pathlib import Path

import pytest

from hang_assets.pipeline.ingestion import ingest
from hang_assets.warehouse.ingested.parts import read_part
from hang_assets.warehouse.migrations import format_2_parts
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, open_dataset, stored_totals

NEXT = DAY + dt.timedelta(days=1)
SECOND_PROFILE = b"main;load;parse 200\nmain;draw 7\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("HANG_ASSETS_CLIENT_KEY")
    with tarfile.open(Path(__file__).parents[1] / "fixtures/format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "out", filter="data")
    return tmp_path


@pytest.mark.parametrize(
    ("place", "is_moved", "day"),
    [("2026-04-02", False, 2), ("2026-04-02/release=2", False, 2), ("undated", True, 2), ("2026-04-03", True, 3)],
)
def test_a_profile_that_is_added_again_or_moved(folder, place, is_moved, day):
    sources = json.loads((folder / "out/warehouse/server/manifest.json").read_text())["sources"]
    path = folder / "in" / place / "renamed.folded"
    path.parent.mkdir(parents=True)
    path.write_bytes(SECOND_PROFILE)
    if is_moved:
        os.utime(path, ns=(0, int(sources[max(sources)]["stamp"].split(":")[1])))
    dataset = open_dataset(folder, "server", profiles=[str(folder / "in")])
    first = stored_totals(dataset)[DAY]
    assert ingest(dataset).unreadable == {}
    assert stored_totals(dataset) == {DAY: first, dt.date(2026, 4, day): 207}


def test_pings_after_an_upgrade_that_was_cut_short(folder, monkeypatch):
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(format_2_parts, "write_manifest", lambda *arguments: 1 / 0)
        open_dataset(folder)
    dataset = open_dataset(folder)
    manifest = dataset.manifest()
    assert [manifest.stored(date) for date in manifest.days] == [120] * 12
    assert manifest.quarantined(max(manifest.days)) == {"not_json": 1}

    known = read_part(dataset.store, manifest.days[DAY][0]).pings["document_id"][0].as_py()
    write_pings(folder / "pings/again.jsonl", [ping(hang("a"), date=NEXT) | {"document_id": known}])
    ingest(dataset)
    assert (dataset.manifest().stored(DAY), dataset.manifest().stored(NEXT)) == (119, 121)
