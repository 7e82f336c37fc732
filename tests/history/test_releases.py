"""Bounds in findings and verdicts, and comparisons of two groups of recordings."""

import io
from dataclasses import replace

import pytest

from hang_assets.history.cohorts import Cohort
from hang_assets.history.comparison import compare
from hang_assets.history.releases import order_releases
from hang_assets.history.reporting.attribution import Bounds
from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.queries.diffing.folders import sum_folders
from hang_assets.settings import FindingSettings
from hang_assets.sources.kinds import traits_of
from hang_assets.sources.profilers.registry import read_profile
from hang_assets.stacks.rules import load_rules
from hang_assets.warehouse.findings.verdicts import Verdicts
from hang_assets.warehouse.history import History
from tests.support.profile_stories import STEADY, built, write_profiles
from tests.support.stories import date_of


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Three releases come each day. `slower` regresses in the second of a day, and `fixed` goes in the last of one."""
    folder = tmp_path_factory.mktemp("releases")
    for number in range(30):
        samples = STEADY | {"main;slower": 600 if number >= 19 else 200, "main;fixed": 0 if number >= 23 else 300}
        write_profiles(folder / "profiles" / str(date_of(number // 3)) / f"release=1.{number}", samples, recordings=1)
    return built(folder)


def test_a_finding_tells_the_releases_of_one_day_apart(story):
    assert {f.function: f.releases for f in story[1]} == {
        "slower": Bounds("1.18", "1.19"),
        "fixed": Bounds("1.22", "1.23"),
    }


def test_a_verdict_since_a_release_splits_its_day(story):
    verdicts = Verdicts(History(story[0]), "1.23", None, story[1])
    for fixed in (verdicts.of_function("fixed"), verdicts.of_tags("bug 1", ("fix",))):
        assert (fixed.verdict, fixed.release, fixed.since, fixed.effect.after) == ("fixed", "1.23", date_of(7), 0)
        assert fixed.effect.before == pytest.approx(300, rel=0.05)
    assert verdicts.of_function("steady1").verdict == "unchanged"


def test_releases_of_one_day_are_ordered_as_versions_or_else_as_recorded():
    seen = {date_of(0): ["2.0", "1.10", "2.0-rc1", "1.9"], date_of(1): ["fee1dead", "c0ffee11", "1.9"]}
    assert list(order_releases(seen)) == ["1.9", "1.10", "2.0-rc1", "2.0", "fee1dead", "c0ffee11"]


def read_all(folder):
    return [read_profile(io.BytesIO(path.read_bytes())) for path in sorted(folder.iterdir())]


def compared(folder, before, after, recordings=4, seed=0):
    def sample(name, samples):
        write_profiles(folder / name, samples, recordings, seed)
        return [Cohort.of([process_profiles(read_all(folder / name), rules)], rules, traits_of("profiles"), "samples")]

    rules = load_rules("profiles")
    return compare(sample("base", before), sample("new", after), "main", FindingSettings())


def handler(mean):
    return {f"main;handler;step{number}": mean for number in range(6)}


def test_a_comparison_gives_one_change_for_each_cause_on_a_slower_machine(tmp_path):
    after = {stack: 1.5 * mean for stack, mean in (STEADY | handler(200) | {"main;fixed": 40}).items()}
    result = compared(tmp_path, STEADY | handler(100) | {"main;fixed": 400}, after)
    assert [(c.kind, c.function, c.share) for c in result.changes] == [
        ("regression", "handler", pytest.approx(0.15, abs=0.02)),
        ("improvement", "fixed", pytest.approx(-0.09, abs=0.01)),
    ]
    assert result.exposures == pytest.approx((4, 6), rel=0.05)
    assert len(result.notices) == 1


def test_one_program_compared_with_itself_shows_nothing(tmp_path):
    results = [compared(tmp_path, STEADY | handler(100), STEADY | handler(100), seed=seed) for seed in range(10)]
    assert not any(result.changes or result.notices for result in results)


def test_too_few_recordings_say_what_they_could_show_and_how_many_it_takes(tmp_path):
    small = {f"main;part{group};step{number}": 15 for group in range(12) for number in range(4)}
    few = compared(tmp_path / "few", small, small, recordings=2)
    needed = few.recordings_needed(0.03)
    assert few.detectable > 0.03
    assert compared(tmp_path / "enough", small, small, recordings=needed).detectable == pytest.approx(0.03, rel=0.3)


def test_a_small_job_that_runs_longer_for_one_function_blames_only_that(tmp_path):
    def side(name, slow):
        write_profiles(tmp_path / name, {"main;slow": slow, "main;steady": 55}, recordings=3)
        stated = {"labels": {"platform": "Linux"}, "duration_ms": 10.0 * (slow + 55)}
        return [replace(profile, **stated) for profile in read_all(tmp_path / name)]

    base, new = sum_folders([side("base", 30), side("new", 105)], load_rules("profiles"), [])
    result = compare([base.cohort], [new.cohort], "main", FindingSettings())
    assert ([(c.kind, c.function) for c in result.changes], result.notices) == ([("regression", "slow")], [])
