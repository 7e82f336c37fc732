"""A week's backfill on deploy/'s own configuration, with Postgres, Redis and two Celery workers."""

import datetime as dt
import os
import shutil
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest

from hang_assets.warehouse.paths import DatasetStore, Store
from hang_assets.warehouse.records import remove_day
from tests.support.cluster import WORKERS, cluster
from tests.support.pings import XUL, hang, ping, write_pings, write_symbols
from tests.support.servers import LOOPBACK, free_ports, wait_for
from tests.support.stores import command, published_bytes
from tests.support.webhooks import serving_webhook

pytestmark = pytest.mark.service

WEEK = [f"2026-04-0{day}" for day in range(1, 8)]
FATAL_DAY = WEEK[3]


def module_of(date):
    return [XUL[0], date.replace("-", "") + XUL[1][8:]]


class SymbolServer(ThreadingHTTPServer):
    """Can keep one download waiting, which holds a run in the middle of a step."""

    def __init__(self, folder):
        super().__init__((LOOPBACK, 0), partial(SymbolHandler, directory=folder))
        self.hold, self.holding, self.release = None, threading.Event(), threading.Event()


class SymbolHandler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.server.hold and self.server.hold in self.path:
            self.server.hold = None
            self.server.holding.set()
            self.server.release.wait()
        else:
            super().do_GET()


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    for number, date in enumerate(WEEK):
        records = [f"FUNC {0x1000 * n:x} 100 0 Function{n}" for n in range(1, 9)]
        write_symbols(folder / "symbols", *records, module=module_of(date))
        hangs = [hang("main", 0x1000 * (n % 8 + 1), 0x1000 * (n % 3 + 1), ms=130 + n + number) for n in range(40)]
        pings = [ping(one, date=date, client=n % 9, modules=[module_of(date)]) for n, one in enumerate(hangs)]
        write_pings(folder / "pings" / f"{date}.jsonl", pings)
    with SymbolServer(folder / "symbols") as symbols, serving_webhook() as webhook:
        threading.Thread(target=symbols.serve_forever, daemon=True).start()
        config = folder / "hang-assets.toml"
        sources = f'pings = "pings"\nsymbols = "http://{LOOPBACK}:{symbols.server_port}"\n'
        config.write_text(f"{sources}[automation]\npoll_seconds = 5\nmax_age_days = 0\n")
        command("run", "--config", config, "--out", folder / "local")
        expected = published_bytes(folder / "local")
        assert all(b"Function8" in expected[f"hangs_main_{date.replace('-', '')}.json"] for date in WEEK)
        with cluster(folder, config, folder / "out", HANG_ASSETS_ALERT_URLS=webhook.url) as stack:
            yield SimpleNamespace(
                cluster=stack, symbols=symbols, webhook=webhook, config=config, out=folder / "out", expected=expected
            )
        symbols.release.set()
        symbols.shutdown()


def start_backfill(week, dates=WEEK, daily_only=False):
    """Do as the UI does for "Materialize all", once the input is ingested and none of the days is built or cached.

    Dagster starts each stage of a backfill on a tick of 30 s, so `daily_only` leaves the rollups to the sensor.
    """
    query = '{ assetNodeOrError(assetKey: {path: ["firefox", "raw_pings"]}) { ... on AssetNode { partitionKeys } } }'
    wait_for(lambda: week.cluster.ask(query)["partitionKeys"] == WEEK, "the partitions", seconds=300, pause=2)
    shutil.rmtree(week.out / "cache", ignore_errors=True)
    for date in dates:
        remove_day(DatasetStore(Store(week.out), "firefox"), dt.date.fromisoformat(date))
    nodes = week.cluster.ask("{ assetNodes { assetKey { path } isPartitioned } }")
    assets = [node["assetKey"] for node in nodes if node["isPartitioned"] or not daily_only]
    launch = """mutation($params: LaunchBackfillParams!) {
        launchPartitionBackfill(backfillParams: $params) {
            ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
    answer = week.cluster.ask(launch, params={"assetSelection": assets, "partitionNames": dates})
    assert "backfillId" in answer, answer
    return answer["backfillId"]


def day_runs(week, backfill):
    query = """query($id: String!) { runsOrError(filter: {tags: [{key: "dagster/backfill", value: $id}]}) {
        ... on Runs { results { id status tags { key value } } } } }"""
    runs = []
    for run in reversed(week.cluster.ask(query, id=backfill)["results"]):
        tags = {tag["key"]: tag["value"] for tag in run["tags"]}
        if date := tags.get("dagster/partition"):
            runs.append(SimpleNamespace(date=date, status=run["status"], task=tags.get("dagster-celery/task_id")))
    return runs


def finish(week, backfill):
    query = "query($id: String!) { partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"

    def status():
        return week.cluster.ask(query, id=backfill)["status"]

    wait_for(lambda: status() not in ("REQUESTED", "FAILING"), "the backfill", seconds=600, pause=3)
    # Dagster calls a backfill failed if its last run ends in the middle of a tick, so the runs and files are the test.
    wait_for(lambda: published_bytes(week.out) == week.expected, "the files of a local run", seconds=300, pause=1)
    return day_runs(week, backfill)


def worker_of(week, run):
    logs = {name: (week.out.parent / f"{name}.log").read_text() for name in WORKERS}
    (name,) = [name for name, log in logs.items() if f"[{run.task}] received" in log]
    return name


def test_a_backfill_uses_both_workers_and_gives_the_bytes_of_a_local_run(week):
    runs = finish(week, start_backfill(week))

    assert sorted((run.date, run.status) for run in runs) == [(date, "SUCCESS") for date in WEEK]
    assert {worker_of(week, run) for run in runs} == set(WORKERS)
    (port,) = free_ports(1)
    week.cluster.start("site", "--host", LOOPBACK, "--port", port, port=port)
    served = httpx.get(f"http://{LOOPBACK}:{port}/data/hangs_main_current.json", trust_env=False)
    assert served.content == week.expected["hangs_main_current.json"]


def test_a_backfill_outlives_a_worker_that_is_killed_in_mid_run(week):
    dates = [FATAL_DAY, WEEK[-1]]
    week.symbols.holding.clear()
    week.symbols.hold = module_of(FATAL_DAY)[1]
    backfill = start_backfill(week, dates, daily_only=True)
    assert week.symbols.holding.wait(300)
    (doomed,) = [run for run in day_runs(week, backfill) if run.date == FATAL_DAY]
    assert doomed.status == "STARTED"
    # The whole worker, as when its host is lost, so that nothing is left to report the failure.
    name = worker_of(week, doomed)
    os.killpg(week.cluster.workers[name].pid, signal.SIGKILL)

    try:
        runs = finish(week, backfill)
    finally:
        week.cluster.workers[name] = week.cluster.start("worker", f"--hostname={name}", name=name)

    assert [run.status for run in runs if run.date == FATAL_DAY] == ["FAILURE", "SUCCESS"]
    assert sorted(run.date for run in runs if run.status == "SUCCESS") == dates
    assert len(runs) == len(dates) + 1


def test_the_daemon_takes_late_pings_and_alerts_of_a_bad_file(week):
    folder, local = week.config.parent, week.config.parent / "local"
    late = ping(hang("main", "late"), date=WEEK[1], client=99, modules=[module_of(WEEK[1])])
    write_pings(folder / "pings" / "late.jsonl", [late])
    (folder / "pings" / "broken.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    week.config.write_text(week.config.read_text().replace("max_age_days = 0", "max_age_days = 3650"))
    command("run", "--config", week.config, "--out", local, status=2)
    assert published_bytes(local) != week.expected

    wait_for(lambda: published_bytes(week.out) == published_bytes(local), "the late ping", seconds=600, pause=1)
    wait_for(lambda: "broken.jsonl.gz" in str(week.webhook.received), "the alert")
