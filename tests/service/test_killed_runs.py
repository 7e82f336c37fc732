"""The real command, killed, starved and run twice at once."""

import datetime as dt
import fnmatch
import os
import resource
import shutil
import signal
import subprocess
import time

import dagster as dg
import pytest

from hang_assets.demo import Story, write_pings
from tests.support.stores import COMMAND, command, published_bytes

pytestmark = pytest.mark.service
LAST = dt.date(2026, 4, 3)

# What has just appeared in the store at each point where a run is stopped.
POINTS = (
    "warehouse/firefox/ingested/*/*.hangs.parquet",
    "*dagster*/history/*",
    "warehouse/firefox/processed_profile/.*",
    "warehouse/firefox/leaf_groups/.*",
    "site/data/hangs_child_2*",
    "site/data/hangs_timeseries*",
)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A store that was never disturbed under each preset, and the flags that built it."""
    folder = tmp_path_factory.mktemp("sample")
    write_pings(Story(LAST, days=3, pings_per_day=1500), folder, LAST + dt.timedelta(days=9))
    flags = ["run", "--pings", folder / "pings", "--symbols", folder / "symbols"]
    for rules in ("firefox", "firefox-classic"):
        command(*flags, "--rules", rules, "--out", folder / rules)
    return folder, flags


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def heed_ctrl_c():
    """If the tests are a background job, their children would ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def stop_at(run, out, point, how):
    def written():
        try:
            return {(path, path.stat().st_mtime_ns) for path in out.glob(point)}
        except FileNotFoundError:
            return before

    before = set()
    before = written()
    while written() <= before:
        assert run.poll() is None, f"the run ended before {point}"
        time.sleep(0.001)
    run.send_signal(how)
    assert "Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode != 0


def assert_recovers(flags, out, earlier, expected):
    for name, content in published_bytes(out).items():
        # `current` follows the newest day that is built so far.
        versions = [
            files[other]
            for files in (earlier, expected)
            for other in fnmatch.filter(files, name.replace("current", "2*"))
        ]
        assert content in versions, f"{name} is neither as it was nor as it will be"
    assert published_bytes(out).keys() >= earlier.keys()
    command(*flags, "--rules", "firefox", "--out", out)
    assert published_bytes(out) == expected
    with dg.DagsterInstance.from_config(str(out / "dagster")) as instance:
        assert instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])) == []


@pytest.mark.parametrize(
    ("redo", "point", "how"),
    [(False, point, signal.SIGKILL) for point in POINTS]
    + [(True, point, signal.SIGKILL) for point in POINTS[2:]]
    + [(False, POINTS[0], signal.SIGINT), (True, POINTS[3], signal.SIGINT)],
)
def test_a_stopped_run_is_finished_by_the_next(sample, tmp_path, redo, point, how):
    (folder, flags), out = sample, tmp_path / "out"
    if redo:
        shutil.copytree(folder / "firefox-classic", out)
    earlier = published_bytes(out)
    stop_at(start(*flags, "--rules", "firefox", "--out", out, preexec_fn=heed_ctrl_c), out, point, how)
    assert_recovers(flags, out, earlier, published_bytes(folder / "firefox"))


@pytest.mark.parametrize("file_bytes", [20_000, 300_000])
def test_a_run_that_cannot_write_says_so_and_loses_nothing(sample, tmp_path, file_bytes):
    (folder, flags), out = sample, tmp_path / "out"
    shutil.copytree(folder / "firefox-classic", out)
    earlier = published_bytes(out)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    run = start(
        *flags,
        "--rules",
        "firefox",
        "--out",
        out,
        preexec_fn=limit_files,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    errors = run.communicate(timeout=120)[1]
    assert (run.returncode, "Traceback" in errors) == (1, False), errors
    assert_recovers(flags, out, earlier, published_bytes(folder / "firefox"))


@pytest.mark.parametrize("days", [([], []), (["--date", "2026-04-01"], ["--date", "2026-04-02", "--to", "2026-04-03"])])
def test_two_runs_at_once(sample, tmp_path, days):
    folder, flags = sample
    runs = [start(*flags, *own, "--out", tmp_path) for own in days]
    errors = [run.communicate(timeout=180)[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], errors
    assert published_bytes(tmp_path) == published_bytes(folder / "firefox")
