"""What is in a ping, however it is spelled."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw

from hang_assets.sources.pings.placing import FIRST_MODULE, NO_OFFSET
from hang_assets.sources.pings.tokens import joined, tokenize
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.warehouse.records import ProcessedRecord, Totals, read_record
from tests.support.pings import XUL, hang, ping, uuid, write_pings, write_symbols
from tests.support.stores import DAY, build_days, daily_file, published_bytes, totals_by_stack

NOTES = [["PendingInput", "3"], ["UserInteracting", "true"]]


def clean(**fields):
    return ping(hang("abc", 0x1A, annotations=NOTES, runnableName="Task") | fields, document=5)


def build(folder, *pings):
    write_pings(folder / "pings/a.jsonl", pings)
    write_symbols(folder / "symbols", "FUNC 10 10 0 Work()")
    return build_days(folder)


def record(dataset):
    return read_record(dataset.store, ProcessedRecord, DAY)


def as_strings(row):
    return row | {"metrics": {"object": {key: json.dumps(value) for key, value in row["metrics"]["object"].items()}}}


def as_sent(row):
    objects = {key.replace("_", "."): value for key, value in row["metrics"]["object"].items()}
    return {"ping_info": {"seq": 1}, "client_info": row["client_info"], "metrics": {"object": objects}}


def with_info(row, **fields):
    return row | {"client_info": row["client_info"] | fields}


LEGACY = {
    "id": uuid(5),
    "application": {"buildId": "20260401093000"},
    "environment": {"system": {"os": {"name": "Windows_NT", "version": "10.0"}}},
    "payload": {
        "modules": [XUL],
        "timeSinceLastPing": 1_800_000,
        "hangs": [{"duration": 200.0, "thread": "Gecko", "annotations": NOTES, "stack": ["abc", [0, "1a"]]}],
    },
}
SAME = {
    "columns as strings": as_strings(clean()),
    "glean as sent": as_sent(clean()),
    "annotations as an object": clean(annotations={"UserInteracting": True, "PendingInput": 3}),
    "numeric strings": clean(duration="200", stack=[{"frame": "abc"}, {"module": "0", "frame": "1a"}]),
    "0x and capitals": clean(stack=[{"frame": "abc", "module": None}, {"frame": "0X1A", "module": 0, "x": {"y": 1}}]),
    "a lower-case debug id": ping(*clean()["metrics"]["object"]["hangs_reports"], modules=[[XUL[0], XUL[1].lower()]]),
    "no process or architecture": with_info(
        clean(process=None), architecture=None, os="windows", app_build=20260401093000
    ),
}


@pytest.mark.parametrize("row", SAME.values(), ids=SAME)
def test_a_respelling_gives_the_same_bytes(tmp_path, row):
    assert totals_by_stack(daily_file(build(tmp_path / "a", clean()))) == {"abc > Work()@xul": (200, 1)}
    build(tmp_path / "b", row)
    assert published_bytes(tmp_path / "a/out") == published_bytes(tmp_path / "b/out")


def test_a_legacy_ping_has_usage_hours_and_no_client(tmp_path):
    dataset = build(tmp_path / "a", LEGACY)
    legacy = daily_file(dataset)
    assert legacy["threads"] == daily_file(build(tmp_path / "b", clean()))["threads"]
    assert "affectedClients" not in legacy
    assert (record(dataset).raw.usage_hours, legacy["usageHoursByDate"]) == (0.5, {"20260401": 1.0})


def test_a_bad_hang_is_rejected_by_reason_and_the_others_count(tmp_path):
    bad = {
        "not_a_hang": [None, 7],
        "bad_duration": [hang(ms=ms) for ms in (None, "soon", -1, True, [200], "nan", 10**400)],
        "bad_thread": [hang(thread=thread) for thread in (None, "", 3)],
        "bad_stack": [hang(stack=stack) for stack in (None, "a", {"frame": "a"}, [None], [{"frame": []}])],
        "label_too_long": [hang("x" * 16_385), hang(thread="x" * 16_385)],
        "too_short": [hang(ms=127.9999), hang(ms=0)],
        "too_long": [hang(ms=65_536)],
    }
    good = [hang("a", ms=128), hang("a", ms=65_535.5), {"duration": 300, "thread": "Gecko"}]
    dataset = build(tmp_path, ping(*(one for own in bad.values() for one in own), *good))
    assert totals_by_stack(daily_file(dataset)) == {"a": (65_663.5, 2), "": (300, 1)}
    rejected = record(dataset).rejected
    assert {reason: totals.count for reason, totals in rejected.items()} == {r: len(own) for r, own in bad.items()}
    assert rejected["too_long"] == Totals(1, 65_536_000)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ({"frame": "1a", "module": 1}, "<unsymbolicated>@unknown"),
        ([-1, "1a"], "<unsymbolicated>@unknown"),
        ({"frame": "1a", "module": "x"}, "<unsymbolicated>@unknown"),
        ({"frame": "xyz", "module": 0}, "<unsymbolicated>@xul"),
        ({"frame": "-1a", "module": 0}, "<unsymbolicated>@xul"),
        ({"frame": "1" + "0" * 14 + "1a", "module": 0}, "<unsymbolicated>@xul"),
        ({"frame": "1a"}, "1a"),
        ({"frame": "a\x1eb\x1f"}, "a\ufffdb\ufffd"),
        ({"frame": 'f},{"frame":"1a","module":0},{'}, 'f},{"frame":"1a","module":0},{'),
    ],
)
def test_odd_frames(tmp_path, frame, expected):
    assert list(totals_by_stack(daily_file(build(tmp_path, ping(hang(frame)))))) == [expected]


def test_no_module_list_and_no_client(tmp_path):
    row = with_info(ping(hang(1)), client_id=None)
    del row["metrics"]["object"]["hangs_modules"]
    assert totals_by_stack(daily_file(build(tmp_path, row))) == {"<unsymbolicated>@unknown": (200, 1)}


def test_every_thread_gets_a_safe_tag_of_its_own(tmp_path):
    threads = ["Gecko", "Gecko_Child", "Renderer", "renderer", "../../x", "main", "timeseries_main", "日本"]
    dataset = build(tmp_path, ping(*(hang("a", thread=thread) for thread in threads)))
    files = {path.name: json.loads(path.read_bytes()) for path in dataset.store.published.glob("*_20260401.json")}
    assert sorted(content["threads"][0]["name"] for content in files.values()) == sorted(threads)
    assert all(re.fullmatch(r"hangs_[a-z0-9-]+_20260401\.json", name) for name in files)


def test_threads_past_the_limit_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("hang_assets.pipeline.daily.processing.processed_profile.MAX_THREADS", 2)
    processed = record(build(tmp_path, ping(hang(ms=128), hang(thread="a", ms=300), hang(thread="b", ms=200))))
    assert [thread.name for thread in processed.threads] == ["Gecko", "a"]
    assert processed.rejected == {"too_many_threads": Totals(1, 200_000)}


def test_the_warehouse_keeps_context_but_no_client_id(tmp_path):
    dataset = build(tmp_path, clean(), with_info(clean(), client_id=uuid(1).upper()) | {"document_id": "other"})
    pings = pq.read_table(dataset.store.day("raw_pings", DAY) / "pings.parquet").to_pylist()
    hangs = pq.read_table(dataset.store.day("processed_profile", DAY) / "thread=main/hangs.parquet").to_pylist()
    assert {(row["build_id"], row["os_version"]) for row in pings} == {("20260401093000", "10.0")}
    assert {(row["runnable"], row["process"], row["client"]) for row in hangs} == {
        ("Task", "default", pings[0]["client"])
    }
    assert daily_file(dataset)["affectedClients"] == {
        "totalDistinct": 1,
        "bySignature": {"Work()\x1fxul\x1eabc\x1f": 1},
    }
    assert uuid(1) not in str(pings + hangs)


labels = st.text('{}[],":\\ a', max_size=6)
addresses = st.tuples(st.integers(0, 3), st.integers(0, 2**44))


@given(
    st.lists(st.lists(labels | addresses, max_size=4), min_size=1, max_size=5),
    st.sampled_from([None, 1]),
    st.booleans(),
)
def test_cutting_at_braces_agrees_with_the_parser(stacks, indent, legacy):
    def spelled(frame):
        if isinstance(frame, str):
            return frame if legacy else {"frame": frame}
        return [frame[0], f"{frame[1]:x}"] if legacy else {"frame": f"{frame[1]:x}", "module": frame[0]}

    texts = [Raw(json.dumps(list(map(spelled, stack)), indent=indent)) for stack in stacks]
    tokens = tokenize(pa.chunked_array([joined(texts[first : first + 2]) for first in range(0, len(texts), 2)]))
    found = [[divmod(int(tokens.frames[n]), 2**OFFSET_BITS) for n in row] for row in tokens.stacks.to_lists()]
    assert [[(slot - FIRST_MODULE, at) if slot else tokens.labels[at] for slot, at in row] for row in found] == [
        [frame if isinstance(frame, str) else (frame[0], min(frame[1], NO_OFFSET)) for frame in stack]
        for stack in stacks
    ]


@pytest.mark.parametrize("odd", [{"a": []}, True])
def test_a_context_or_client_that_is_no_text_spoils_only_its_own_field(tmp_path, odd):
    row = with_info(ping(hang("a", process=odd), hang("b", thread=odd), hang("c")), architecture=odd)
    dataset = build(tmp_path, row)
    assert totals_by_stack(daily_file(dataset)) == {"a": (200, 1), "c": (200, 1)}
    assert list(record(dataset).rejected) == ["bad_thread"]
