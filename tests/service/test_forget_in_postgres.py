"""In a deployment, Dagster's history is in Postgres, and `forget` erases it there."""

import shutil

import dagster as dg
import pytest
from sqlalchemy import inspect, text

from hang_assets import build_definitions
from hang_assets.orchestration.names import update_build_dates
from hang_assets.pipeline.ingestion import ingest
from tests.support.cluster import PASSWORDS, ROOT, postgres
from tests.support.commands import invoke
from tests.support.pings import DATE, hang, ping, write_pings
from tests.support.servers import LOOPBACK, free_ports
from tests.support.stores import open_dataset

pytestmark = pytest.mark.service

SECRET, NEXT = "Zecret", "2026-04-02"


def tables_with(instance, word):
    with instance.event_log_storage.index_connection() as connection:
        rows = {
            name: connection.execute(text(f'SELECT * FROM "{name}"')).all()
            for name in inspect(connection).get_table_names()
        }
    return [name for name, own in rows.items() if word in str([*map(tuple, own)])]


def test_the_runs_of_a_forgotten_day_leave_postgres_and_the_others_stay(tmp_path, monkeypatch):
    home, out, (port,) = tmp_path / "home", tmp_path / "out", free_ports(1)
    home.mkdir()
    shutil.copy(ROOT / "deploy/dagster.yaml", home)
    variables = PASSWORDS | {"POSTGRES_HOST": LOOPBACK, "POSTGRES_PORT": port, "MAX_RUNS": 1}
    variables |= {"CELERY_BROKER_URL": "memory://", "CELERY_RESULT_BACKEND": "cache+memory://"}
    for name, value in (variables | {"DAGSTER_HOME": home, "HANG_ASSETS_OUT": out}).items():
        monkeypatch.setenv(name, str(value))
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("a"), date=NEXT)])
    private = write_pings(tmp_path / "pings/b.jsonl", [ping(hang("a", SECRET), hang("b", SECRET))])
    ingest(dataset := open_dataset(tmp_path))

    with postgres(tmp_path / "postgres.log", port), dg.DagsterInstance.get() as instance:
        update_build_dates(instance, dataset)
        job = build_definitions(out=out).resolve_job_def("firefox_day")
        for date in (NEXT, DATE):
            job.execute_in_process(partition_key=date, instance=instance)
        assert "event_logs" in tables_with(instance, SECRET)

        invoke("forget", "--file", private, "--yes")
        assert tables_with(instance, SECRET) == []
        assert [run.tags["dagster/partition"] for run in instance.get_runs()] == [NEXT]
        assert instance.get_dynamic_partitions("firefox_build_dates") == [NEXT]
