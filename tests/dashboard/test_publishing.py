import datetime as dt
import shutil
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from hang_assets.dashboard.files.blocks import split_blocks
from hang_assets.pipeline.rollups import dashboard_site
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.records import Record
from hang_assets.warehouse.run_log import record_lost_run
from tests.support.pings import hang, ping, uuid, write_pings
from tests.support.sites import day_file, index_of, publish, site_file
from tests.support.stores import build_days

DATES = ("2026-03-31", "2026-04-01", "2026-04-02")


@pytest.fixture
def dataset(tmp_path):
    return publish(tmp_path, [ping(hang("Run", "Save", ms=300), date=date, client=77) for date in DATES])


def files_of(dataset, read=lambda path: path.read_bytes()):
    site = dataset.workspace.store.site
    paths = (path.relative_to(site) for path in site.rglob("*") if path.is_file())
    return {str(path): read(site / path) for path in paths if path.parts[0] != "data"}


def test_a_new_day_writes_only_itself_its_month_and_the_index(tmp_path, dataset):
    before = files_of(dataset, lambda path: path.stat().st_mtime_ns)
    publish(tmp_path, [ping(hang("Save"), date="2026-04-03")], "later.jsonl")
    after = files_of(dataset, lambda path: path.stat().st_mtime_ns)

    def periods(names):
        return {name.split("/")[2].split(".")[1] for name in names if "/labels." not in name}

    assert periods(name for name in after if after[name] != before.get(name)) == {"2026-04-03", "2026-04", "json"}
    assert periods(before.keys() - after.keys()) == {"2026-04"}


def test_a_redone_day_replaces_its_folder(tmp_path, dataset):
    publish(tmp_path, [ping(hang("Save", ms=200), date=DATES[1])], "late.jsonl")
    assert day_file(dataset, "sums")["weight"] == [500_000]
    assert len(list(dataset.workspace.store.site.glob(f"dashboard/firefox/main.{DATES[1]}.*"))) == 1
    assert index_of(dataset)["threads"][0]["heaviest"][0]["trend"] == [300, 250, 300]


@pytest.mark.parametrize(
    "pattern",
    [
        "index.html",
        "app/views",
        "dashboard",
        "*/datasets.json",
        "*/*/index.json",
        "*/*/*/sums.bin",
    ],
)
def test_whatever_is_deleted_is_noticed_and_restored(dataset, pattern):
    before, path = files_of(dataset), next(dataset.workspace.store.site.glob(pattern))
    record = Record(built_from={})
    record.note_files(dataset.store.root, publish_site(dataset).paths)
    assert record.files_stand(dataset.store.root)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert not record.files_stand(dataset.store.root)
    publish_site(dataset)
    assert files_of(dataset) == before


@pytest.mark.parametrize("name", ["hangs.bin", "contents.json"])
def test_a_file_that_was_cut_short_is_restored(dataset, name):
    before, path = files_of(dataset), next(dataset.workspace.store.site.glob(f"*/*/main.*-01.*/{name}"))
    path.write_bytes(path.read_bytes()[:10])
    assert publish_site(dataset).folders_written == 1
    assert files_of(dataset) == before


def test_a_publish_that_stops_leaves_the_old_site_standing(tmp_path, dataset, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    before = files_of(dataset)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dashboard_site, "site_index", stop)
        publish(tmp_path, [ping(hang("Save"), date=DATES[1])], "late.jsonl")
    assert before.items() <= files_of(dataset).items()

    (dataset.workspace.store.site / "dashboard/firefox/.main.2026-04-01.0.draft").mkdir()
    assert publish_site(dataset).folders_written == 0
    assert len(list(dataset.workspace.store.site.glob("dashboard/firefox/*/"))) == 7


def test_datasets_share_the_site(tmp_path):
    write_pings(tmp_path / "pings" / "pings.jsonl", [ping(hang("Save"))])
    datasets = [build_days(tmp_path, name) for name in ("beta", "firefox", "alpha")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(publish_site, datasets))
    assert site_file(datasets[0], "datasets") == ["firefox", "alpha", "beta"]
    assert [publish_site(dataset).folders_written for dataset in datasets] == [0, 0, 0]


def test_nothing_private_is_published(tmp_path, dataset):
    record_lost_run(dataset.store, dt.date.fromisoformat(DATES[0]), None, f"Cannot read {tmp_path}/secret")
    publish_site(dataset)
    assert index_of(dataset)["days"][0]["state"] == "failed"

    history = History(dataset)
    (client,) = history.table(history.newest(), "Gecko", tables.CLIENTS)["client"].to_pylist()
    files = files_of(dataset)
    blocks = [own for name in files if name.endswith(".bin") for own in split_blocks(files[name])]
    everything = b"".join([*files.values(), *(zlib.decompress(own[4:]) for own in blocks)])
    for secret in (uuid(77), str(client), f"{client:x}", str(tmp_path)):
        assert secret.encode() not in everything
    assert struct.pack("<d", client) not in everything and struct.pack("<Q", client) not in everything


def test_files_that_only_an_earlier_page_had_are_removed(dataset):
    before = files_of(dataset)
    (dataset.workspace.store.site / "app/plotly.min.js").write_text("old")
    publish_site(dataset)
    assert files_of(dataset) == before
