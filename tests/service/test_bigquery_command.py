"""`hang-assets run` with the settings file that docs/firefox.md shows."""

import json

import pytest

from tests.support.bigquery import TABLE, bigquery
from tests.support.pings import hang, ping
from tests.support.stores import command

pytestmark = pytest.mark.service


def test_run_reports_a_refused_query_then_builds_the_days_and_then_asks_for_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-03")
    settings = f'[bigquery]\nbilling_project = "billed"\ntable = "{TABLE}"\nsubmission_days = 2\n'
    (tmp_path / "hang-assets.toml").write_text(settings)
    with bigquery(monkeypatch) as server:
        server.rows = [ping(hang("main", "work"), date=f"2026-04-0{1 + n % 2}", client=n) for n in range(121)]
        server.fault = "denied"
        assert f"bigquery://{TABLE}/2026-04-01" in command("run", cwd=tmp_path, status=2).stderr
        server.fault = None
        command("run", cwd=tmp_path)
        assert server.queried_days() == ["2026-04-01", "2026-04-02"]
        assert "0 days built, 2 up to date" in command("run", cwd=tmp_path).stderr
        assert server.queried_days() == []
    days = json.loads(command("status", "--json", cwd=tmp_path).stdout)
    assert [(day["date"], day["pings"]) for day in days] == [("2026-04-01", 61), ("2026-04-02", 60)]
