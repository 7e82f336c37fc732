"""The Dagster UI that `hang-assets ui` starts."""

import datetime as dt
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from hang_assets.alerts.ledger import read_ledger
from hang_assets.orchestration.activity import PARTITION_TAG
from hang_assets.orchestration.local.instance import open_instance
from hang_assets.planning.rollups import rollups_cause
from hang_assets.queries.status import dataset_status
from hang_assets.warehouse.workspace import open_workspace
from tests.support.daemon import running_ui, wait_for
from tests.support.pings import hang, ping, write_pings, write_symbols

pytestmark = pytest.mark.browser

DAYS = [dt.date(2026, 4, day) for day in (1, 2, 3)]
ASSETS = [
    "ingested_input",
    "raw_pings",
    "processed_profile",
    "leaf_groups",
    "dashboard_artifacts",
    "hotspot_history",
    "findings",
]
# With no day young enough for the sensor, only the backfill builds any.
SETTINGS = 'out = "out"\npings = "pings"\nsymbols = "symbols"\n[automation]\nmax_age_days = 0\npoll_seconds = 5\n'
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    """Three days are ingested, and none is built. The first has a module without symbols."""
    folder = tmp_path_factory.mktemp("dagster-ui")
    (folder / "hang-assets.toml").write_text(SETTINGS)
    write_symbols(folder / "symbols", "FUNC 1000 100 0 Paint<b>")
    pings = [ping(hang(0x1010), hang("Reflow", 0x1010), date=day) for day in DAYS]
    write_pings(folder / "pings/a.jsonl", [*pings, ping(hang(1), date=DAYS[0], modules=[["xul.pdb", "AB"]])])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HANG_ASSETS_TODAY", "2026-04-04")
        with running_ui(folder) as address, open_instance(open_workspace(folder / "out").store) as instance:
            wait_for(lambda: instance.get_dynamic_partitions("firefox_build_dates") and settled(instance))
            wait_for(lambda: "max_age_days" in last_skip_reason(instance))
            yield SimpleNamespace(folder=folder, address=address, instance=instance)


@pytest.fixture(autouse=True)
def _patient(page):
    page.set_default_timeout(PATIENCE_MS)
    yield
    page.goto("about:blank")  # Or it would go on polling a server that has stopped.


def settled(instance):
    return all(run.is_finished for run in instance.get_runs())


def last_skip_reason(instance):
    states = [state for state in instance.all_instigator_state() if state.instigator_name == "firefox_follow_up"]
    ticks = [tick for state in states for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id)]
    return next(filter(None, (tick.skip_reason for tick in ticks)), "")


def dataset_of(ui):
    return open_workspace(ui.folder / "out").dataset()


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible(timeout=PATIENCE_MS)


def test_the_sensor_names_the_days_that_it_leaves(ui, page):
    page.goto(f"{ui.address}/locations/hang_assets.definitions/sensors/firefox_follow_up")
    page.get_by_role("button", name="0 runs requested").first.click()
    shows(page, f"Out of date, but past max_age_days: {DAYS[0]} (not built)")


def test_a_backfill_from_the_asset_graph_ends_green(ui, page):
    page.goto(f"{ui.address}/asset-groups")
    for asset in ASSETS:
        page.get_by_text(asset, exact=True).first.wait_for()
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="All", exact=True).click()
    dialog.get_by_role("button", name="Launch backfill").click()

    wait_for(lambda: [b for b in ui.instance.get_backfills() if b.status.value != "REQUESTED"])
    wait_for(lambda: not rollups_cause(dataset_of(ui)) and settled(ui.instance))
    # Dagster calls a backfill failed if its last run ends in the middle of a tick, so its runs are the test.
    assert {run.status.value for run in ui.instance.get_runs()} == {"SUCCESS"}
    built = [run.tags[PARTITION_TAG] for run in ui.instance.get_runs() if PARTITION_TAG in run.tags]
    assert sorted(built) == list(map(str, DAYS))
    days = [(day.state, [c.name for c in day.checks if not c.passed]) for day in dataset_status(dataset_of(ui))]
    assert days == [("published", ["symbol_coverage"]), ("published", []), ("published", [])]

    page.goto(f"{ui.address}/assets/firefox/leaf_groups?view=partitions&partition={DAYS[1]}")
    expect(page.get_by_role("cell", name="Paint<b>", exact=True)).to_be_visible(timeout=PATIENCE_MS)


def test_one_check_lists_the_days_in_trouble_and_an_alert_links_to_its_own(ui, page):
    page.goto(f"{ui.address}/assets/firefox/dashboard_site?view=checks&checkDetail=healthy_days")
    shows(page, f"In trouble: {DAYS[0]} (symbol_coverage)")

    (alert,) = wait_for(lambda: read_ledger(dataset_of(ui).store).log)
    assert alert.link.startswith(ui.address)
    page.goto(alert.link)
    shows(page, "Upload the symbols of the modules that it names")


def test_a_daily_assets_checks_can_be_executed_alone(ui, page):
    before = len(ui.instance.get_runs())
    page.goto(f"{ui.address}/assets/firefox/leaf_groups?view=checks")
    page.get_by_role("button", name="Execute all").click()
    wait_for(lambda: len(ui.instance.get_runs()) > before and settled(ui.instance))
    assert {run.status.value for run in ui.instance.get_runs()} == {"SUCCESS"}


def test_a_dataset_that_is_added_to_the_settings_appears_by_itself(ui):
    (ui.folder / "2026-04-04.folded").write_text("main;serve 3\n")
    (ui.folder / "hang-assets.toml").write_text(f'{SETTINGS}[datasets.server]\nprofiles = "2026-04-04.folded"\n')
    wait_for((ui.folder / "out/site/dashboard/server/index.json").exists)
