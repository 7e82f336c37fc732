"""Whatever a result was built from, a change in it is followed by the next run, with no flag."""

import datetime as dt
import json

import dagster as dg
import pytest

from hang_assets.orchestration.local import runner
from hang_assets.orchestration.local.instance import open_instance
from hang_assets.orchestration.local.materializing import Materializer
from hang_assets.planning.days import due_days
from hang_assets.planning.rollups import rollups_cause
from hang_assets.queries.status import dataset_status
from hang_assets.warehouse import records
from hang_assets.warehouse.run_log import read_run_log
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY

NEXT = DAY + dt.timedelta(days=1)
SETTINGS = f'pings = "pings"\nworkers = 1\n[[bugs]]\nid = 1\ntags = ["Paint"]\nfixed_in = {NEXT}\n'


def run(folder, more="", **options):
    (folder / "hang-assets.toml").write_text(SETTINGS + more)
    workspace = open_workspace(config=folder / "hang-assets.toml")
    report = runner.run(workspace, ["firefox"], **options)
    assert not report.failures
    return workspace.dataset(), [date for _, date in report.built]


def failing(dataset):
    return [[check.name for check in day.checks if not check.passed] for day in dataset_status(dataset)]


@pytest.fixture
def folder(tmp_path):
    pings = [ping(hang("Paint"), date=date) for date in [DAY] * 120 + [NEXT] * 20]
    write_pings(tmp_path / "pings/a.jsonl", pings)
    return tmp_path


def test_a_new_results_version_is_followed_by_the_site_the_findings_and_the_tag_sums(folder, monkeypatch):
    dataset, _ = run(folder)
    store = dataset.store
    derived = [store.replay_file, store.tag_sums_file(DAY), store.index_file]
    before, folders = [path.read_bytes() for path in derived], set(store.dashboard.glob("main.*/"))
    assert not due_days(dataset) and not rollups_cause(dataset)

    monkeypatch.setattr(records, "RESULTS_VERSION", records.RESULTS_VERSION + 1)
    assert [(day.reason, day.is_too_old) for day in due_days(dataset)] == [("new version of Hang Assets", False)] * 2
    assert run(folder)[1] == [DAY, NEXT]
    assert all(path.read_bytes() != old for path, old in zip(derived, before, strict=True))
    assert folders.isdisjoint(store.dashboard.glob("main.*/"))
    assert not due_days(dataset) and not rollups_cause(dataset)


def test_days_are_judged_again_after_other_days_and_after_new_limits(folder):
    assert failing(run(folder, dates=[NEXT])[0]) == [[], []]
    dataset, built = run(folder)
    assert (built, failing(dataset)) == ([DAY], [[], ["volume"]])
    assert read_run_log(dataset.store, "rollups").checks["healthy_days"].summary == f"In trouble: {NEXT} (volume)"
    assert json.loads(dataset.store.index_file.read_bytes())["days"][1]["failed_checks"]

    dataset, built = run(folder, "[checks]\nmax_volume_factor = 10\n")
    assert (built, failing(dataset)) == ([], [[], []])
    key = dg.AssetCheckKey(dg.AssetKey(["firefox", "raw_pings"]), "volume")
    with open_instance(dataset.workspace.store) as instance:
        latest = instance.get_latest_asset_check_evaluation_record(key).evaluation
    assert (latest.partition, latest.passed, latest.metadata["recordings"].value) == (str(NEXT), True, 20)

    checks_alone = Materializer(dataset.workspace).definitions.resolve_job_def("firefox_day")
    with open_instance(dataset.workspace.store) as instance:
        result = checks_alone.get_subset(asset_selection=set(), asset_check_selection={key}).execute_in_process(
            instance=instance
        )
    assert [check.description for check in result.get_asset_check_evaluations()] == ["It passes on all 2 days"]


def test_input_that_a_flag_added_once_leaves_the_rollups_current(folder):
    (folder / "hang-assets.toml").write_text(SETTINGS)
    extra = write_pings(folder / "extra/a.jsonl", [ping(hang("Paint"))])
    flags = {"firefox": {"pings": [str(extra)]}}
    runner.run(open_workspace(config=folder / "hang-assets.toml", datasets=flags), ["firefox"], [DAY])
    assert not rollups_cause(open_workspace(config=folder / "hang-assets.toml").dataset())
