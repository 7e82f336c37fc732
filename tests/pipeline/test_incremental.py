"""Each ping counts once, and only the days that changed are redone."""

import datetime as dt
import json
import os
import random
import shutil

import pytest

from hang_assets.demo import Story
from hang_assets.demo import write_pings as write_sample_pings
from hang_assets.pipeline.ingestion import ingest, pieces
from hang_assets.planning.days import why_out_of_date
from hang_assets.sources.pings import cutting
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, build_days, daily_file, open_dataset, published_bytes, totals_by_stack

NEXT = DAY + dt.timedelta(days=1)


@pytest.fixture
def folder(tmp_path):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang(1), document=1), ping(hang("b"), date=NEXT, document=2)])
    write_symbols(tmp_path / "symbols", "FUNC 0 10 0 Work()")
    build_days(tmp_path)
    return tmp_path


def stale(folder, **settings):
    dataset = open_dataset(folder, **settings)
    ingest(dataset)
    manifest = dataset.manifest()
    return {date: why for date in manifest.days if (why := why_out_of_date(dataset, manifest, date))}


def totals(folder, date=DAY, **settings):
    return totals_by_stack(daily_file(build_days(folder, **settings), date=date))


def test_an_unchanged_file_is_not_read_again_and_a_touched_one_redoes_nothing(folder):
    assert ingest(open_dataset(folder)).files == 0
    os.utime(folder / "pings/a.jsonl", (1, 1))
    assert stale(folder) == {}


def test_a_new_file_redoes_only_its_build_dates(folder):
    write_pings(folder / "pings/late.jsonl", [ping(hang(2, ms=300))])
    assert stale(folder) == {DAY: "new input"}
    assert totals(folder) == {"Work()@xul": (500, 2)}
    assert json.loads(published_bytes(folder / "out")["hangs_main_current.json"])["usageHoursByDate"] == {"20260402": 1}


def test_a_changed_file_corrects_its_pings_even_with_its_size_and_time_kept(folder):
    path = folder / "pings/a.jsonl"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"duration": 200', b'"duration": 900', 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert stale(folder) == {DAY: "new input"}
    assert totals(folder) == {"Work()@xul": (900, 1)}


def test_a_corrected_ping_leaves_the_others_that_shared_its_part(tmp_path):
    for name in "ab":
        write_pings(tmp_path / f"pings/{name}.jsonl", [ping(hang(name), document=ord(name))])
    build_days(tmp_path)
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("c"), document=ord("a"))])
    assert sorted(totals(tmp_path)) == ["b", "c"]


def test_a_day_whose_pings_were_corrected_to_another_is_withdrawn(folder):
    write_pings(folder / "pings/a.jsonl", [ping(hang("b"), document=2)])
    build_days(folder)
    files = published_bytes(folder / "out")
    assert list(files) == ["hangs_main_20260401.json", "hangs_main_current.json"]
    assert len(set(files.values())) == 1


def test_a_file_that_becomes_unreadable_keeps_its_earlier_pings(folder):
    (folder / "pings/a.jsonl").write_bytes(b"\x1f\x8b cut")
    assert stale(folder) == {}
    assert totals(folder) == {"Work()@xul": (200, 1)}


def test_new_rules_redo_the_past_without_pings_or_symbols(folder):
    places = {kind: [str(folder / f"{kind}-gone")] for kind in ("pings", "symbols")}
    (folder / "rules.toml").write_text('extends = "firefox"\n[libs.rename]\nxul = "gecko"')
    assert stale(folder, **places) == {}
    assert stale(folder, rules=str(folder / "rules.toml"), **places) == {DAY: "new rules", NEXT: "new rules"}
    (folder / "rules.toml").unlink()
    assert totals(folder, **places) == {"Work()@gecko": (200, 1)}


def test_new_symbol_sources_redo_the_days_that_lack_symbols(folder):
    write_pings(folder / "pings/b.jsonl", [ping(hang(0x99), date=NEXT)])
    build_days(folder)
    write_symbols(folder / "fuller", "FUNC 90 10 0 Found()")
    assert stale(folder, symbols=[str(folder / "fuller")]) == {NEXT: "new symbol sources"}
    assert sorted(totals(folder, NEXT, symbols=[str(folder / "fuller")])) == ["Found()@xul", "b"]


def test_a_deleted_site_is_out_of_date(folder):
    shutil.rmtree(folder / "out/site")
    assert set(stale(folder).values()) == {"files removed"}


def test_a_ping_without_an_id_is_known_by_its_content(tmp_path):
    row, other = (
        {key: value for key, value in ping(hang("a", ms=ms)).items() if key != "document_id"} for ms in (200, 300)
    )
    write_pings(tmp_path / "pings/a.jsonl", [row, row, other])
    (tmp_path / "pings/b.json").write_text(json.dumps(row, indent=2, sort_keys=True))
    assert totals(tmp_path) == {"a": (500, 2)}


@pytest.mark.parametrize("second_date", [DAY, NEXT])
def test_differing_copies_within_a_run_count_once_in_any_order(tmp_path, second_date):
    copies = [ping(hang("first"), document=1), ping(hang("second"), document=1, date=second_date)]
    results = []
    for name, order in (("forwards", copies), ("backwards", copies[::-1])):
        for n, copy in enumerate(order):
            write_pings(tmp_path / name / f"pings/{n}.jsonl", [copy])
        build_days(tmp_path / name)
        results.append(published_bytes(tmp_path / name / "out"))
    write_pings(tmp_path / "together/pings/a.jsonl", copies)
    build_days(tmp_path / "together")
    assert results[0] == results[1] == published_bytes(tmp_path / "together/out")
    (winner,) = (content for name, content in results[0].items() if "current" not in name)
    assert list(totals_by_stack(json.loads(winner)).values()) == [(200, 1)]


def test_bytes_do_not_depend_on_order_files_or_workers(tmp_path, monkeypatch):
    write_sample_pings(Story(NEXT, days=2, pings_per_day=150), tmp_path / "a", NEXT + dt.timedelta(days=9))
    build_days(tmp_path / "a")
    rows = [line for path in (tmp_path / "a/pings").iterdir() for line in path.read_bytes().splitlines()]
    random.Random(1).shuffle(rows)
    write_pings(tmp_path / "b/pings/x.jsonl", rows[:200])
    write_pings(tmp_path / "b/pings/y.jsonl", rows[150:])
    for module in (cutting, pieces):
        monkeypatch.setattr(module, "PIECE_BYTES", 300_000)
    build_days(tmp_path / "b", workers=2, symbols=[str(tmp_path / "a/symbols")])
    assert len(published_bytes(tmp_path / "a/out")) == 6
    assert published_bytes(tmp_path / "a/out") == published_bytes(tmp_path / "b/out")
