"""Go's allocation and block profiles hold totals since their process started."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hang_assets.pipeline.ingestion import ingest
from hang_assets.planning.days import due_days
from hang_assets.queries.status import dataset_status
from hang_assets.sources.running_totals import Snapshot, as_increases, predecessors
from hang_assets.stacks.profile import UNKNOWN_PROCESS
from hang_assets.warehouse.records import RawRecord, read_record
from tests.sources.profilers.pprof_files import APRIL_1, GO_BLOCK, pprof
from tests.sources.profilers.profile_files import FIXTURES, fixture, read, total
from tests.support.stores import DAY, build_days

ONE, ANOTHER = 0x7F12_0000_0000, 0x7F34_0000_0000


def scrape(folder, hour, loaded_at, **milliseconds):
    samples = [(f"main.main;main.{name}", [amount, amount * 10**6]) for name, amount in milliseconds.items()]
    content = pprof(GO_BLOCK, samples, loaded_at=loaded_at, time_nanos=APRIL_1 + hour * 3600 * 10**9)
    (folder / "in").mkdir(exist_ok=True)
    (folder / f"in/{hour}-{loaded_at}.pb").write_bytes(content)


def build(folder):
    return build_days(folder, name="app", profiles=[str(folder / "in")])


def totals(dataset):
    return {status.date.day: status.total for status in dataset_status(dataset)}


def test_real_profiles_of_a_process_add_up_to_its_last(tmp_path):
    (tmp_path / "in/2026-04-01").mkdir(parents=True)
    for path in FIXTURES.glob("shop_allocs_*"):
        shutil.copy(path, tmp_path / "in/2026-04-01")
    last = (total(read(fixture(f"shop_allocs_{name}.pb.gz"))) for name in ("3", "other_process"))
    assert totals(build(tmp_path)) == {1: sum(last)}


def test_profiles_in_memory_count_as_in_a_store():
    last, other, first = profiles = [read(fixture(f"shop_allocs_{name}.pb.gz")) for name in (3, "other_process", 1)]
    assert list(map(total, as_increases(profiles))) == [total(last) - total(first), total(other), total(first)]


@pytest.mark.parametrize("measure", ["time", "hangs"])
def test_dumps_of_one_jfr_recording_add_up_to_the_last(tmp_path, measure):
    (tmp_path / "in/2026-04-01").mkdir(parents=True)
    for name in ("jdk17_stalls.jfr.gz", "jdk17_two_runs.jfr.gz"):  # The second starts with the first.
        shutil.copy(FIXTURES / name, tmp_path / "in/2026-04-01")
    dataset = build_days(tmp_path, name="app", profiles=[str(tmp_path / "in")], measure=measure)
    last = read(fixture("jdk17_two_runs.jfr.gz"), measure)
    assert totals(dataset) == {1: total(last) / 1000}
    assert read_record(dataset.store, RawRecord, DAY).usage_hours == pytest.approx(last.duration_ms / 3_600_000)


def overlapping_dumps():
    """Dumps.java made five dumps, of the chunks A, AB, BC, CD and DE. The fixture has each chunk once."""
    content, chunks = fixture("jdk17_five_chunks.jfr.zst"), []
    while content:
        size = int.from_bytes(content[8:16])
        chunks.append(content[:size])
        content = content[size:]
    return chunks, [b"".join(chunks[max(0, last - 2) : last]) for last in range(1, 6)]


def test_a_chunk_counts_once_on_the_day_that_first_had_it_whichever_chunks_the_dumps_start_with(tmp_path):
    chunks, dumps = overlapping_dumps()
    each = [total(read(chunk)) / 1000 for chunk in chunks]

    def put(day, *numbers):
        for number in numbers:
            (folder := tmp_path / f"in/2026-04-0{day}/dump={number}").mkdir(parents=True)
            (folder / "app.jfr").write_bytes(dumps[number])

    put(2, 3, 4)
    assert totals(build(tmp_path)) == {2: sum(each[2:])}
    put(1, 0, 1, 2)
    dataset = build(tmp_path)
    assert totals(dataset) == {1: sum(each[:3]), 2: sum(each[3:])}
    hours = [read_record(dataset.store, RawRecord, date).usage_hours for date in dataset.manifest().days]
    assert sum(hours) == pytest.approx(read(b"".join(chunks)).duration_ms / 3_600_000)
    assert [total(own) / 1000 for own in as_increases([read(dump) for dump in dumps[::-1]])] == each[::-1]


def test_a_dump_is_dated_by_its_last_chunk():
    (first, second, *_), _ = overlapping_dumps()
    two_days_earlier = (int.from_bytes(first[32:40]) - 2 * 86_400 * 10**9).to_bytes(8)
    profile = read(first[:32] + two_days_earlier + first[40:] + second)
    assert profile.date == read(second).date > profile.recorded.date()


def test_a_day_holds_what_was_added_since_an_earlier_day_even_if_that_comes_late(tmp_path):
    scrape(tmp_path, 49, ONE, pay=150, load=7, ship=20)
    scrape(tmp_path, 50, ONE, pay=180, load=7, ship=25)
    scrape(tmp_path, 25, ANOTHER, pay=1000)
    dataset = build(tmp_path)
    assert totals(dataset) == {2: 1000, 3: 212}
    scrape(tmp_path, 1, ONE, pay=100, load=7)
    ingest(dataset)
    assert {day.date.day for day in due_days(dataset) if day.reason != "unfinished"} == {1, 3}
    dataset = build(tmp_path)
    assert totals(dataset) == {1: 107, 2: 1000, 3: 105}


def test_an_empty_first_file_does_not_make_a_dataset_of_mutex_profiles_one_of_waits(tmp_path):
    scrape(tmp_path, 1, ONE)
    scrape(tmp_path, 2, ONE, Unlock=5)
    assert totals(build(tmp_path)) == {1: 5}
    dataset = build(tmp_path)
    assert (dataset.manifest().measure.name, dataset.manifest().stored(DAY)) == ("contention", 2)


def counted(*profiles, process=UNKNOWN_PROCESS, labels=""):
    """Each profile is its stacks' weights, in the order in which they were recorded."""
    snapshots = [
        Snapshot(
            process,
            label,
            (DAY, at),
            np.flatnonzero(weights).astype(np.uint64),
            *[np.array([*filter(None, weights)], int)] * 2,
        )
        for at, (weights, label) in enumerate(zip(profiles, labels or "-" * len(profiles), strict=True))
    ]
    previous = predecessors(snapshots[::-1])
    return [int(each.increase_over(previous[each])[0].sum()) if each in previous else each.total for each in snapshots]


def test_differences_from_one_process_count_whole():
    assert counted([5], [7], [6], [0], [9], process=1) == [5, 7, 6, 0, 9]


def test_two_readings_that_are_stamped_in_the_wrong_order_are_still_totals():
    assert sum(counted(*([10 * n] for n in range(1, 12)), [130], [120], [140], process=1)) == 140


def test_without_addresses_a_fall_is_a_restart_and_labels_tell_processes_apart():
    assert counted([5, 1], [8, 1], [2, 1], [4, 3]) == [6, 3, 3, 4]
    assert counted([5], [6], [7], [9], labels="abab") == [5, 6, 2, 3]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.lists(st.integers(0, 9), min_size=3, max_size=3)), max_size=20))
def test_interleaved_processes_add_up_to_their_last_profiles(steps):
    # Each process did something at its start that no other did.
    now, profiles = {}, []
    for process, added in steps:
        now[process] = now.get(process, np.eye(6, dtype=int)[3 + process]) + np.array([*added, 0, 0, 0])
        profiles.append(now[process])
    assert sum(counted(*profiles)) == sum(weights.sum() for weights in now.values())
