import datetime as dt
import gzip
import http.client
import io
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hang_assets.clock import TODAY_VARIABLE
from hang_assets.collector import limits, writing
from hang_assets.collector.tokens import upload_token
from hang_assets.pipeline.ingestion import ingest
from hang_assets.planning.input import ingestion_cause
from hang_assets.queries.diff import diff
from hang_assets.queries.site_answers import answer_with_current_settings
from hang_assets.sources.uploads import Upload, read_uploads, upload_line
from hang_assets.warehouse.ingested.input_log import read_input_log
from hang_assets.warehouse.ingested.quarantine import read_quarantine
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import open_workspace
from tests.sources.profilers.pprof_files import pprof
from tests.support.collector import TOKEN, collecting
from tests.support.pings import hang, lines, ping, report, report_hang, uuid

FOLDED = b"main;work 30\nmain;rest 10\n"


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with collecting(tmp_path_factory.mktemp("out")) as collector:
        yield collector


def one_ping(function="work", **options):
    return json.dumps(ping(hang("main", function, ms=300), **options)).encode()


def test_pings_count_once_with_the_querys_labels_and_leave_no_client_id(collector):
    first = one_ping(client=77)
    collector.post("/upload/app?release=2.4.0&host=a%20b", first)
    collector.post("/upload/app?release=2.4.0&host=a%20b", gzip.compress(first), headers={"Content-Encoding": "gzip"})
    collector.post("/upload/app", json.dumps(ping(hang("main", "pretty", ms=200)), indent=2).encode("utf-16"))
    collector.post("/upload/app", lines([one_ping("two"), one_ping("two")]), auth=("anyone", TOKEN))
    assert len(collector.segments()) == 1
    assert ingestion_cause(open_workspace(collector.out).dataset("app"))

    assert collector.top("app") == {"two": 600, "work": 300, "pretty": 200}
    assert collector.labels("app").count({"release": "2.4.0", "host": "a b"}) == 1
    dataset = open_workspace(collector.out).dataset("app")
    assert not collector.segments() and not read_input_log(dataset.store).files and not ingestion_cause(dataset)
    assert not [path for path in collector.out.rglob("*") if path.is_file() and uuid(77).encode() in path.read_bytes()]

    collector.post("/upload/app?release=2.4.0&host=a%20b", first)
    collector.post("/upload/app", one_ping())
    assert collector.top("app")["work"] == 600


@pytest.mark.parametrize("spell", [lines, lambda reports: json.dumps(reports, indent=1).encode()])
def test_a_reports_later_version_replaces_the_earlier(collector, spell):
    early = report(report_hang("main", "stuck", ms=2000))
    late = early | {"observed_ms": early["observed_ms"] + 1, "hangs": [report_hang("main", "stuck", ms=90_000)]}
    collector.post("/upload/app", spell([early]))
    assert list(collector.top("app").values()) == [2000]
    collector.post("/upload/app", spell([late, early]))
    assert list(collector.top("app").values()) == [90_000]


def test_a_profile_is_known_by_its_content_and_labels_though_midnight_passes(collector, monkeypatch):
    monkeypatch.setenv(TODAY_VARIABLE, "2026-04-02")
    collector.post("/upload/cpu?host=a", FOLDED)
    collector.post("/upload/cpu?host=b", FOLDED)
    collector.post("/upload/cpu?host=b&date=2026-04-01", FOLDED)
    assert collector.top("cpu") == {"work": 60, "rest": 20}
    monkeypatch.setenv(TODAY_VARIABLE, "2026-04-03")
    collector.post("/upload/cpu?host=a", gzip.compress(FOLDED))
    manifest = collector.build("cpu").manifest()
    assert {date.day: manifest.stored(date) for date in manifest.days} == {1: 1, 2: 2}


def test_nothing_is_lost_when_ingestion_runs_during_uploads(collector):
    collector.post("/upload/app", one_ping())
    with ThreadPoolExecutor(4) as senders:
        sent = [senders.submit(collector.post, "/upload/app", one_ping()) for _ in range(60)]
        for upload in sent[::15]:
            upload.result()
            ingest(open_workspace(collector.out, workers=1).dataset("app"))
    assert collector.top("app") == {"work": 61 * 300}


def test_a_torn_last_line_is_left_out_and_a_damaged_one_is_quarantined(collector):
    for _ in range(3):
        collector.post("/upload/app", one_ping())
    (segment,) = collector.segments()
    first, second, third = segment.read_bytes().splitlines(keepends=True)
    segment.write_bytes(first + b"\0" * 9 + second[9:] + third + first[:50])
    assert collector.top("app") == {"work": 600}
    assert sum(collector.build("app").manifest().quarantined(dt.date(2026, 4, 1)).values()) == 1


@pytest.mark.parametrize("sound", [0, 2])
def test_a_profile_that_turns_out_unreadable_is_quarantined_alone_and_whole(collector, sound):
    collector.post("/upload/app?date=2026-04-01&host=first", FOLDED)
    assert collector.top("app") == {"work": 30, "rest": 10}
    for host in range(sound + 1):
        collector.post(f"/upload/app?date=2026-04-01&host={host}", FOLDED)
    (segment,) = collector.segments()
    uploads = list(read_uploads(io.BytesIO(segment.read_bytes())))
    # A collector of another version could have taken this for a profile.
    uploads[sound // 2].content = b"main;work 1\nno number\n"
    segment.write_bytes(b"".join(map(upload_line, uploads)))

    assert collector.top("app") == {"work": 30 * (1 + sound), "rest": 10 * (1 + sound)}
    dataset = open_workspace(collector.out).dataset("app")
    assert not collector.segments() and not ingestion_cause(dataset)
    assert dataset.manifest().quarantined(dt.date(2026, 4, 1)) == {"unreadable_upload": 1}
    (line,) = read_quarantine(*dataset.store.quarantine_files())
    assert "line 2 is not a stack" in line.detail and line.line == 1 + sound // 2
    assert line.text.encode() + b"\n" == upload_line(uploads[sound // 2])


def test_an_upload_in_another_unit_is_quarantined_alone(collector):
    for host, unit in enumerate(("bytes", "seconds", "bytes")):
        collector.post(f"/upload/app?host={host}", pprof(f"cost/{unit}", [("main.main;main.work", [5])]))
    assert list(collector.top("app").values()) == [10]
    (line,) = read_quarantine(*open_workspace(collector.out).dataset("app").store.quarantine_files())
    assert "it measures cost in ms" in line.detail


def test_a_ping_among_hang_reports_is_quarantined_alone(collector):
    collector.post("/upload/app", json.dumps(report(report_hang("main", "stuck", ms=2000))).encode())
    (segment,) = collector.segments()
    segment.write_bytes(segment.read_bytes() + upload_line(Upload(one_ping())))
    assert list(collector.top("app").values()) == [2000] and not collector.segments()
    (line,) = read_quarantine(*open_workspace(collector.out).dataset("app").store.quarantine_files())
    assert (line.line, line.reason) == (2, "unreadable_upload")


def test_uploads_wait_while_the_settings_ask_for_another_measure(collector):
    collector.post("/upload/app?host=a", FOLDED)
    collector.build("app")
    collector.post("/upload/app?host=b", FOLDED)
    mistaken = open_workspace(collector.out, datasets={"app": {"measure": "time"}}).dataset("app")
    assert list(ingest(mistaken).unreadable.values()) == ["the settings ask for time, and this dataset holds samples"]
    assert collector.top("app") == {"work": 60, "rest": 20}


@pytest.mark.parametrize(
    ("path", "content", "status", "reason"),
    [
        ("/upload/..%2Fx", FOLDED, 400, "a dataset's name"),
        ("/upload/a/b", FOLDED, 400, "a dataset's name"),
        ("/upload/App", FOLDED, 400, "lower-case"),
        ("/upload/app", b"", 400, "empty"),
        ("/upload/app", b"<html>Hello</html>", 400, "cannot be read"),
        ("/upload/app", one_ping()[:-9], 400, "no readable ping"),
        ("/upload/app", lines([one_ping(), one_ping(date="2099-01-01")]), 400, "ping 2"),
        ("/upload/app", gzip.compress(FOLDED)[:-5], 400, "cut off"),
        ("/upload/app?release", FOLDED, 400, "key=value"),
        ("/upload/app?a=1&a=2", FOLDED, 400, "once"),
        ("/upload/app?work=many", FOLDED, 400, "a number"),
        ("/upload/app?date=1/4/2026", FOLDED, 400, "not a date"),
        ("/upload/app?date=2099-01-01", FOLDED, 400, "in the future"),
        ("/upload/app?" + "&".join(f"k{n}=v" for n in range(65)), FOLDED, 400, "64 labels"),
        ("/upload/app", gzip.compress(bytes(2**20)) * 65, 413, "expands"),
        ("/upload/app", gzip.compress(gzip.compress(bytes(2**20)) * 65), 413, "expands"),
        ("/upload/app", gzip.compress(gzip.compress(gzip.compress(gzip.compress(FOLDED)))), 413, "times over"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_uploads_are_refused_with_the_reason_and_leave_nothing(empty, path, content, status, reason):
    assert reason in empty.post(path, content, status)
    assert not empty.dataset_names() and not empty.segments()


def test_every_route_needs_the_token_and_none_serves_data(collector):
    for path in ("/upload/app", "/ingest?name=app", "/push.v1.PusherService/Push"):
        for header in ("", "Bearer", "Bearer wrong", "Basic !!", f"Basic {TOKEN}", f"Token {TOKEN}"):
            collector.post(path, FOLDED, 401, headers={"Authorization": header})
        collector.post(path, FOLDED, 401, auth=(TOKEN, "wrong"))
    assert not collector.dataset_names()
    collector.post("/upload/app", FOLDED)
    assert {collector.client.get(path).status_code for path in ("/", "/upload/app", "/warehouse")} == {404, 405}


def test_a_token_is_made_once_and_only_its_digest_is_kept(tmp_path):
    store = Store(tmp_path)
    first, second = upload_token(store), upload_token(store)
    assert second.new_text is None and second.admits(f"Bearer {first.new_text}")
    assert first.new_text not in store.upload_token_file.read_text()
    assert not second.admits(f"Bearer {store.upload_token_file.read_text()}")


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(collector, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 100)
    collector.post("/upload/app", FOLDED * 9, 413)
    # The collector hangs up on a body of unknown length, so one that was still being sent could miss its answer.
    url, headers = collector.client.base_url, {"Transfer-Encoding": "chunked"}
    with closing(http.client.HTTPConnection(url.host, url.port)) as connection:
        chunks = b"%x\r\n%s\r\n" % (len(FOLDED), FOLDED) * 9 + b"0\r\n\r\n"
        connection.request("POST", "/upload/app", chunks, headers | {"Authorization": f"Bearer {TOKEN}"})
        assert connection.getresponse().status == 413


def test_uploads_go_only_where_nothing_else_does(tmp_path):
    config = tmp_path / "hang-assets.toml"
    config.write_text('[datasets.fed]\npings = "pings"\n[datasets.ours]\nrules = "native"\n')
    with collecting(tmp_path / "out", config) as collector:
        assert "fed from elsewhere" in collector.post("/upload/fed", one_ping(), 409)
        collector.post("/upload/ours", FOLDED)
        assert "holds profiles" in collector.post("/upload/ours", one_ping(), 409)
        assert open_workspace(collector.out, config).dataset("ours").settings.rules == "native"


def test_firefoxs_pings_and_hang_reports_are_kept_apart_so_that_what_was_acknowledged_counts(tmp_path):
    own = json.dumps(report(report_hang("main", "stuck", ms=2000))).encode()
    with collecting(tmp_path) as collector:
        assert "cannot share a dataset" in collector.post("/upload/app", lines([one_ping(), own]), 400)
        collector.post("/upload/app", own)
    with collecting(tmp_path) as collector:
        assert "holds hang reports" in collector.post("/upload/app", one_ping(), 409)
        assert list(collector.top("app").values()) == [2000]


def test_a_served_site_answers_about_a_dataset_that_came_after_it_started(collector):
    at_start = open_workspace(collector.out)
    collector.post("/upload/app?date=2026-04-01", FOLDED)
    collector.build("app")
    query = {"dataset": ["app"], "thread": ["main"], "a": ["2026-04-01"], "b": ["2026-04-01"]}
    assert answer_with_current_settings(at_start, None, "diff", query)["rates"] == [40, 40]


def test_a_file_can_be_compared_with_uploaded_profiles(collector, tmp_path):
    collector.post("/upload/app?date=2026-04-01", FOLDED)
    (file := tmp_path / "new.folded").write_bytes(b"main;work 50\nmain;rest 10\n")
    result = diff(collector.build("app"), (dt.date(2026, 4, 1),) * 2, file)
    assert (result.total.before, result.total.after) == (40, 60)


def test_a_dataset_that_was_deleted_starts_anew(collector):
    collector.post("/upload/app", FOLDED)
    shutil.rmtree(collector.out / "warehouse" / "app")
    collector.post("/upload/app", one_ping())
    assert collector.top("app") == {"work": 300}


def test_datasets_label_values_and_the_rate_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("hang_assets.collector.datasets.MAX_DATASETS", 1)
    monkeypatch.setattr(limits, "MAX_LABEL_VALUES", 2)
    with collecting(tmp_path / "out") as collector:
        for query in ("host=a", "host=b&work=5", "host=a&work=6"):
            collector.post(f"/upload/app?{query}", FOLDED)
        assert "new one for host" in collector.post("/upload/app?host=c", FOLDED, 400)
        assert "the limit" in collector.post("/upload/other", FOLDED, 409)
    rate = limits.RateLimit(1, "requests")
    with pytest.raises(limits.RefusedError, match="1 requests a second") as refusal:
        for _ in range(1000):
            rate.take(1)
    assert refusal.value.status == 429


@pytest.mark.parametrize("found_by", ["its free space", "the write"])
def test_a_full_disk_gives_503_and_spoils_nothing(collector, monkeypatch, found_by):
    def fail(descriptor):
        raise OSError(28, os.strerror(28))

    collector.post("/upload/app", one_ping())
    with monkeypatch.context() as full:
        full.setattr(*((os, "fsync", fail) if found_by == "the write" else (writing, "MIN_FREE_BYTES", 2**70)))
        assert "No space left" in collector.post("/upload/app", one_ping("refused"), 503)
    collector.post("/upload/app", one_ping())
    assert collector.top("app") == {"work": 600}
