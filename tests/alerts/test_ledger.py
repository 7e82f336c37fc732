import datetime as dt
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets.alerts.channels import URLS_VARIABLE
from hang_assets.alerts.events import Condition, Event, changes
from hang_assets.alerts.ledger import announce, read_ledger
from hang_assets.warehouse.paths import DatasetStore, Store
from tests.support.webhooks import SECRET, serving_webhook


@pytest.fixture
def store(tmp_path):
    return DatasetStore(Store(tmp_path), "firefox")


@pytest.fixture
def webhook(monkeypatch):
    with serving_webhook() as webhook:
        monkeypatch.setenv(URLS_VARIABLE, webhook.url)
        yield webhook


def volume(day=1, failing=True, detail="12 pings"):
    date = dt.date(2026, 1, 1) + dt.timedelta(days=day - 1)
    return Condition(
        key=f"volume {day}",
        kind="warning",
        name="volume",
        failing=failing,
        date=date,
        detail=detail,
        link="http://ui/1",
    )


def regression():
    return Condition(key="finding 1", kind="regression", name="Paint", failing=True)


def test_a_problem_is_announced_once_and_so_is_its_recovery(store, webhook):
    for condition in (volume(failing=False), volume(), volume(detail="13 pings"), *[volume(failing=False)] * 2):
        announce(store, [condition])
    assert [(message["title"], message["type"]) for message in webhook.received] == [
        ("firefox 2026-01-01: warning from check volume", "warning"),
        ("firefox 2026-01-01: recovered: check volume passes", "success"),
    ]
    lines = webhook.received[0]["message"].splitlines()
    assert lines[:5] == ["12 pings", "", "Dataset: firefox", "Build date: 2026-01-01", "Warning: volume"]
    assert lines[-1] == "http://ui/1"


def test_a_backfill_sends_a_digest_and_its_regression_apart(store, webhook):
    announce(store, [*(volume(day) for day in range(1, 301)), regression()])
    assert webhook.titles == ["firefox: digest, 300 new and 0 recovered", "firefox: regression in Paint"]
    digest = webhook.received[0]["message"]
    assert digest.startswith("volume: 300\n\n2026-10-27 warning from check volume. 12 pings http://ui/1\n")
    assert "For 288 more" in digest
    assert len(read_ledger(store).log) == 301


def test_what_is_no_longer_watched_ends_and_is_not_called_recovered(store, webhook):
    for conditions in ([volume(), regression()], [], []):
        announce(store, conditions)
    assert [(message["title"], message["type"]) for message in webhook.received[2:]] == [
        ("firefox 2026-01-01: can no longer be followed: warning from check volume", "warning"),
        ("firefox: can no longer be followed: regression in Paint", "warning"),
    ]
    assert not read_ledger(store).open


def test_a_channel_that_is_down_gets_its_messages_later_and_holds_up_no_other(store, webhook, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(logging.getLogger("hang_assets"), "propagate", True)
    with serving_webhook() as other:
        monkeypatch.setenv(URLS_VARIABLE, f"{webhook.url} {other.url}")
        webhook.down = True
        announce(store, [volume()])
        announce(store, [volume(failing=False)])
        assert (len(webhook.received), len(other.received), read_ledger(store).undelivered) == (0, 2, 2)
        webhook.down = False
        announce(store, [])
        announce(store, [])
    assert webhook.received == other.received
    assert read_ledger(store).undelivered == 0
    assert "Alert channel 1 (webhook) is down" in caplog.text
    assert SECRET not in caplog.text + (store.root / "alerts.json").read_text()


def test_what_a_process_without_channels_notices_is_sent_by_one_with_them(store, webhook, monkeypatch):
    for day in (1, 2):
        monkeypatch.delenv(URLS_VARIABLE)
        announce(store, map(volume, range(1, day + 1)))
        monkeypatch.setenv(URLS_VARIABLE, webhook.url)
        announce(store, map(volume, range(1, day + 1)))
        assert len(webhook.received) == day


@given(st.lists(st.dictionaries(st.integers(1, 4), st.booleans())))
def test_the_open_alerts_are_always_the_failing_conditions(states):
    alerted = {}
    for state in states:
        for change in changes(alerted, [volume(day, failing) for day, failing in state.items()]):
            assert (alerted.pop(change.key, None) is None) == change.failing
            if change.failing:
                fields = {"key": change.key, "kind": change.kind, "name": change.name, "failing": True}
                alerted[change.key] = Event(**fields, dataset="firefox", time=dt.datetime.now(dt.UTC))
        assert set(alerted) == {f"volume {day}" for day, failing in state.items() if failing}


def test_a_message_that_is_always_refused_does_not_block_its_channel(store, webhook):
    webhook.refuses = "12 pings"
    for _ in range(3):
        announce(store, [volume(), regression()])
    assert webhook.titles == ["firefox: there is news, which this channel refused", "firefox: regression in Paint"]
    assert not read_ledger(store).undelivered


def test_a_damaged_ledger_is_kept_and_silences_nothing(store, webhook):
    announce(store, [volume()])
    store.alerts_file.write_bytes(cut := store.alerts_file.read_bytes()[:40])
    announce(store, [volume(), regression()])
    assert "firefox: regression in Paint" in webhook.titles
    assert store.damaged_alerts_file.read_bytes() == cut
