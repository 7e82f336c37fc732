"""The Dagster UI that `hang-assets ui` starts."""

import datetime as dt

import pytest
from playwright.sync_api import expect

from hang_assets.orchestration.activity import PARTITION_TAG
from hang_assets.orchestration.local.instance import open_instance
from hang_assets.planning.rollups import rollups_out_of_date
from hang_assets.queries.status import dataset_status
from hang_assets.warehouse.workspace import open_workspace
from tests.support.daemon import running_ui, wait_for
from tests.support.pings import hang, ping, write_pings, write_symbols

pytestmark = pytest.mark.browser

DAYS = [dt.date(2026, 4, day) for day in (1, 2, 3)]
ASSETS = ["raw_pings", "processed_profile", "leaf_groups", "dashboard_artifacts", "hotspot_history", "findings"]
# With no day young enough for the sensor, only the backfill builds any.
SETTINGS = 'out = "out"\npings = "pings"\nsymbols = "symbols"\n[automation]\nmax_age_days = 0\npoll_seconds = 5\n'
PATIENCE_MS = 90_000


def test_a_backfill_from_the_asset_graph_ends_green(tmp_path, page, monkeypatch):
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-04")
    (tmp_path / "hang-assets.toml").write_text(SETTINGS)
    write_symbols(tmp_path / "symbols", "FUNC 1000 100 0 Paint<b>")
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang(0x1010), hang("Reflow", 0x1010), date=day) for day in DAYS])
    page.set_default_timeout(PATIENCE_MS)

    with running_ui(tmp_path) as address, open_instance(open_workspace(tmp_path / "out").store) as instance:
        page.goto(f"{address}/asset-groups")
        for asset in ASSETS:
            page.get_by_text(asset, exact=True).first.wait_for()
        page.get_by_role("button", name="Materialize all").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("button", name="Show all partitions").click()
        dialog.get_by_role("textbox").first.fill(f"[{DAYS[0]}...{DAYS[-1]}]")
        dialog.get_by_role("textbox").first.press("Enter")
        dialog.get_by_role("button", name="Launch backfill").click()

        (backfill,) = wait_for(lambda: [b for b in instance.get_backfills() if b.status.value != "REQUESTED"])
        assert backfill.status.value == "COMPLETED_SUCCESS"
        dataset = open_workspace(tmp_path / "out").dataset()
        wait_for(lambda: not rollups_out_of_date(dataset))
        runs = [run for run in instance.get_runs() if run.job_name != "firefox_ingest"]
        assert sorted(run.tags.get(PARTITION_TAG, "rollups") for run in runs) == [*map(str, DAYS), "rollups"]
        days = [(day.state, [check.passed for check in day.checks]) for day in dataset_status(dataset)]
        assert days == [("published", [True] * 6)] * 3

        page.goto(f"{address}/assets/firefox/leaf_groups?view=partitions&partition={DAYS[1]}")
        expect(page.get_by_role("cell", name="Paint<b>", exact=True)).to_be_visible(timeout=PATIENCE_MS)
        page.goto("about:blank")  # Or it would go on polling a server that has stopped.
