"""Who hears of a regression, and what a team's decision does to it."""

import datetime as dt
import logging

import pytest
from msgspec import structs

from hang_assets.alerts.conditions import send_alerts
from hang_assets.errors import UsageError
from hang_assets.history.finding import Effect, Finding
from hang_assets.history.reporting.attribution import Suspect
from hang_assets.pipeline.ingestion import ingest
from hang_assets.storage.files import write_json
from hang_assets.warehouse.history import read_findings
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, open_dataset
from tests.support.stories import date_of
from tests.support.webhooks import SECRET, serving_webhook

SETTINGS = """\
[datasets.shop]
profiles = "profiles"
owner_channels = { "@Acme/Pay" = "PAY_URLS" }
"""


def regression(id, rate=20, owners=()):
    ratio = rate / 10
    return Finding(
        id=id,
        kind="regression",
        pattern="step",
        function=f"slow_{id}",
        onset=date_of(0),
        raised=date_of(1),
        effect=Effect("profile", 10, rate, ratio, ratio * 0.9, ratio * 1.1),
        suspects=[Suspect("c0ffee" * 6, "Check more", "changes `slow`")],
        owners=list(owners),
    )


def dataset_with(folder, findings, triage=""):
    (folder / "hang-assets.toml").write_text(SETTINGS + triage)
    workspace = open_workspace(folder / "out", folder / "hang-assets.toml")
    workspace.remember()
    write_json(workspace.dataset().store.findings_file, findings)
    return workspace.dataset()


def test_an_owner_hears_of_its_own_regressions_alone(tmp_path, monkeypatch):
    findings = [regression("a", owners=["@acme/pay"]), regression("b", owners=["@acme/web"])]
    with serving_webhook() as everyone, serving_webhook() as payments:
        monkeypatch.setenv("HANG_ASSETS_ALERT_URLS", everyone.url)
        monkeypatch.setenv("PAY_URLS", payments.url)
        send_alerts(dataset_with(tmp_path, findings), unattended=False)
        send_alerts(
            dataset_with(tmp_path, [structs.replace(f, recovered=date_of(5)) for f in findings]), unattended=False
        )
    assert len(everyone.titles) == 4
    assert [title.partition(": ")[2] for title in payments.titles] == [
        "regression in slow_a",
        "recovered: regression in slow_a",
    ]
    assert (
        'Suspect: c0ffeec0ff "Check more", which changes `slow`. Owners: @acme/pay' in payments.received[0]["message"]
    )
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_an_owner_whose_variable_is_missing_is_told_later(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("hang_assets"), "propagate", True)
    dataset = dataset_with(tmp_path, [regression("a", owners=["@acme/pay"])])
    send_alerts(dataset, unattended=False)
    assert "PAY_URLS is not set" in caplog.text
    with serving_webhook() as payments:
        monkeypatch.setenv("PAY_URLS", payments.url)
        send_alerts(dataset, unattended=False)
    assert len(payments.titles) == 1


@pytest.mark.parametrize(
    ("decision", "state"),
    [("bug = 12", "bug"), ('accepted = "worth it"', "accepted"), ("muted_until = 2999-01-01", "muted")],
)
def test_a_triaged_regression_is_silent_until_it_grows(tmp_path, decision, state):
    triage = f'[[triage]]\nfinding = "a"\nrate = 20\n{decision}\n'
    assert len(send_alerts(dataset_with(tmp_path, [regression("a")]), unattended=False)) == 1
    dataset = dataset_with(tmp_path, [regression("a", 22)], triage)
    assert [(f.triage.state, f.is_open_regression) for f in read_findings(dataset)] == [(state, False)]
    assert send_alerts(dataset, unattended=False) == []
    dataset = dataset_with(tmp_path, [regression("a", 30)], triage)
    assert read_findings(dataset)[0].is_open_regression
    assert ["has grown" in event.detail for event in send_alerts(dataset, unattended=False)] == [True]


@pytest.mark.parametrize(("today", "is_open"), [("2026-04-30", False), ("2026-05-01", True)])
def test_a_mute_ends_on_its_date(tmp_path, monkeypatch, today, is_open):
    monkeypatch.setenv("HANG_ASSETS_TODAY", today)
    dataset = dataset_with(
        tmp_path, [regression("a")], '[[triage]]\nfinding = "a"\nrate = 20\nmuted_until = "20260501"'
    )
    assert read_findings(dataset)[0].is_open_regression == is_open


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('[[triage]]\nfinding = "a"\nrate = 2', "give one of"),
        ('[datasets.b]\nowner_channels = { "@a" = "https://hooks.example.org/x" }', "names of environment variables"),
        ('[datasets.b]\nrepository = "git@github.com:a/b.git"', "local clone"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, settings, message):
    with pytest.raises(UsageError, match=message):
        dataset_with(tmp_path, [], settings)


def test_the_alert_of_a_regression_that_is_no_longer_found_lapses_once_its_days_have_settled(tmp_path, monkeypatch):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("Paint"))])
    ingest(open_dataset(tmp_path))

    def alerts_on(age, findings):
        monkeypatch.setenv("HANG_ASSETS_TODAY", str(DAY + dt.timedelta(days=age)))
        dataset = open_dataset(tmp_path)
        write_json(dataset.store.findings_file, findings)
        events = [event for event in send_alerts(dataset, unattended=False) if event.kind == "regression"]
        return [(event.failing, event.lapsed, event.owners) for event in events]

    found = [regression("a", owners=["@acme/pay"])]
    assert alerts_on(1, found) == [(True, False, ("@acme/pay",))]
    assert alerts_on(2, []) == alerts_on(3, found) == alerts_on(4, []) == alerts_on(5, "damaged") == []
    assert alerts_on(5, []) == [(False, True, ("@acme/pay",))]
    assert alerts_on(6, []) == []
