"""What was counted stays, and counts once, whatever happens to the files that it came from."""

import datetime as dt
import os

import pytest

from hang_assets.cli.commands.run_flags import requested_labels, requested_workspace
from hang_assets.errors import UsageError
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import catalog, ingest
from hang_assets.queries.status import dataset_status
from hang_assets.stacks.labels import labels_from_text
from hang_assets.warehouse.tables import PINGS
from tests.support.commands import answer
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, build_days, daily_file, open_dataset, stored_totals, totals_by_stack

NEXT = DAY + dt.timedelta(days=1)


def read(folder):
    dataset = open_dataset(folder)
    assert ingest(dataset).unreadable == {}
    return stored_totals(dataset)


def export(ms, numbers=range(1, 101), **fields):
    return [ping(hang("a", ms=ms), document=number, **fields) for number in numbers]


def test_a_file_that_is_overwritten_or_shortened_keeps_what_it_had(tmp_path):
    path = write_pings(tmp_path / "pings/export.jsonl", [*export(200), b"oops"])
    read(tmp_path)
    write_pings(path, export(300, range(101, 111), date=NEXT))
    assert read(tmp_path) == {DAY: 20_000, NEXT: 3000}
    write_pings(path, export(300, [101], date=NEXT))
    assert read(tmp_path) == {DAY: 20_000, NEXT: 3000}
    manifest = open_dataset(tmp_path).manifest()
    assert (manifest.quarantined(DAY), any(manifest.duplicates.values())) == ({"not_json": 1}, False)


@pytest.mark.parametrize("old_file", ["deleted", "touched", "renamed with its folder"])
def test_a_corrected_export_under_a_new_name_is_applied_whole(tmp_path, old_file):
    old = write_pings(tmp_path / "pings/in/a.jsonl", export(200))
    read(tmp_path)
    write_pings(tmp_path / "pings/in/b.jsonl", export(300))
    assert read(tmp_path) == {DAY: 30_000}
    if old_file == "deleted":
        old.unlink()
    elif old_file == "touched":
        os.utime(old, (1, 1))
    else:
        old.parent.rename(tmp_path / "pings/elsewhere")
    assert read(tmp_path) == {DAY: 30_000}


def test_a_correction_may_be_appended_and_taken_back(tmp_path):
    for content, total in ((export(200), 20_000), (export(200) + export(300), 30_000), (export(200), 20_000)):
        write_pings(tmp_path / "pings/a.jsonl", content)
        assert read(tmp_path) == {DAY: total}


def test_moving_a_file_undoes_no_correction_and_quarantines_nothing_twice(tmp_path):
    path = write_pings(tmp_path / "pings/a.jsonl", [*export(200, [1, 2]), b"oops"])
    read(tmp_path)
    write_pings(tmp_path / "pings/b.jsonl", export(300, [1]))
    read(tmp_path)
    for name in ("archived.jsonl", "a.jsonl"):
        path = path.rename(path.with_name(name))
        assert read(tmp_path) == {DAY: 500}
        assert open_dataset(tmp_path).manifest().quarantined(DAY) == {"not_json": 1}


def test_a_mended_line_leaves_the_quarantine(tmp_path):
    for second in (b"oops", *export(300, [2])):
        write_pings(tmp_path / "pings/a.jsonl", [*export(200, [1]), second])
        totals = read(tmp_path)
    dataset = open_dataset(tmp_path)
    assert (totals, dataset.manifest().quarantined(DAY), list(dataset.store.quarantine.iterdir())) == (
        {DAY: 500},
        {},
        [],
    )


def test_stragglers_make_no_day_but_count_for_one_that_is_there(tmp_path):
    late = {"submission_timestamp": "2026-04-07 00:00:00 UTC"}
    write_pings(tmp_path / "pings/a.jsonl", [row | late for row in export(200, [1, 2]) + export(200, [3], date=NEXT)])
    dataset = build_days(tmp_path)
    assert ([day.date for day in dataset_status(dataset)], dataset.manifest().stragglers) == ([NEXT], {DAY: 2})
    assert dataset.store.daily_files(DAY) == []
    listed = answer("status", "--stragglers", "--out", tmp_path / "out")
    assert listed == [{"dataset": "firefox", "date": str(DAY), "pings": 2}]
    write_pings(tmp_path / "pings/b.jsonl", export(300, [4]))
    assert read(tmp_path) == {DAY: 700, NEXT: 200}


def test_pings_count_once_the_clock_has_caught_up(tmp_path, monkeypatch):
    write_pings(tmp_path / "pings/a.jsonl", export(200, [1]))
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-03-01")
    assert (read(tmp_path), ingest(open_dataset(tmp_path)).files) == ({}, 0)
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2026-04-02")
    assert (read(tmp_path), open_dataset(tmp_path).manifest().quarantine) == ({DAY: 200}, {})


def test_a_file_name_need_not_be_utf8(tmp_path):
    write_pings(tmp_path / "pings" / os.fsdecode(b"caf\xe9.jsonl"), [*export(200, [1]), b"oops"])
    assert (read(tmp_path), ingest(open_dataset(tmp_path)).files) == ({DAY: 200}, 0)
    with pytest.raises(UsageError, match=r"caf\\xe9.jsonl is not UTF-8"):
        requested_workspace(tmp_path / "out", None, None, None, {"pings": [str(next((tmp_path / "pings").iterdir()))]})


def test_the_number_of_files_does_not_grow_with_the_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "SMALL_PARTS_MERGED", 3)
    for run in range(12):
        write_pings(tmp_path / f"pings/{run}.jsonl", [ping(hang("main", f"f{run % 5}", ms=200 + run))])
        read(tmp_path)
    dataset = build_days(tmp_path)
    assert len(dataset.store.part_names(DAY)) <= 3
    assert len(list(dataset.store.ping_keys.iterdir())) == 1
    totals = totals_by_stack(daily_file(dataset))
    assert (totals["main > f0"], totals["main > f4"]) == ((615, 3), (413, 2))


def profile(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"main;work {samples}\n")
    return path


def move(path, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(target)


def read_profiles(folder, root="in", date=None, **labels):
    dataset = open_dataset(folder, "app", profiles=[str(folder / root)])
    assert ingest(dataset, date, labels=labels and {str(folder / root): labels}).unreadable == {}
    return stored_totals(dataset)


@pytest.mark.parametrize("run_between", [False, True])
def test_a_corrected_profile_in_a_renamed_folder_counts_once(tmp_path, run_between):
    profile(tmp_path / "in/2026-04-01/a.folded", 10)
    profile(tmp_path / "in/2026-04-01/b.folded", 1)
    read_profiles(tmp_path)
    (tmp_path / "in").rename(tmp_path / "renamed")
    if run_between:
        assert read_profiles(tmp_path, "renamed") == {DAY: 11}
    profile(tmp_path / "renamed/2026-04-01/a.folded", 20)
    assert read_profiles(tmp_path, "renamed") == {DAY: 21}


def test_a_profile_that_is_moved_to_its_right_date_counts_there_alone(tmp_path):
    path = profile(tmp_path / "in/2026-04-01/a.folded", 10)
    read_profiles(tmp_path)
    move(path, tmp_path / "in/2026-04-02/a.folded")
    assert read_profiles(tmp_path) == {NEXT: 10}


def test_equal_profiles_of_two_days_both_count_though_the_first_is_gone(tmp_path):
    path = profile(tmp_path / "in/2026-04-01/a.folded", 10)
    os.utime(path, (1, 1))
    read_profiles(tmp_path)
    path.unlink()
    profile(tmp_path / "in/2026-04-02/a.folded", 10)
    assert read_profiles(tmp_path) == {DAY: 10, NEXT: 10}


def test_an_undated_profile_keeps_its_date_until_it_is_another(tmp_path):
    path = profile(tmp_path / "in/a.folded", 10)
    read_profiles(tmp_path, date=DAY)
    path.chmod(0o600)
    assert read_profiles(tmp_path, date=NEXT) == {DAY: 10}
    path = move(path, tmp_path / "in/b.folded")
    assert read_profiles(tmp_path, date=NEXT) == {DAY: 10}
    profile(path, 20)
    assert read_profiles(tmp_path, date=NEXT) == {DAY: 10, NEXT: 20}


def labels_of(dataset):
    build_raw_pings(dataset, DAY)
    rows = PINGS.read(dataset.store.day("raw_pings", DAY)).sort_by("weight").to_pylist()
    return [(row["platform"], labels_from_text(row["labels"])) for row in rows]


def test_profiles_take_labels_from_folders_and_flags(tmp_path):
    path = profile(tmp_path / "in/date=2026-04-01/release=v1%2Frc/host=a/a.folded", 1)
    read_profiles(tmp_path)
    profile(tmp_path / "in/2026-04-01/release=2026.03.30/platform=linux/a.folded", 2)
    read_profiles(tmp_path, region="eu")
    dataset = open_dataset(tmp_path, "app", profiles=[])
    later = ("Linux", {"release": "2026.03.30", "region": "eu"})
    assert labels_of(dataset) == [("Unknown", {"release": "v1/rc", "host": "a"}), later]
    move(path, tmp_path / "in/date=2026-04-01/release=v2/a.folded")
    read_profiles(tmp_path)
    assert labels_of(dataset) == [("Unknown", {"release": "v2"}), later]


def test_one_path_may_hold_each_release_of_a_day_in_turn(tmp_path):
    for release in (1, 2):
        profile(tmp_path / "in/a.folded", release)
        totals = read_profiles(tmp_path, date=DAY, release=str(release))
    assert totals == {DAY: 3}


def test_pings_have_their_release_channel_and_time(tmp_path):
    (row,) = export(200, [1])
    row["client_info"] |= {"app_display_version": "151.0a1", "app_channel": "nightly"}
    write_pings(tmp_path / "pings/channel=try/a.jsonl", [row])
    read(tmp_path)
    dataset = open_dataset(tmp_path)
    assert labels_of(dataset) == [("Windows", {"release": "151.0a1", "channel": "try"})]
    recorded = PINGS.read(dataset.store.day("raw_pings", DAY))["recorded"][0].as_py()
    assert recorded == dt.datetime(2026, 4, 1, 12, tzinfo=dt.UTC)


def test_a_label_flag_goes_only_to_the_input_that_is_named_with_it(tmp_path):
    workspace, other = open_dataset(tmp_path).workspace, str(tmp_path / "other")
    assert requested_labels([" a = b=c "], workspace, ["firefox"], {"pings": [other]}) == {other: {"a": "b=c"}}
    assert requested_labels(["a=b"], workspace, ["firefox"], {}) == {str(tmp_path / "pings"): {"a": "b"}}
    for bad in (["release"], ["a="], ["a=1", "a=2"], ["work=many"]):
        with pytest.raises(UsageError, match="label"):
            requested_labels(bad, workspace, ["firefox"], {})
