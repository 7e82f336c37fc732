"""What `hang-assets run` announces, with no daemon."""

import datetime as dt
import json

import msgspec
import pytest

from hang_assets.alerts.channels import URLS_VARIABLE
from hang_assets.alerts.conditions import send_alerts
from hang_assets.alerts.ledger import read_ledger
from hang_assets.cli.commands import status
from hang_assets.history.finding import Finding
from hang_assets.orchestration.local import runner
from hang_assets.pipeline.ingestion import ingest
from hang_assets.storage.files import write_json
from hang_assets.warehouse.run_log import CheckResult, record_checks
from tests.support.faults import misstate_first_ping
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, build_days, open_dataset
from tests.support.webhooks import serving_webhook


@pytest.fixture
def webhook(monkeypatch):
    with serving_webhook() as webhook:
        monkeypatch.setenv(URLS_VARIABLE, webhook.url)
        yield webhook


def run(dataset):
    return runner.run(dataset.workspace, [dataset.name])


def test_a_blocking_check_and_a_warning_send_one_message_each_and_one_on_recovery(tmp_path, webhook, capsys):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("Paint"), hang("Paint", ms=-1), document=1)])
    dataset = open_dataset(tmp_path)
    ingest(dataset)
    misstate_first_ping(dataset, DAY)
    (failure,) = run(dataset).failures
    assert run(dataset).failures == [failure]
    assert failure.startswith("firefox 2026-04-01: conservation failed: Read 2 (201 ms); in the daily files 1 (200 ms)")

    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("Paint"), document=1)])
    assert not run(dataset).failures
    assert webhook.titles == [
        "firefox 2026-04-01: warning from check rejected_share",
        "firefox 2026-04-01: blocking check conservation failed",
        "firefox 2026-04-01: recovered: check rejected_share passes",
        "firefox 2026-04-01: recovered: check conservation passes",
    ]
    assert webhook.received[0]["message"].startswith("50.00% of hangs were rejected")
    assert webhook.received[1]["message"].endswith(
        ":3000/assets/firefox/leaf_groups?view=checks&checkDetail=conservation"
    )
    assert "Build the day again." in webhook.received[1]["message"]

    capsys.readouterr()
    status.status(out=tmp_path / "out")
    assert "blocking check conservation failed" in capsys.readouterr().out
    status.status(alerts=True, as_json=True, out=tmp_path / "out")
    assert [event["failing"] for event in json.loads(capsys.readouterr().out)] == [True, True, False, False]


def test_a_failed_step_is_announced_with_its_cause(tmp_path, webhook):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang(0x1010))])
    dataset = open_dataset(tmp_path)
    (tmp_path / "symbols").rmdir()
    cause = f"The symbol folder {tmp_path / 'symbols'} is gone. Name another with --symbols."
    assert run(dataset).failures == [f"firefox 2026-04-01: {cause}"]
    assert webhook.titles == ["firefox 2026-04-01: the day's run failed"]
    assert webhook.received[0]["message"].startswith(f"processed_profile: {cause}")


def test_a_command_misses_new_days_only_where_they_once_came(tmp_path, monkeypatch):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("Paint"))])
    dataset = build_days(tmp_path)
    for age, alerts in ((100, []), (1, []), (3, ["freshness"])):
        monkeypatch.setenv("HANG_ASSETS_TODAY", str(DAY + dt.timedelta(days=age)))
        send_alerts(dataset, unattended=False)
        assert [event.name for event in read_ledger(dataset.store).log] == alerts


def test_regressions_alert_by_finding_and_their_check_is_silent(tmp_path, webhook):
    dataset = open_dataset(tmp_path)
    record_checks(dataset.store, "rollups", [CheckResult("regressions", False, "1 is open")])
    opened = Finding(id="a", kind="regression", pattern="step", function="Paint", onset=DAY, raised=DAY)
    revised = msgspec.structs.replace(opened, onset=DAY + dt.timedelta(days=1), summary="Worse than it seemed")
    improvement = msgspec.structs.replace(opened, id="b", kind="improvement")
    for finding in (opened, revised, *[msgspec.structs.replace(opened, recovered=DAY)] * 2):
        write_json(dataset.store.root / "findings/findings.json", [finding, improvement])
        send_alerts(dataset, unattended=False)
    assert webhook.titles == [
        "firefox 2026-04-01: regression in Paint",
        "firefox 2026-04-01: recovered: regression in Paint",
    ]


def test_a_regression_that_can_no_longer_be_followed_is_not_called_recovered(tmp_path, webhook):
    dataset = open_dataset(tmp_path)
    opened = Finding(id="a", kind="regression", pattern="step", function="Paint", onset=DAY, raised=DAY)
    for finding in (opened, msgspec.structs.replace(opened, recovered=DAY, lapsed=True)):
        write_json(dataset.store.findings_file, [finding])
        send_alerts(dataset, unattended=False)
    assert webhook.titles[1:] == ["firefox 2026-04-01: can no longer be followed: regression in Paint"]
    assert webhook.received[1]["type"] == "warning"
