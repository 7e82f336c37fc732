"""The sensors, ticked by hand against a real instance, with the runs that they request executed in turn."""

import datetime as dt
import shutil

import dagster as dg
import pytest

from hang_assets.alerts.ledger import read_ledger
from hang_assets.orchestration.activity import COMMAND_TAG, step_failures
from hang_assets.orchestration.defs.factory import store_definitions
from hang_assets.orchestration.run_lock import command_at_work
from hang_assets.pipeline.ingestion import ingest
from hang_assets.planning.days import due_days
from hang_assets.warehouse.run_log import read_run_log
from hang_assets.warehouse.workspace import open_workspace
from tests.support.faults import misstate_first_ping
from tests.support.pings import DATE, hang, ping, write_pings, write_symbols
from tests.support.sensors import Daemon
from tests.support.stores import DAY, build_days, daily_file, open_dataset, totals_by_stack


@pytest.fixture
def age(monkeypatch):
    """Sets how many days old DAY is."""

    def set_age(days):
        monkeypatch.setenv("HANG_ASSETS_TODAY", str(DAY + dt.timedelta(days=days)))

    set_age(1)
    return set_age


@pytest.fixture
def dataset(tmp_path, age):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang(0x1010))])
    return open_dataset(tmp_path)


def test_everything_is_on_by_default(dataset):
    repository = store_definitions(dataset.workspace.store.root).get_repository_def()
    assert [sensor.default_status.value for sensor in repository.sensor_defs] == ["RUNNING"] * 4
    assert [(s.cron_schedule, s.default_status.value) for s in repository.schedule_defs] == [("0 6 * * *", "RUNNING")]


def test_a_day_is_built_redone_with_its_symbols_and_judged_once_it_settles(tmp_path, dataset, age):
    write_pings(tmp_path / "pings/straggler.jsonl", [ping(hang("Old"), date=DAY - dt.timedelta(days=60))])
    daemon = Daemon(dataset)
    assert daemon.work() == ["ingest", DATE, "rollup"]

    write_symbols(tmp_path / "symbols", "FUNC 1000 100 0 Paint")
    daemon.execute(daemon.definitions.resolve_schedule_def("firefox_daily").job_name)
    assert daemon.work() == [DATE, "rollup"]
    assert totals_by_stack(daily_file(dataset)) == {"Paint@xul": (200, 1)}

    age(5)
    assert "provisional" in read_run_log(dataset.store, DAY).checks["volume"].summary
    assert daemon.work() == ["rollup"]
    assert "provisional" not in read_run_log(dataset.store, DAY).checks["volume"].summary

    shutil.rmtree(dataset.workspace.store.site)
    age(61)
    assert daemon.work() == ["rollup"]


def test_a_failing_day_is_followed_by_the_rollups_and_tried_again_only_the_next_day(dataset, age):
    ingest(dataset)
    misstate_first_ping(dataset, DAY)
    daemon = Daemon(dataset)
    assert daemon.work() == [DATE, "rollup"]
    assert read_run_log(dataset.store, DAY).faults[0].startswith("conservation failed")
    age(2)
    assert [request.partition_key for request in daemon.tick("follow_up").run_requests] == [DATE]


def test_an_unreadable_profile_is_tried_and_alerted_once(tmp_path, age):
    (tmp_path / "broken.cpuprofile").write_text("{")
    dataset = open_dataset(tmp_path, "node", profiles=[str(tmp_path / "broken.cpuprofile")])
    daemon = Daemon(dataset)
    assert daemon.work() == ["ingest"]
    daemon.tick("alerts")
    daemon.tick("alerts")
    (tmp_path / "broken.cpuprofile").unlink()
    daemon.tick("alerts")
    assert [(event.kind, event.failing) for event in read_ledger(dataset.store).log] == [
        ("input", True),
        ("input", False),
    ]


def test_sensors_see_what_a_later_command_remembered(tmp_path, dataset):
    ingest(dataset)
    daemon = Daemon(dataset)
    assert not daemon.tick("new_input").run_requests
    open_dataset(tmp_path, pings=[str(write_pings(tmp_path / "elsewhere/b.jsonl", [ping(hang("Paint"))]))])
    assert daemon.tick("new_input").run_requests


def test_sensors_wait_for_commands_and_runs_but_not_for_a_killed_command(tmp_path, dataset):
    dataset = build_days(tmp_path)
    daemon = Daemon(dataset)
    with command_at_work(dataset.store):
        assert not daemon.tick("follow_up").run_requests
    launched = daemon.add_run(dg.DagsterRunStatus.STARTED)
    assert not daemon.tick("follow_up").run_requests
    daemon.instance.report_run_failed(launched)
    killed = daemon.add_run(dg.DagsterRunStatus.STARTED, **{COMMAND_TAG: "firefox"})
    assert [request.job_name for request in daemon.tick("follow_up").run_requests] == ["firefox_rollup"]
    assert daemon.instance.get_run_by_id(killed.run_id).status.value == "CANCELED"


def test_a_run_whose_process_died_is_alerted_unless_it_was_tried_again(tmp_path, dataset):
    dataset = build_days(tmp_path)
    daemon = Daemon(dataset)
    sensor = daemon.definitions.resolve_sensor_def("hang_assets_lost_runs")
    runs = [daemon.add_run(dg.DagsterRunStatus.STARTED) for _ in range(2)]
    for run, alerts in zip(runs, ([], [("run: The worker is gone.", runs[1].run_id)]), strict=True):
        event = daemon.instance.report_run_failed(run, "The worker is gone.")
        sensor(dg.build_run_status_sensor_context(sensor.name, event, daemon.instance, run).for_run_failure())
        daemon.tick("alerts")
        assert [(event.detail, event.link[-36:]) for event in read_ledger(dataset.store).log] == alerts
    assert [day.date for day in due_days(dataset)] == [DAY]


def test_freshness_warns_while_nothing_runs(tmp_path, dataset, age):
    daemon = Daemon(build_days(tmp_path))
    daemon.instance.report_runless_asset_event(dg.AssetMaterialization(["firefox", "dashboard_site"]))
    reported = []
    for days in (2, 2, 3, 3):
        age(days)
        reported += [(event.check_name, event.passed) for event in daemon.tick("alerts").asset_events]
    assert reported == [("freshness", True), ("freshness", False)]
    (event,) = read_ledger(dataset.store).log
    assert event.detail.startswith("The newest build date is 2026-04-01; its age in days is 3, and the limit is 2. ")


@pytest.mark.parametrize("stops", [1, 3])
def test_a_day_that_was_stopped_is_tried_again_and_then_alerted(dataset, stops):
    ingest(dataset)
    daemon = Daemon(dataset)
    for _ in range(stops):
        assert [request.partition_key for request in daemon.tick("follow_up").run_requests] == [DATE]
    assert daemon.work() == ([DATE, "rollup"] if stops == 1 else ["rollup"])
    daemon.tick("alerts")
    alerts = [event.detail for event in read_ledger(dataset.store).log if event.kind == "run"]
    assert alerts == ([] if stops == 1 else ["run: it was stopped 3 times before it finished"])


@pytest.mark.parametrize("name", ["rules", "settings"])
def test_a_typo_is_alerted_once_and_work_goes_on_as_before(tmp_path, age, name):
    files = {"rules": tmp_path / "rules.toml", "settings": tmp_path / "hang-assets.toml"}
    files["rules"].write_text('extends = "firefox"\n[hangs]\nmin_ms = 256\n')
    files["settings"].write_text(
        'out = "out"\npings = "pings"\nrules = "rules.toml"\n[checks]\nmax_rejected_share = 1\n'
    )
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("Short", ms=200), hang("Long", ms=300))])
    workspace = open_workspace(config=files["settings"])
    workspace.remember()
    good = files[name].read_text()
    files[name].write_text(good + "typo = 1\n")

    daemon = Daemon(workspace.dataset(), files["settings"])
    assert daemon.work() == ["ingest", DATE, "rollup"]
    assert totals_by_stack(daily_file(workspace.dataset())) == {"Long": (300, 1)}
    daemon.tick("alerts")
    daemon.tick("alerts")
    files[name].write_text(good)
    daemon.tick("alerts")
    began, ended = read_ledger(workspace.dataset().store).log
    assert (began.name, began.failing, ended.failing) == (f"the {name} file", True, False)
    assert "unknown key `typo`" in began.detail


def test_old_days_are_named_and_one_job_has_them_built(dataset, age):
    age(61)
    daemon = Daemon(dataset)
    assert daemon.work() == ["ingest"]
    assert daemon.tick("follow_up").skip_message == (
        f"Out of date, but past max_age_days: {DATE} (not built). To build them, launch the job firefox_catch_up."
    )
    assert daemon.execute("firefox_catch_up").success
    assert daemon.work() == [DATE, "rollup"]
    assert daemon.tick("follow_up").skip_message == "Everything is up to date."


def test_partitions_are_the_days_with_input_in_order(tmp_path, dataset):
    daemon = Daemon(dataset)
    daemon.execute("firefox_ingest")
    daemon.instance.add_dynamic_partitions("firefox_build_dates", ["2026-03-15"])
    result = daemon.execute("firefox_day", partition_key="2026-03-15")
    assert step_failures(result.get_step_failure_events()).startswith("There is no input for 2026-03-15")
    assert not result.get_asset_check_evaluations()
    assert not list(dataset.workspace.store.root.rglob("*2026-03-15*"))

    write_pings(tmp_path / "pings/b.jsonl", [ping(hang("Paint"), date="2026-03-01")])
    daemon.execute("firefox_ingest")
    assert daemon.instance.get_dynamic_partitions("firefox_build_dates") == ["2026-03-01", DATE]
