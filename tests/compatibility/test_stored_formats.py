"""Stores that released versions wrote. Never remake one: it stands for what users have on their disks.

Format 1 holds twelve days of pings, with a regression in Layout::Reflow, a fixed bug and a quarantined line; and two
days of folded stacks. Its input is gone, and so are the page and the Dagster instance, which any run makes again.

Format 2 holds the like, and what else cannot be derived: a forgotten client, labels, hang reports, uploads that were
taken and one that waits, the collector's token, and suspects from a clone that is gone. `make_format_2.py` made it.
"""

import itertools
import json
import shutil
import subprocess
import tarfile
from functools import partial
from pathlib import Path

import pytest

from hang_assets.collector.tokens import upload_token
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import open_workspace
from tests.support.collector import TOKEN
from tests.support.daemon import wait_for
from tests.support.kills import FINISHED, kill, stopped_at_rename
from tests.support.stores import COMMAND, command, published_bytes
from tests.support.stories import Cause, write_story

FIXTURES = Path(__file__).parents[1] / "fixtures"
HANGS = {
    1: [246, 261, 287, 289, 289, 265, 188, 315, 289, 297, 307, 287],
    2: [233, 257, 271, 264, 279, 188, 187, 313, 288, 295, 304, 282],
}
TOP = {
    1: [("44936a986b3e", "Layout::Reflow", 39395, 84), ("900114d364ca", "Idle::Wait", 24000, 120)],
    2: [("44936a986b3e", "Layout::Reflow", 38843, 83), ("900114d364ca", "Idle::Wait", 23800, 119)],
}
CLIENTS = {1: 120, 2: 119}
EACH_FORMAT = pytest.mark.parametrize("format", [1, 2])


@pytest.fixture
def store(tmp_path, monkeypatch, format):
    monkeypatch.delenv("HANG_ASSETS_CLIENT_KEY")
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-20")
    with tarfile.open(FIXTURES / f"format-{format}.tar.xz") as archive:
        archive.extractall(tmp_path / "out", filter="data")
    return tmp_path / "out"


def listing(store, *arguments, dataset="firefox"):
    return json.loads(command(*arguments, "--json", "--dataset", dataset, "--out", store).stdout)


@EACH_FORMAT
def test_a_store_answers_as_it_stands(store, format):
    days = listing(store, "status")
    assert [day["hangs"] for day in days] == HANGS[format]
    assert {day["state"] for day in days} == {"published"}
    assert days[-1]["quarantined"] == {"not_json": 1}
    assert [(row["id"], row["function"], row["total"], row["clients"]) for row in listing(store, "top")][:2] == TOP[
        format
    ]
    regression = listing(store, "findings")[0]
    assert (regression["id"], regression["kind"], regression["onset"]) == ("0724fb5c", "regression", "2026-04-08")
    assert listing(store, "verdict", "1")["verdict"] == "fixed"
    assert [(row["function"], row["total"]) for row in listing(store, "top", dataset="server")] == [
        ("parse", 200),
        ("draw", 7),
    ]


@EACH_FORMAT
def test_a_store_is_redone_without_its_input_and_takes_a_new_day(store, tmp_path, format):
    before = published_bytes(store)
    command("run", "--force", "--date", "2026-04-12", "--dataset", "firefox", "--out", store)
    assert published_bytes(store) == before
    assert (store / "site" / "index.html").exists()

    write_story(tmp_path, [Cause("Main::Run > Layout::Reflow", hangs=160)], days=[12])
    command("run", "--pings", tmp_path / "pings", "--out", store)
    assert len(listing(store, "status")) == 13
    # The same clients send every day, so another key for their hashes would double the union.
    series = json.loads(published_bytes(store)["hangs_timeseries_main.json"])
    assert series["totalUsers"]["d28"] == CLIENTS[format]
    assert listing(store, "findings")[0]["id"] == "0724fb5c"
    assert command("status", "--alerts", "--out", store).stdout.count("regression in Layout::Reflow") == 1


@pytest.mark.parametrize("format", [2])
def test_format_2_keeps_its_labels_suspects_uploads_and_token(store):
    def totals(dataset, label):
        return {row["function"]: row["total"] for row in listing(store, "top", "--where", label, dataset=dataset)}

    assert totals("server", "host=a") == {"parse": 200, "draw": 7}
    assert totals("cpu", "host=b") == {"work": 30}
    assert upload_token(Store(store)).admits(f"Bearer {TOKEN}")

    command("run", "--dataset", "app", "--out", store)
    assert totals("app", "release=1.0") == {"save app.py": 1000, "load app.py": 300}
    assert listing(store, "status", dataset="app")[0]["hang_rate"]["seconds_per_hour"] == pytest.approx(26)
    assert command("status", "--alerts", "--out", store).stdout.count("check budget") == 1

    shutil.rmtree(store / "warehouse/shop/hotspot_history")
    command("run", "--dataset", "shop", "--out", store)
    (finding,) = listing(store, "findings", dataset="shop")
    assert (finding["id"], finding["owners"]) == ("dc335d96", ["@example/shop"])
    assert [suspect["summary"] for suspect in finding["suspects"]] == ["Do all of step 3"]


@pytest.mark.service
@pytest.mark.parametrize("format", [1])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_migration_that_is_killed_at_any_point_loses_nothing(store, tmp_path):
    before = published_bytes(store)
    for rename_number in itertools.count(step=3):
        copy = shutil.copytree(store, tmp_path / f"killed-{rename_number}")
        status = stopped_at_rename(rename_number, kill, partial(open_workspace, copy))
        workspace = open_workspace(copy)
        assert [len(dataset.manifest().days) for dataset in workspace.datasets()] == [12, 2]
        assert workspace.dataset().settings.symbols == ("/srv/example/symbols",)
        assert published_bytes(copy) == before
        if status == FINISHED:
            break
    assert rename_number > 0

    # The rebuild that follows is killed too, once its first day is done.
    rebuild = subprocess.Popen([*COMMAND, "status", "--out", store], stderr=subprocess.DEVNULL)
    wait_for(lambda: list(store.glob("warehouse/firefox/hotspot_history/*/record.json")))
    rebuild.kill()
    rebuild.wait()
    test_a_store_answers_as_it_stands(store, 1)
