import datetime as dt
import shutil
from pathlib import Path

import pytest

from hang_assets.cli.commands.run_flags import requested_workspace
from hang_assets.errors import UsageError
from hang_assets.exports import export_profile
from hang_assets.pipeline.ingestion import ingest
from hang_assets.queries.export import stored_profile
from hang_assets.queries.status import dataset_status
from hang_assets.queries.top import top_hotspots
from hang_assets.sources.profiles import profile_date
from hang_assets.stacks.profile import Profile
from tests.support.stores import DAY, build_days, daily_file, open_dataset

FIXTURES = Path(__file__).parents[1] / "fixtures/profiles"


def place(folder, **files):
    for name, fixture in files.items():
        (folder / "in/2026-04-01").mkdir(parents=True, exist_ok=True)
        shutil.copy(FIXTURES / fixture, folder / "in/2026-04-01" / name)
    return {"name": "app", "profiles": [str(folder / "in")]}


def test_hangs_of_a_node_program_reach_the_daily_file(tmp_path):
    where = place(tmp_path, a="long_tasks.cpuprofile", again="long_tasks.cpuprofile")
    dataset = build_days(tmp_path, measure="hangs", **where)
    (status,) = dataset_status(dataset)
    assert (status.pings, status.duplicates, status.hangs, round(status.total)) == (1, 1, 2, 800)
    assert dataset.store.published == tmp_path / "out/site/data/app"
    assert sum(daily_file(dataset)["threads"][0]["dates"][0]["sampleHangCount"]) == 2


def test_one_folder_feeds_a_dataset_for_each_measure_and_names_the_users_code(tmp_path):
    where = place(tmp_path, a="pyspy_threads.speedscope.json.gz", b="pyinstrument.speedscope.json.gz")
    datasets = (build_days(tmp_path, **where | {"name": measure}, measure=measure) for measure in ("time", "wall"))
    time, wall = ({row.function: row.total for row in top_hotspots(dataset, None, None, 99)} for dataset in datasets)
    assert next(iter(time)) == "parse threads.py"
    assert "[self]" not in time
    assert round(sum(wall.values()) - sum(time.values())) == 1800 + 230 + 302  # A sleeper, and waits for other threads.


def test_bytes_are_kept_apart_from_time_and_from_mozillas_format(tmp_path):
    where = place(tmp_path, a="leaks.heaptrack.gz", b="call_shape.cpuprofile")
    (tmp_path / "in/2026-04-01/c").write_bytes(b"\x00\x01 not a profile")
    dataset = build_days(tmp_path, **where)
    assert [(day.state, day.unit, day.total) for day in dataset_status(dataset)] == [("published", "bytes", 32_400)]
    assert not dataset.store.published.exists() or list(dataset.store.published.iterdir()) == []
    causes = ingest(dataset).unreadable
    assert [Path(file).name for file in causes] == ["b", "c"]
    assert "measures time in ms, and this dataset holds live in bytes" in next(iter(causes.values()))
    assert top_hotspots(dataset, None, None, 1)[0].function.startswith("leak")
    for flags in ({"measure": "peak"}, {"pings": [str(tmp_path / "in")]}):
        with pytest.raises(UsageError, match="dataset"):
            requested_workspace(tmp_path / "out", None, None, "app", flags)


def test_a_sampled_estimate_has_its_margin(tmp_path):
    (heaviest,) = top_hotspots(build_days(tmp_path, **place(tmp_path, a="art_call_sites.pftrace")), None, None, 1)
    assert 0 < heaviest.margin < heaviest.total


def test_an_undated_profile_waits_for_a_date(tmp_path):
    (tmp_path / "a.folded").write_text("main;work 3\nmain;rest 1\n")
    dataset = open_dataset(tmp_path, "app", profiles=[str(tmp_path / "a.folded")])
    assert "give --date" in ingest(dataset).unreadable[str(tmp_path / "a.folded")]
    assert ingest(dataset, DAY).unreadable == {}
    dataset = build_days(tmp_path, "app", profiles=[str(tmp_path / "a.folded")])
    assert sorted(export_profile(stored_profile(dataset, DAY, None, None), "folded").splitlines()) == [
        b"main;rest 1",
        b"main;work 3",
    ]
    assert export_profile(stored_profile(dataset, None, "main", "work"), "folded") == b"main;work 3\n"


@pytest.mark.parametrize(
    ("location", "recorded", "day"),
    [
        ("/in/2026-04-01/host/CPU.20260403.101500.1.0.001.cpuprofile", 2, 1),
        ("/in/date=20260401/a", None, 1),
        ("/in/2026-04-09/2026-04-01/a", None, 1),
        ("/in/CPU.20260403.101500.1.0.001.cpuprofile", 2, 2),
        ("/in/CPU.20260403.101500.1.0.001.cpuprofile", None, 3),
        ("/in/Trace-20260403T101500.json", None, 3),
        ("/in/heaptrack.app.120260403.gz", None, 4),
    ],
)
def test_a_folder_dates_a_profile_before_its_content_its_name_or_the_flag(location, recorded, day):
    profile = Profile("folded", "samples", "samples", [], recorded and dt.datetime(2026, 4, recorded, tzinfo=dt.UTC))
    assert profile_date(location, "/in", profile, dt.date(2026, 4, 4)) == dt.date(2026, 4, day)
