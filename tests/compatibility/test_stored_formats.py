"""Stores that released versions wrote. Never remake one: it stands for what users have on their disks.

Format 1 holds twelve days of pings, with a regression in Layout::Reflow, a fixed bug and a quarantined line; and two
days of folded stacks. Its input is gone, and so are the page and the Dagster instance, which any run makes again.
"""

import itertools
import json
import shutil
import subprocess
import tarfile
from functools import partial
from pathlib import Path

import pytest

from hang_assets.warehouse.workspace import open_workspace
from tests.support.daemon import wait_for
from tests.support.kills import FINISHED, kill, stopped_at_rename
from tests.support.stores import COMMAND, command, published_bytes
from tests.support.stories import Cause, write_story

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.delenv("HANG_ASSETS_CLIENT_KEY")
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-20")
    with tarfile.open(FIXTURES / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "out", filter="data")
    return tmp_path / "out"


def listing(store, *arguments, dataset="firefox"):
    return json.loads(command(*arguments, "--json", "--dataset", dataset, "--out", store).stdout)


def test_format_1_answers_as_it_stands(store):
    days = listing(store, "status")
    assert [day["hangs"] for day in days] == [246, 261, 287, 289, 289, 265, 188, 315, 289, 297, 307, 287]
    assert {day["state"] for day in days} == {"published"}
    assert days[-1]["quarantined"] == {"not_json": 1}
    assert [(row["id"], row["function"], row["total"], row["clients"]) for row in listing(store, "top")][:2] == [
        ("44936a986b3e", "Layout::Reflow", 39395, 84),
        ("900114d364ca", "Idle::Wait", 24000, 120),
    ]
    regression = listing(store, "findings")[0]
    assert (regression["id"], regression["kind"], regression["onset"]) == ("0724fb5c", "regression", "2026-04-08")
    assert listing(store, "verdict", "1")["verdict"] == "fixed"
    assert [(row["function"], row["total"]) for row in listing(store, "top", dataset="server")] == [
        ("parse", 200),
        ("draw", 7),
    ]


def test_format_1_is_redone_without_its_input_and_takes_a_new_day(store, tmp_path):
    before = published_bytes(store)
    command("run", "--force", "--date", "2026-04-12", "--dataset", "firefox", "--out", store)
    assert published_bytes(store) == before
    assert (store / "site" / "index.html").exists()

    write_story(tmp_path, [Cause("Main::Run > Layout::Reflow", hangs=160)], days=[12])
    command("run", "--pings", tmp_path / "pings", "--out", store)
    assert len(listing(store, "status")) == 13
    # The same 120 clients send every day, so another key for their hashes would double the union.
    series = json.loads(published_bytes(store)["hangs_timeseries_main.json"])
    assert series["totalUsers"]["d28"] == 120
    assert listing(store, "findings")[0]["id"] == "0724fb5c"
    assert command("status", "--alerts", "--out", store).stdout.count("regression in Layout::Reflow") == 1


@pytest.mark.service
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
    test_format_1_answers_as_it_stands(store)
