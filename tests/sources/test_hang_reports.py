"""Our own hang report."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from hang_assets.cli.commands.status import status
from hang_assets.pipeline.daily.health import check_raw_pings
from hang_assets.pipeline.ingestion import ingest
from hang_assets.queries.status import dataset_status
from hang_assets.queries.top import top_hotspots
from hang_assets.warehouse.ingested.parts import read_part
from tests.support.pings import hang, ping, report, report_hang, write_pings
from tests.support.stores import DAY, build_days, open_dataset, stored_totals

DOCS = Path(__file__).parents[2] / "docs"


def test_the_example_in_the_manual_fits_the_schema_and_reaches_top(tmp_path, monkeypatch):
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-02")
    example = re.search(r"```json\n(.*?)```", (DOCS / "application.md").read_text(), re.DOTALL)[1]
    jsonschema.validate(json.loads(example), json.loads((DOCS / "hang-report.schema.json").read_text()))
    write_pings(tmp_path / "pings/a.json", [example.encode()])
    dataset = build_days(tmp_path, "myapp")
    (day,) = dataset_status(dataset)
    assert (day.date, day.state, day.provisional, day.clients) == (DAY, "published", False, 1)
    assert [(row.function, row.total) for row in top_hotspots(dataset, None, None, 5)] == [("load store/db.py", 400.5)]
    frames = read_part(dataset.store, dataset.manifest().parts[0]).frames
    assert frames.select(["file", "line"]).to_pylist()[-1] == {"file": "store/db.py", "line": 41}
    assert dataset.links.new_bug in (None, "")


def test_a_day_without_hangs_is_a_day_and_no_duration_is_too_short_or_long(tmp_path):
    hangs = [report_hang("wait", ms=3_600_000), report_hang("blink", ms=50), report_hang(ms=70)]
    write_pings(tmp_path / "pings/a.jsonl", [report(), report(*hangs, time="2026-04-01T23:30:00-02:00")])
    days = dataset_status(build_days(tmp_path))
    assert [(day.state, day.pings, day.hangs, day.total) for day in days] == [
        ("published", 1, 0, 0),
        ("published", 1, 3, 3_600_120),
    ]


def test_of_a_report_that_is_sent_again_the_longest_counts(tmp_path):
    versions = [report(report_hang("stuck", ms=1000 * n), id="Same", observed_ms=1000 * n) for n in range(1, 9)]
    for sent, longest in ((3, 3), (8, 8), (1, 8)):
        write_pings(tmp_path / "pings/a.jsonl", [*versions[:sent], report(report_hang("a", ms=1), id="same")])
        dataset = open_dataset(tmp_path)
        ingest(dataset)
        assert stored_totals(dataset) == {DAY: 1000 * longest + 1}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"format": "hang-report/2"}, "bad_report"),
        ({"id": " "}, "bad_report"),
        ({"observed_ms": None}, "bad_report"),
        ({"labels": dict.fromkeys(map(str, range(65)), "x")}, "bad_report"),
        ({"time": "1 April"}, "bad_time"),
        ({"time": "2999-01-01T00:00:00Z"}, "bad_time"),
        ({"hangs": "none"}, "not_a_ping"),
    ],
)
def test_a_bad_report_is_quarantined(tmp_path, fields, reason):
    write_pings(tmp_path / "pings/a.jsonl", [report(), report(client="ada@example.org") | fields])
    dataset = open_dataset(tmp_path)
    ingest(dataset)
    assert (dataset.manifest().stored(DAY), dataset.manifest().quarantined(DAY)) == (1, {reason: 1})
    assert b"ada@" not in next(dataset.store.quarantine.iterdir()).read_bytes()


def test_a_bad_hang_costs_only_itself(tmp_path):
    bad = [None, report_hang(ms="soon"), report_hang() | {"frames": ["main"]}, report_hang("x" * 17_000)]
    write_pings(tmp_path / "pings/a.jsonl", [report(*bad, report_hang("a", ms="300"))])
    (day,) = dataset_status(build_days(tmp_path))
    assert (day.total, day.rejected) == (300, {"not_a_hang": 1, "bad_duration": 1, "bad_stack": 1, "label_too_long": 1})


def test_reports_and_firefox_pings_never_share_a_dataset(tmp_path):
    write_pings(tmp_path / "pings/a.jsonl", [report()])
    write_pings(tmp_path / "pings/b.jsonl", [ping(hang("a"))])
    (cause,) = ingest(open_dataset(tmp_path)).unreadable.values()
    assert "a dataset of its own" in cause


def test_the_headline_by_day_and_release_and_its_budget(tmp_path, capsys):
    def hour(release, client, *durations, time="2026-04-01T12:00:00Z"):
        hangs = (report_hang("a", ms=ms) for ms in durations)
        return report(*hangs, client=client, labels={"release": release}, observed_ms=3_600_000, time=time)

    early, later = "2026-04-01T08:00:00Z", "2026-04-02T08:00:00Z"
    reports = [hour("2.9", "a", time=early), hour("2.9", "b", 1000), hour("2.10", "b", 7000, 2000), hour("2.10", None)]
    write_pings(tmp_path / "pings/a.jsonl", [*reports, hour("2.10", "b", time=later)])
    dataset = build_days(tmp_path, budget=2)
    first, second = dataset_status(dataset)
    assert (first.hang_rate.seconds_per_hour, first.hang_rate.share_of_clients) == (2.5, 0.5)
    assert [(name, rate.seconds_per_hour) for name, rate in first.releases.items()] == [("2.9", 0.5), ("2.10", 4.5)]

    over, within = (check_raw_pings(dataset, day.date)[-1] for day in (first, second))
    assert (over.name, over.passed, within.passed) == ("budget", False, True)
    assert over.summary.endswith("against a budget of 2. Releases over it: 2.10 (4.50)")
    status(out=tmp_path / "out")
    assert capsys.readouterr().out.splitlines()[-1].split() == ["2.10", "3.0", "3.00", "50.0%"]
