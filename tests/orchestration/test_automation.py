"""The sensors, ticked by hand against a real instance, with the runs that they request executed in turn."""

import datetime as dt
import shutil

import dagster as dg
import pytest

from hang_assets.alerts.ledger import read_ledger
from hang_assets.orchestration.activity import COMMAND_TAG, PARTITION_TAG
from hang_assets.orchestration.factory import workspace_definitions
from hang_assets.orchestration.run_lock import command_at_work
from hang_assets.pipeline.ingestion import ingest
from hang_assets.planning.days import due_days
from hang_assets.warehouse.run_log import read_run_log
from hang_assets.warehouse.workspace import open_workspace
from tests.support.faults import misstate_first_ping
from tests.support.pings import DATE, hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, build_days, daily_file, open_dataset, totals_by_stack

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Daemon:
    def __init__(self, dataset):
        self.instance = dg.DagsterInstance.ephemeral()
        self.reopen = lambda: open_workspace(dataset.workspace.store.root)
        self.definitions = workspace_definitions(self.reopen(), self.reopen)
        self.prefix, self.cursors = dataset.name, {}

    def tick(self, name):
        sensor = self.definitions.resolve_sensor_def(f"{self.prefix}_{name}")
        context = dg.build_sensor_context(self.instance, self.cursors.get(name), definitions=self.definitions)
        tick = sensor.evaluate_tick(context)
        self.cursors[name] = tick.cursor
        return tick

    def execute(self, job, config=None, **options):
        job = workspace_definitions(self.reopen()).resolve_job_def(job)
        return job.execute_in_process(QUIET | (config or {}), self.instance, raise_on_error=False, **options)

    def work(self):
        """What was run until the sensors fell silent."""
        done = []
        while requests := self.tick("new_input").run_requests or self.tick("follow_up").run_requests:
            for request in requests:
                job = request.job_name or f"{self.prefix}_ingest"
                options = {"partition_key": request.partition_key, "asset_selection": request.asset_selection}
                self.execute(job, request.run_config, tags=request.tags, **options)
                done.append(request.partition_key or job.removeprefix(f"{self.prefix}_"))
            assert len(done) < 10, done
        return done

    def add_run(self, status, **tags):
        run = dg.DagsterRun("firefox_day", status=status, tags={PARTITION_TAG: DATE} | tags)
        return self.instance.add_run(run)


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
    repository = workspace_definitions(dataset.workspace).get_repository_def()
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
    assert daemon.work() == [DATE, "rollup"]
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
    assert event.detail == "The newest build date is 2026-04-01; its age in days is 3, and the limit is 2"
