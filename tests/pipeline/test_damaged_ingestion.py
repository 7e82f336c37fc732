"""What ingestion keeps may be lost or cut short. It is then rebuilt, or the run stops and deletes nothing."""

import datetime as dt
import shutil

import pytest

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.forgetting.removal import remove_recordings
from hang_assets.pipeline.forgetting.selection import ForgetRequest
from hang_assets.pipeline.ingestion import has_work, ingest, list_inputs
from hang_assets.planning.days import due_days
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, build_days, open_dataset, stored_totals

NEXT, THIRD = (DAY + dt.timedelta(days=n) for n in (1, 2))
PART_FILES = [f"ingested/*04-01/*.{table}.parquet" for table in ("pings", "hangs", "frames")]
OTHER_FILES = ["manifest.json", "inputs.json", "ping_keys/*", "quarantine/*"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A corrected ping, whose first version is still in the input, beside a copy and a bad line."""
    folder = tmp_path_factory.mktemp("built")
    rows = [ping(hang("a"), document=1), ping(hang("b", ms=300), document=2), ping(hang("c"), date=NEXT)]
    write_pings(folder / "pings/a.jsonl", [*rows, rows[1], b"oops"])
    ingest(open_dataset(folder))
    write_pings(folder / "pings/b.jsonl", [ping(hang("a", ms=1000), document=1)])
    build_days(folder)
    ingest(open_dataset(folder))
    shutil.copytree(folder / "out", folder / "backup")
    return folder


@pytest.fixture
def dataset(built):
    shutil.rmtree(built / "out")
    shutil.copytree(built / "backup", built / "out")
    new = write_pings(built / "pings/new.jsonl", [ping(hang("d"), date=THIRD)])
    yield open_dataset(built)
    new.unlink()


def without_its_old_input(dataset):
    dataset.workspace.settings.datasets["firefox"] = type(dataset.settings)(
        pings=(f"{dataset.settings.pings[0]}/new.jsonl",)
    )
    return dataset


def damage(dataset, pattern, how):
    paths = list(dataset.store.root.glob(pattern))
    assert paths
    for path in paths:
        path.unlink() if how == "lost" else path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def files(dataset):
    return {path: path.read_bytes() for path in dataset.store.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("how", ["lost", "cut"])
@pytest.mark.parametrize("pattern", PART_FILES + OTHER_FILES)
def test_with_its_input_everything_is_mended_and_no_day_is_redone(dataset, pattern, how):
    damage(dataset, pattern, how)
    assert list(dataset.manifest().days) == [DAY, NEXT]
    ingest(dataset)
    assert stored_totals(dataset) == {DAY: 1300, NEXT: 200, THIRD: 200}
    assert dataset.manifest().quarantined(DAY) == {"not_json": 1}
    assert b"oops" in next(dataset.store.quarantine.iterdir()).read_bytes()
    assert not has_work(dataset, list_inputs(dataset))
    if pattern != "inputs.json":
        assert [day.date for day in due_days(dataset) if day.reason != "unfinished"] == [THIRD]


@pytest.mark.parametrize("how", ["lost", "cut"])
@pytest.mark.parametrize("pattern", OTHER_FILES)
def test_without_its_input_what_can_be_derived_is(dataset, built, pattern, how):
    damage(dataset, pattern, how)
    ingest(without_its_old_input(dataset))
    assert stored_totals(dataset) == {DAY: 1300, NEXT: 200, THIRD: 200}
    ingest(open_dataset(built))
    assert stored_totals(dataset) == {DAY: 1300, NEXT: 200, THIRD: 200}


@pytest.mark.parametrize("also", [None, "manifest.json"])
@pytest.mark.parametrize("pattern", [*PART_FILES, "ingested/*04-01/*"])
def test_a_part_that_cannot_be_read_again_stops_the_run_until_it_is_given_up(dataset, pattern, also):
    damage(dataset, pattern, "lost")
    if also:
        damage(dataset, also, "lost")
    before = files(dataset)
    with pytest.raises(HangAssetsError, match=r"build_date=2026-04-01/.* Restore it .* forget --date 2026-04-01"):
        ingest(without_its_old_input(dataset))
    assert files(dataset).items() >= before.items()
    assert list(dataset.manifest().days) == [DAY, NEXT]

    remove_recordings(dataset, ForgetRequest(dates=frozenset([DAY])))
    ingest(dataset)
    assert stored_totals(dataset) == {NEXT: 200, THIRD: 200}


def test_a_manifest_from_an_older_backup_loses_no_newer_part(dataset, built):
    ingest(dataset)
    shutil.copy(built / "backup/warehouse/firefox/manifest.json", dataset.store.manifest_file)
    ingest(dataset)
    assert stored_totals(dataset) == {DAY: 1300, NEXT: 200, THIRD: 200}


def test_an_older_backup_that_is_copied_over_the_store_loses_no_newer_day(dataset, built):
    build_days(built)
    shutil.copytree(built / "backup", built / "out", dirs_exist_ok=True)
    (built / "pings/new.jsonl").write_bytes(b"")
    ingest(dataset)
    assert stored_totals(dataset) == {DAY: 1300, NEXT: 200, THIRD: 200}
