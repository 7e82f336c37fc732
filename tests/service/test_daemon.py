"""The real daemon, as `hang-assets ui` starts it."""

import datetime as dt
import json

import dagster as dg
import pytest

from hang_assets.orchestration.activity import COMMAND_TAG, PARTITION_TAG
from hang_assets.orchestration.local.instance import open_instance
from hang_assets.warehouse.workspace import open_workspace
from tests.support.daemon import running_ui, wait_for
from tests.support.faults import misstate_first_ping
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import command, daily_file, totals_by_stack
from tests.support.webhooks import SECRET, serving_webhook

pytestmark = pytest.mark.service

TODAY = dt.date(2026, 4, 20)
LATE, YOUNG, ANCIENT = (TODAY - dt.timedelta(days=age) for age in (14, 1, 61))
SETTINGS = 'out = "out"\npings = "pings"\n[automation]\npoll_seconds = 2\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    (folder / "hang-assets.toml").write_text(SETTINGS)
    write_pings(
        folder / "pings/first.jsonl", [ping(hang("Paint"), date=date, document=date.day) for date in (LATE, YOUNG)]
    )
    return folder


@pytest.fixture(scope="module")
def webhook():
    with serving_webhook() as webhook:
        yield webhook


@pytest.fixture(scope="module")
def environment(webhook):
    return {"HANG_ASSETS_TODAY": str(TODAY), "HANG_ASSETS_ALERT_URLS": webhook.url}


@pytest.fixture(scope="module")
def instance(folder, environment):
    command("run", cwd=folder, **environment)
    with running_ui(folder, **environment), open_instance(open_workspace(folder / "out").store) as instance:
        yield instance
    assert SECRET not in (folder / "ui.log").read_text()


def daemon_runs(instance):
    runs = reversed(instance.get_runs())
    return [(r.job_name, r.tags.get(PARTITION_TAG), r.status.value) for r in runs if COMMAND_TAG not in r.tags]


def settle(instance):
    """Wait until each sensor has twice found nothing to do."""

    def quiet():
        newest = instance.get_run_records(limit=1)[0]
        states = [s for s in instance.all_instigator_state() if s.instigator_name.endswith(("input", "up", "alerts"))]
        after = newest.update_timestamp.replace(tzinfo=dt.UTC).timestamp()
        ticks = [instance.get_ticks(s.instigator_origin_id, s.selector_id, after=max(after, began)) for s in states]
        skipped = [sum(tick.status.value == "SKIPPED" for tick in own) for own in ticks]
        return newest.dagster_run.is_finished and len(states) == 3 and min(skipped) >= 2

    began = dt.datetime.now(dt.UTC).timestamp()
    wait_for(quiet)


def test_late_pings_redo_their_day_alone(folder, instance, environment):
    before = len(daemon_runs(instance))
    late = [ping(hang("Paint", ms=300), hang("Reflow", ms=500), date=LATE), ping(hang("Paint"), date=ANCIENT)]
    write_pings(folder / "pings/late.jsonl", late)
    settle(instance)

    assert daemon_runs(instance)[before:] == [
        ("firefox_ingest", None, "SUCCESS"),
        ("firefox_day", str(LATE), "SUCCESS"),
        ("firefox_rollup", None, "SUCCESS"),
    ]
    dataset = open_workspace(folder / "out").dataset()
    assert totals_by_stack(daily_file(dataset, date=LATE)) == {"Paint": (500, 2), "Reflow": (500, 1)}
    site = dataset.store.published
    assert (site / "hangs_main_current.json").read_bytes() == (site / f"hangs_main_{LATE:%Y%m%d}.json").read_bytes()
    straggler = json.loads(command("status", "--json", cwd=folder, **environment).stdout)[0]
    assert (straggler["date"], straggler["state"], straggler["waiting"]) == (str(ANCIENT), "out of date", 1)
    freshness = dg.AssetCheckKey(dg.AssetKey(["firefox", "dashboard_site"]), "freshness")
    assert instance.get_latest_asset_check_evaluation_record(freshness).status.value == "SUCCEEDED"


def test_each_failed_check_and_its_recovery_is_announced_once(folder, instance, webhook, environment):
    misstate_first_ping(open_workspace(folder / "out").dataset(), YOUNG)
    faulty = ping(hang("Paint", ms=-1), date=LATE, document=100)
    write_pings(folder / "pings/more.jsonl", [ping(hang("Paint"), date=YOUNG), faulty])
    settle(instance)
    command("run", "--date", YOUNG, status=1, cwd=folder, **environment)

    assert sorted(webhook.titles) == [
        f"firefox {LATE}: warning from check rejected_share",
        f"firefox {YOUNG}: blocking check conservation failed",
    ]
    assert [status for _, _, status in daemon_runs(instance)].count("FAILURE") == 1
    assert "/assets/firefox/leaf_groups?view=checks&checkDetail=conservation" in webhook.received[-1]["message"]

    corrected = [ping(hang("Paint", ms=300), date=date, document=id) for date, id in ((LATE, 100), (YOUNG, YOUNG.day))]
    write_pings(folder / "pings/corrected.jsonl", corrected)
    settle(instance)
    assert sorted(webhook.titles[2:]) == [
        f"firefox {LATE}: recovered: check rejected_share passes",
        f"firefox {YOUNG}: recovered: check conservation passes",
    ]
