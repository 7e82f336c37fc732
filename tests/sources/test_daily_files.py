import datetime as dt
import gzip
import json

import pytest

from hang_assets.pipeline.ingestion import ingest
from hang_assets.queries.status import dataset_status
from hang_assets.warehouse.records import RawRecord, read_record
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, build_days, daily_file, open_dataset, totals_by_stack


def older_file():
    """Values per usage hour, short arrays with nulls, two dates, and one function listed twice."""
    return {
        "usageHoursByDate": {"20260401": 4.0, "20260402": 2.0},
        "threads": [
            {
                "name": "Gecko",
                "stringArray": ["(root)", "main", "Windows", "", "Busy", "true"],
                "libs": [{"name": "firefox", "debugName": "firefox.pdb"}, {"name": "firefox", "debugName": "firefox"}],
                "funcTable": {"name": [0, 1, 1], "lib": [None, 0, 1], "length": 3},
                "stackTable": {"prefix": [None, 0, 0], "func": [0, 1, 2], "length": 3},
                "annotationsTable": {"prefix": [None], "name": [4], "value": [5], "length": 1},
                "sampleTable": {
                    "stack": [1, 2, 0],
                    "runnable": [3, 3, 3],
                    "annotations": [0, None, None],
                    "platform": [2, 2, 2],
                    "length": 3,
                },
                "dates": [
                    {"date": "20260401", "sampleHangMs": [50.0, 25000.0], "sampleHangCount": [0.25, 0.5]},
                    {"date": "20260402", "sampleHangMs": [None, None, 80.0], "sampleHangCount": [None, None, 0.5]},
                ],
            }
        ],
    }


def write(folder, content, name="hangs_main.json"):
    (folder / "daily").mkdir(exist_ok=True)
    (folder / "daily" / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return {"daily_files": [str(folder / "daily")]}


def test_values_per_usage_hour_become_totals(tmp_path):
    dataset = build_days(tmp_path, **write(tmp_path, gzip.compress(json.dumps(older_file()).encode())))
    first = daily_file(dataset)
    assert totals_by_stack(first) == {"main@firefox": (100_200, 3)}
    assert [first["threads"][0]["stringArray"][n] for n in first["threads"][0]["annotationsTable"]["name"]] == ["Busy"]
    assert totals_by_stack(daily_file(dataset, date=DAY + dt.timedelta(days=1))) == {"": (160, 1)}
    assert read_record(dataset.store, RawRecord, DAY).usage_hours == 4


def test_the_oldest_form_has_no_annotations(tmp_path):
    content = older_file()
    thread = content["threads"][0]
    del thread["annotationsTable"], thread["sampleTable"]["annotations"]
    thread["sampleTable"] |= {"userInteracting": [True, False, False], "category": [None, None, None]}
    assert totals_by_stack(daily_file(build_days(tmp_path, **write(tmp_path, content)))) == {
        "main@firefox": (100_200, 3)
    }


def test_our_own_site_imports_unchanged(tmp_path):
    write_pings(
        tmp_path / "pings/a.jsonl", [ping(hang("a", "w"), hang("b", "w", ms=300.25), hang("c", thread="Gecko_Child"))]
    )
    original = build_days(tmp_path)
    (original.store.published / "hangs_timeseries_main.json").write_text('{"signatures": []}')
    copy = build_days(tmp_path / "copy", daily_files=[str(original.store.published)])
    assert ingest(copy).unreadable == {}
    for tag in ("main", "child"):
        assert [daily_file(copy, tag)[key] for key in ("threads", "leafGroups")] == [
            daily_file(original, tag)[key] for key in ("threads", "leafGroups")
        ]


def test_pings_take_the_place_of_a_daily_file_only_once_they_are_as_many(tmp_path):
    places = {"pings": [str(tmp_path / "pings")]} | write(tmp_path, older_file())
    late = ping(*[hang("a")] * 5) | {"submission_timestamp": "2026-04-22 10:00:00 UTC"}
    on_time = [ping(hang("a"), *[hang("b", thread="Gecko_Child")] * 5), ping(hang("a"), hang("a"))]
    for name, arrival in (("late", late), ("few", on_time[0])):
        own_places = places | {"pings": [str(tmp_path / name / "pings")]}
        ingest(open_dataset(tmp_path / name, **own_places))
        write_pings(tmp_path / name / "pings/a.jsonl", [arrival])
        dataset = build_days(tmp_path / name, **own_places)
        assert totals_by_stack(daily_file(dataset)) == {"main@firefox": (100_200, 3)}
        assert [day.stragglers for day in dataset_status(dataset)] == [1, 0]

    write_pings(tmp_path / "pings/a.jsonl", on_time)
    assert totals_by_stack(daily_file(build_days(tmp_path, **places))) == {"a": (600, 3)}


def test_a_day_of_pings_keeps_its_threads_when_a_file_with_fewer_hangs_is_imported(tmp_path):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("a"), *[hang("b", thread="Gecko_Child")] * 5)])
    build_days(tmp_path)
    dataset = build_days(tmp_path, **write(tmp_path, older_file()))
    assert totals_by_stack(daily_file(dataset, "child")) == {"b": (1000, 5)}


def test_an_import_needs_no_symbol_folder(tmp_path):
    content = older_file()
    content["threads"][0]["stringArray"][1] = "org.mozilla.Loop.run"
    dataset = build_days(tmp_path, symbols=[str(tmp_path / "gone")], **write(tmp_path, content))
    assert [day.hangs for day in dataset_status(dataset)] == [3, 1]


def test_a_current_file_that_is_downloaded_again_keeps_the_day_before(tmp_path):
    for day in range(2):
        content = older_file()
        del content["threads"][0]["dates"][1 - day]
        dataset = build_days(tmp_path, **write(tmp_path, content, "hangs_main_current.json"))
    assert [day.hangs for day in dataset_status(dataset)] == [3, 1]


@pytest.mark.parametrize(
    ("table", "column", "values", "cause"),
    [
        ("stackTable", "prefix", [None, 2, 1], "cycle"),
        ("stackTable", "func", [0, 1, 9], "out of range"),
        ("sampleTable", "stack", [1], "not 3"),
        ("funcTable", "name", "abc", "not a daily file"),
        ("funcTable", "name", [0, 1, 2**70], "not a daily file"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, table, column, values, cause):
    content = older_file()
    content["threads"][0][table][column] = values
    (message,) = ingest(open_dataset(tmp_path, **write(tmp_path, content))).unreadable.values()
    assert cause in message


def test_a_small_tree_of_enormous_stacks_is_refused(tmp_path):
    content, rows = older_file(), 60_000
    thread = content["threads"][0]
    thread["stackTable"] = {"prefix": [None, *range(rows - 1)], "func": [0] + [1] * (rows - 1), "length": rows}
    thread["sampleTable"] = {"stack": list(range(rows)), "runnable": [3] * rows, "platform": [2] * rows, "length": rows}
    (message,) = ingest(open_dataset(tmp_path, **write(tmp_path, content))).unreadable.values()
    assert "past the limit" in message
