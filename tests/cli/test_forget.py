"""After `forget`, no byte of the data is left under --out. The commands run in this process, on a real Dagster."""

import gzip
import itertools
import json
import os
import shutil
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from hang_assets.alerts.events import Condition
from hang_assets.alerts.ledger import announce
from hang_assets.cli.app import app
from hang_assets.dashboard.files.blocks import split_blocks
from hang_assets.orchestration.local import forgetting
from hang_assets.pipeline.forgetting.removal import remove_recordings
from hang_assets.pipeline.forgetting.selection import ForgetRequest
from hang_assets.pipeline.ingestion import ingest
from hang_assets.sources.pings.fields import ClientHasher
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.paths import DatasetStore, Store
from tests.support.pings import hang, lines, ping, uuid, write_pings, write_symbols
from tests.support.stores import DAY, open_dataset, stored_totals

SECRET = "Zecret"


def cli(folder, *arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--out", str(folder / "out")], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def totals(folder):
    return {(day["dataset"], day["date"][-2:]): day["total"] for day in json.loads(cli(folder, "status", "--json"))}


def readable(path):
    """A table's dictionaries are read too, since they can hold values that no row has."""
    if path.suffix == ".parquet":
        chunks = [chunk for column in pq.read_table(path).columns for chunk in column.chunks]
        return str([(c.dictionary if pa.types.is_dictionary(c.type) else c).to_pylist() for c in chunks]).encode()
    content = path.read_bytes()
    if path.suffix == ".bin":
        return b"".join(zlib.decompress(block[4:]) for block in split_blocks(content))
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def traces(folder):
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return sorted(str(path.relative_to(folder / "out")) for path in files if SECRET.encode() in readable(path))


def write_input(folder):
    write_symbols(folder / "symbols", "FUNC 0 10 0 Work()", f"FUNC 10 10 0 {SECRET}Native()")
    write_pings(folder / "pings/a.jsonl", [ping(hang("main", 1))])
    private = ping(hang(f"{SECRET}Label", 0x11, ms=9000, annotations=[[SECRET, "1"]]), hang(thread=SECRET), client=7)
    private["client_info"]["app_display_version"] = SECRET
    rows = [private, ping(hang(SECRET), client=7, date="2026-04-02"), json.dumps(private).encode()[:-9]]
    return write_pings(folder / "pings/b.jsonl", rows)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forget").resolve()
    write_input(folder)
    cli(folder, "run", "--pings", folder / "pings", "--symbols", folder / "symbols", "--workers", 1)
    shutil.rmtree(folder / "symbols")
    (folder / "out").rename(folder / "backup")
    return folder


@pytest.fixture
def folder(built):
    shutil.rmtree(built / "out", ignore_errors=True)
    shutil.copytree(built / "backup", built / "out")
    return built


def test_without_yes_it_says_what_would_go(folder):
    before = traces(folder)
    assert {path.split("/")[0] for path in before} == {"dagster", "site", "warehouse"}
    rows = cli(folder, "forget", "--client", uuid(7).upper()).splitlines()[1:]
    assert [row.split() for row in rows] == [["firefox", "2026-04-01", "1", "1"], ["firefox", "2026-04-02", "1", "0"]]
    assert traces(folder) == before


def test_a_client_leaves_no_trace_and_the_rest_keeps_its_symbols(folder):
    alert = Condition(key="finding 1", kind="regression", name=f"{SECRET}Label", failing=True)
    announce(DatasetStore(Store(folder / "out"), "firefox"), [alert])
    cli(folder, "forget", "--client", uuid(7), "--yes")
    assert traces(folder) == []
    assert [row["function"] for row in json.loads(cli(folder, "top", "--json"))] == ["Work"]
    os.utime(folder / "pings/b.jsonl")
    (folder / "out/warehouse/firefox/inputs.json").unlink()
    cli(folder, "run")
    assert totals(folder) == {("firefox", "01"): 200}


def test_run_finishes_a_forget_that_was_killed(folder, monkeypatch):
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(forgetting, "remove_results", lambda *arguments: 1 / 0)
        cli(folder, "forget", "--date", "2026-04-01", "--to", "2026-04-02", "--yes")
    cli(folder, "run")
    assert (traces(folder), totals(folder)) == ([], {})


def test_a_whole_dataset_goes_with_its_site(folder):
    cli(folder, "forget", "--dataset", "firefox", "--yes")
    assert traces(folder) == []
    assert not any((folder / "out" / path).exists() for path in ("warehouse/firefox", "site/dashboard/firefox"))
    assert "firefox" not in (folder / "out/warehouse/settings.json").read_text()


def test_a_profile_is_forgotten_by_its_last_name_after_its_file_is_gone(tmp_path):
    day = tmp_path.resolve() / "in/2026-04-01"
    day.mkdir(parents=True)
    (day / "a.folded").write_text("main;work 3\n")
    (day / "b.folded").write_text(f"main;{SECRET} 5\n")
    dataset = open_dataset(tmp_path, "app", profiles=[str(day.parent)])
    ingest(dataset)
    (day / "b.folded").rename(day / f"{SECRET}.folded")
    ingest(dataset)
    (day / f"{SECRET}.folded").unlink()
    cli(tmp_path, "forget", "--file", day / f"{SECRET}.folded", "--yes")
    assert (traces(tmp_path), totals(tmp_path)) == ([], {("app", "01"): 3})


def test_a_removal_that_is_stopped_at_any_rename_is_all_or_nothing(tmp_path, monkeypatch):
    request = ForgetRequest(places=(str(write_input(tmp_path)),))
    ingest(dataset := open_dataset(tmp_path))
    before = stored_totals(dataset)
    shutil.copytree(tmp_path / "out", tmp_path / "backup")
    replace = Path.replace
    for allowed in itertools.count():
        shutil.rmtree(tmp_path / "out")
        shutil.copytree(tmp_path / "backup", tmp_path / "out")
        renames = itertools.count(allowed, -1)
        with monkeypatch.context() as killed:
            killed.setattr(Path, "replace", lambda *paths, left=renames: replace(*paths) if next(left) > 0 else 1 / 0)
            try:
                remove_recordings(dataset, request)
                break
            except ZeroDivisionError:
                pass
        ingest(dataset)
        assert stored_totals(dataset) in (before, {DAY: 200})
        remove_recordings(dataset, request)
        ingest(dataset)
        assert stored_totals(dataset) == {DAY: 200}
    assert allowed > 5


@pytest.mark.parametrize("lost", [None, "manifest.json", "inputs.json"])
def test_a_forgotten_client_stays_forgotten_when_its_file_grows(tmp_path, lost):
    path = write_input(tmp_path)
    ingest(dataset := open_dataset(tmp_path))
    client_hash = ClientHasher(prepare_store(dataset.workspace.store))
    for client in (7, 8):  # Nothing of the second has been read yet.
        remove_recordings(dataset, ForgetRequest(clients=frozenset([client_hash(uuid(client))])))
    if lost:
        (dataset.store.root / lost).unlink()
    more = [ping(hang("main", ms=300)), ping(hang(SECRET), client=7), ping(hang(SECRET), client=8)]
    path.write_bytes(path.read_bytes() + lines(more))
    ingest(dataset)
    assert (stored_totals(dataset), traces(tmp_path)) == ({DAY: 500}, [])


def test_a_forgotten_file_stays_forgotten_when_it_is_moved_and_a_copy_brings_it_back(tmp_path):
    day = tmp_path.resolve() / "in/2026-04-01"
    day.mkdir(parents=True)
    (day / "a.folded").write_text("main;work 3\n")
    (day / "b.folded").write_text(f"main;{SECRET} 5\n")
    os.utime(day / "b.folded", (0, 0))
    ingest(dataset := open_dataset(tmp_path, "app", profiles=[str(day.parent)]))
    remove_recordings(dataset, ForgetRequest(places=(str(day / "b.folded"),)))
    for name in ("renamed", "again"):
        day = day.parent.rename(tmp_path / name) / day.name
        ingest(dataset := open_dataset(tmp_path, "app", profiles=[str(day.parent)]))
        assert (stored_totals(dataset), traces(tmp_path)) == ({DAY: 3}, [])
    shutil.copyfile(day / "b.folded", day / "c.folded")
    ingest(dataset)
    assert stored_totals(dataset) == {DAY: 8}


def test_a_manifest_from_an_older_backup_brings_nothing_back(tmp_path):
    request = ForgetRequest(places=(str(write_input(tmp_path)),))
    ingest(dataset := open_dataset(tmp_path))
    backup = dataset.store.manifest_file.read_bytes()
    remove_recordings(dataset, request)
    ingest(dataset)
    dataset.store.manifest_file.write_bytes(backup)
    ingest(dataset)
    assert stored_totals(dataset) == {DAY: 200}
