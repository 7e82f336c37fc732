"""BigQuery as a source, through the real client library and a loopback stand-in."""

import datetime as dt
import sys
from functools import partial

import pytest

from hang_assets.cli.commands.run_flags import requested_workspace
from hang_assets.errors import MissingExtraError, UsageError
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import bigquery_days, has_work, ingest, list_inputs
from hang_assets.settings import BigQuerySettings, validated
from hang_assets.sources import bigquery as source
from hang_assets.storage.files import read_table
from tests.support.bigquery import TABLE, bigquery, storage_clients
from tests.support.pings import hang, ping, uuid, write_pings, write_symbols
from tests.support.servers import LOOPBACK, free_ports
from tests.support.stores import DAY, build_days, daily_file, open_dataset, published_bytes, totals_by_stack

CLIENT = 777_000_111


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-02")
    with bigquery(monkeypatch) as server:
        yield server


def settings(**keys):
    return {"billing_project": "billed", "table": TABLE, "submission_days": 1} | keys


def rows(count, submitted="2026-04-01 12:00:00"):
    pings = [ping(hang("main", 0x1010, ms=200 + n), client=CLIENT) for n in range(count)]
    return [one | {"submission_timestamp": f"{submitted} UTC"} for one in pings]


def read(folder, **keys):
    """What cannot be read, and the day's record."""
    dataset = open_dataset(folder, bigquery=settings(**keys))
    return ingest(dataset).unreadable, build_raw_pings(dataset, DAY)


def documents(folder):
    table = read_table(open_dataset(folder).store.day("raw_pings", DAY) / "pings.parquet")
    return set(table["document_id"].to_pylist())


@pytest.mark.parametrize("api", ["rest", "storage"])
def test_rows_give_the_bytes_that_their_export_gives(server, tmp_path, monkeypatch, api):
    if api == "storage":
        monkeypatch.setattr(source, "_clients", partial(storage_clients, server))
    server.rows = [*rows(299), ping(hang('Grüße "x"\n', ms=300), client=2, os="Linux")]
    write_pings(tmp_path / "export" / "pings" / "a.jsonl", server.rows)
    for name in ("export", "query"):
        write_symbols(tmp_path / name / "symbols", "FUNC 1000 100 0 Work")

    build_days(tmp_path / "export")
    dataset = build_days(tmp_path / "query", bigquery=settings())

    assert totals_by_stack(daily_file(dataset))["main > Work@xul"] == (sum(range(200, 499)), 299)
    assert published_bytes(tmp_path / "query" / "out") == published_bytes(tmp_path / "export" / "out")
    assert server.streamed_rows == (300 if api == "storage" else 0)


@pytest.mark.parametrize("api", ["rest", "storage"])
def test_a_day_too_large_to_return_goes_through_a_table_that_is_then_deleted(server, tmp_path, monkeypatch, api):
    if api == "storage":
        monkeypatch.setattr(source, "_clients", partial(storage_clients, server))
    server.rows, server.most_rows_returned = rows(120), 100

    unreadable, record = read(tmp_path)

    assert (unreadable, record.pings, server.tables) == ({}, 120, set())
    assert server.datasets["hang_assets_results_europe_west1"]["defaultTableExpirationMs"] == "10800000"
    assert {job["configuration"]["query"]["maximumBytesBilled"] for job in server.jobs.values()} == {str(200 * 10**9)}


def test_a_query_takes_one_whole_submission_day_through_parameters(server, tmp_path):
    times = ["2026-03-31 23:59:59.999999", "2026-04-01 00:00:00", "2026-04-01 23:59:59.999999", "2026-04-02 00:00:00"]
    server.rows = [rows(1, time)[0] for time in times]

    read(tmp_path, max_bytes_billed=2**40)

    assert documents(tmp_path) == {row["document_id"] for row in server.rows[1:3]}
    (job,) = server.jobs.values()
    assert job["jobReference"]["projectId"] == "billed"
    assert job["configuration"]["query"]["maximumBytesBilled"] == str(2**40)
    assert "2026" not in job["configuration"]["query"]["query"]


def test_copies_count_once_and_no_client_id_reaches_the_disk(server, tmp_path):
    good = rows(3)
    bad = rows(1)[0]
    bad["client_info"]["app_build"] = "nightly"
    server.rows = [*good, good[0], bad]
    write_pings(tmp_path / "pings" / "a.jsonl", good[1:2])

    _, record = read(tmp_path)

    assert (record.pings, record.duplicates, record.quarantined) == (3, 2, {"bad_build_id": 1})
    stored = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert f"bigquery://{TABLE}/2026-04-01".encode() in stored
    assert b"<masked>" in stored
    assert uuid(CLIENT).encode() not in stored


def test_a_partition_is_read_daily_until_it_is_whole_and_then_never(server, tmp_path, monkeypatch):
    def on(day):
        monkeypatch.setenv("HANG_ASSETS_TODAY", f"2026-04-0{day}")
        dataset = open_dataset(tmp_path, bigquery=settings(submission_days=3))
        planned = [str(entry.query.day) for entry in list_inputs(dataset) if has_work(dataset, [entry])]
        assert server.queried_days() == []
        _, record = read(tmp_path, submission_days=3)
        assert server.queried_days() == planned
        return [day[5:] for day in planned], record.pings, record.duplicates

    server.rows = rows(1, "2026-03-31 08:00:00") + rows(2)
    assert on(2) == (["03-30", "03-31", "04-01"], 3, 0)
    assert on(2) == ([], 3, 0)
    server.rows += rows(4)
    assert on(3) == (["04-01", "04-02"], 7, 0)
    # The 2nd was empty, and is loaded late.
    server.rows += rows(8, "2026-04-03 08:00:00")
    assert on(4) == (["04-02", "04-03"], 15, 0)
    server.rows += rows(16, "2026-04-02 08:00:00")
    assert on(5) == (["04-02", "04-03", "04-04"], 31, 0)


def test_yesterday_is_not_asked_for_until_it_has_been_loaded(server, tmp_path, monkeypatch):
    monkeypatch.delenv("HANG_ASSETS_TODAY")
    monkeypatch.setattr(bigquery_days, "LOADED_AFTER", dt.timedelta(days=3))
    before = dt.datetime.now(dt.UTC).date()
    (entry,) = list_inputs(open_dataset(tmp_path, bigquery=settings()))
    assert before <= entry.query.day + dt.timedelta(days=4) <= dt.datetime.now(dt.UTC).date()


def test_days_that_left_the_window_unread_are_named(server, tmp_path, monkeypatch, caplog):
    read(tmp_path)
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-06")
    read(tmp_path)
    assert "from 2026-04-02 to 2026-04-04 were never read" in caplog.text
    assert "raise submission_days to 4" in caplog.text


def test_samples_are_nested_and_a_smaller_fraction_takes_nothing_away(server, tmp_path):
    server.rows = rows(1000)
    samples = []
    for asked, held in ((0.1, 0.1), (0.5, 0.5), (0.2, 0.5), (1, 1)):
        _, record = read(tmp_path, sample_fraction=asked)
        assert (record.sample_fraction, record.duplicates) == (held, 0)
        assert record.pings == pytest.approx(1000 * held, rel=0.3)
        samples.append(documents(tmp_path))
    assert samples[0] < samples[1] == samples[2] < samples[3]
    assert len(samples[3]) == 1000


def test_a_build_from_before_the_first_query_is_no_day_until_its_own_day_is_read(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-04")
    server.rows = rows(9) + rows(2, "2026-04-03 08:00:00")
    read(tmp_path)
    manifest = open_dataset(tmp_path).manifest()
    assert (manifest.days, manifest.stragglers) == ({}, {DAY: 2})
    assert read(tmp_path, submission_days=3)[1].pings == 11


def test_a_day_read_at_two_fractions_records_what_it_holds_overall(server, tmp_path, monkeypatch):
    server.rows = rows(100) + rows(400, "2026-04-02 08:00:00")
    read(tmp_path)
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-03")

    _, record = read(tmp_path, sample_fraction=0.25)

    assert 160 < record.pings < 240
    assert record.sample_fraction == pytest.approx(record.pings / (100 + (record.pings - 100) * 4), abs=1e-6)


def test_a_partition_that_has_expired_keeps_its_pings(server, tmp_path):
    server.rows = rows(50)
    held = read(tmp_path, sample_fraction=0.5)[1].pings
    server.rows = []
    for _ in range(2):
        _, record = read(tmp_path, sample_fraction=1)
    assert (record.pings, record.sample_fraction, len(server.queried_days())) == (held, 0.5, 2)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("denied", "User does not have permission. Check the account's roles"),
        ("lost", "BigQuery said: Not found: the result has expired"),
        ("lost stream", "BigQuery said: the session has expired"),
        ("short", "BigQuery sent 50 of the result's 303 rows"),
        ("cap", "limit for bytes billed: 1000. Raise max_bytes_billed"),
        ("down", "BigQuery did not answer"),
    ],
)
def test_a_failed_query_loses_nothing_and_is_retried(server, tmp_path, monkeypatch, fault, cause):
    server.rows = rows(3)
    read(tmp_path, submission_days=2)
    server.rows += rows(300)
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-03")

    with monkeypatch.context() as broken:
        broken.setattr(server, "fault", fault.split()[0])
        if fault == "lost stream":
            broken.setattr(source, "_clients", partial(storage_clients, server))
        if fault == "down":
            broken.setenv("BIGQUERY_EMULATOR_HOST", f"http://{LOOPBACK}:{free_ports(1)[0]}")
            broken.setattr(source, "RETRY_SECONDS", 0)
        unreadable, record = read(tmp_path, submission_days=2, max_bytes_billed=1000 if fault == "cap" else 2**40)
    assert cause in unreadable[f"bigquery://{TABLE}/2026-04-01"]
    assert (record.pings, record.duplicates) == (3, 0)

    unreadable, record = read(tmp_path, submission_days=2, max_bytes_billed=2**40)
    assert (unreadable, record.pings, record.duplicates) == ({}, 303, 0)


def test_a_job_that_fails_for_a_passing_reason_is_started_again(server, tmp_path):
    server.rows, server.fault = rows(3), "busy"
    unreadable, record = read(tmp_path)
    assert (unreadable, record.pings, len(server.jobs)) == ({}, 3, 2)


def test_a_wrong_table_is_named(server, tmp_path):
    unreadable, _ = read(tmp_path, table="some-project.firefox_desktop.hangs")
    assert "Table some-project.firefox_desktop.hangs was not found" in next(iter(unreadable.values()))


def test_missing_credentials_name_the_remedy(server, tmp_path, monkeypatch):
    monkeypatch.delenv("BIGQUERY_EMULATOR_HOST")
    # google-auth stops at a key file that is named but missing, so it looks nowhere else.
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "no-key.json"))
    (cause,) = read(tmp_path)[0].values()
    assert "no-key.json was not found" in cause
    assert cause.endswith("gcloud auth application-default login")


def test_a_missing_extra_names_the_install_command(server, tmp_path, monkeypatch):
    server.rows = rows(2)
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "google.cloud.bigquery", None)
        assert "pip install '.[bigquery]'" in next(iter(read(tmp_path)[0].values()))
        with pytest.raises(MissingExtraError, match="bigquery"):
            requested_workspace(tmp_path / "out", None, None, None, {})
    assert read(tmp_path)[1].pings == 2


@pytest.mark.parametrize("table", [TABLE, f" `{TABLE}` ", TABLE.replace(".", ":", 1)])
def test_a_table_may_be_written_as_google_tools_print_it(table):
    assert validated(settings(table=table), BigQuerySettings, "here").table_id == TABLE


@pytest.mark.parametrize(
    ("key", "value"),
    [("table", "hangs"), ("table", "a.b.c` WHERE 1 --"), ("sample_fraction", 50), ("sample_fraction", 0.00001)],
)
def test_unusable_settings_are_refused_by_name(key, value):
    with pytest.raises(UsageError, match=key):
        validated(settings(**{key: value}), BigQuerySettings, "here")
