"""Stories about which function a finding names, and which steps are no news."""

import pytest

from hang_assets.pipeline.daily.processing import threads
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.queries.verdict import verdict
from tests.support.pings import hang, ping, write_pings
from tests.support.profile_stories import STEADY, built, outline, write_days, write_profiles
from tests.support.stores import build_days
from tests.support.stories import Cause, date_of, day_pings

ONSET = 6


def library(caller, name, mean):
    return {f"main;{caller} app.js;{name} {name}.js;part{n} {name}.js": mean for n in range(5)}


def samples_on(day):
    late = day >= ONSET
    stacks = {f"main;steady{number}": 300 for number in range(30)}
    stacks |= library("preview", "markdown", 100 * (1.7 if late else 1))
    stacks |= library("mail", "template", 60) | library("check", "template", 60 * late) | library("check", "parser", 60)
    stacks |= {f"main;{'new' if late else 'old'}::Store::{name}": 200 for name in ("get", "put", "scan")}
    stacks |= {f"main;{'dispatchAll' if late else 'route'};job{number}": 100 for number in range(3)}
    stacks |= {"main;frame;paint": 0 if late else 400, "main;frame;layout": 800 if late else 400}
    inlined = {"main;page;text": 250, "main;page;code": 100, "main;page;text;escape": 120, "main;page;code;escape": 60}
    return stacks | {"main;page;rest": 300} | {stack: mean if late else 20 for stack, mean in inlined.items()}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    write_days(folder, samples_on, range(9))
    with pytest.MonkeyPatch.context() as patch:
        # Causes are then found across a few pieces of each day, as on a large one.
        patch.setattr(threads, "PIECE_BYTES", 1500)
        return built(folder)


def named(story, kind):
    return sorted(finding.function for finding in story[1] if finding.kind == kind)


def test_a_handler_a_new_caller_and_an_inlined_callee_are_each_named_once(story):
    assert named(story, "regression") == ["check app.js", "escape", "layout", "preview app.js"]
    assert all(finding.effect.low > 1 for finding in story[1] if finding.kind == "regression")
    assert not any(word in finding.summary for finding in story[1] for word in ("hang", "Hang", "client", "a day"))


def test_a_fix_hides_no_regression_under_the_same_caller(story):
    assert named(story, "improvement") == ["paint"]


def test_a_mass_rename_pairs_namesakes_and_a_renamed_caller_is_no_fix(story):
    moves = {finding.function: finding.moved_to for finding in story[1] if finding.kind == "moved"}
    assert moves == {f"old::Store::{n}": f"new::Store::{n}" for n in ("get", "put", "scan")} | {"route": "dispatchAll"}
    assert verdict(story[0], "route", date_of(ONSET)).verdict == "moved"


def test_callees_too_rare_to_show_are_one_finding_in_their_caller(tmp_path):
    def rare(day):
        return {"main;draw": 55, "main;save": 45} | {f"main;sync;step{n}": 3 if day >= 7 else 1 for n in range(20)}

    write_days(tmp_path, rare, range(14), recordings=1)
    assert outline(built(tmp_path)[1]) == [("regression", "sync", 7)]


def test_a_handler_that_calls_two_shared_helpers_more_is_named_and_not_the_loop(tmp_path):
    def handlers(day):
        calls = {"validate": 600 if day >= ONSET else 100, "render": 200, "search": 200, "export": 200}
        return STEADY | {f"main;serve;{name};{helper}": calls[name] for name in calls for helper in ("encode", "copy")}

    write_days(tmp_path, handlers, range(9))
    assert outline(built(tmp_path)[1]) == [("regression", "validate", ONSET)]


def test_the_end_of_a_dip_is_no_regression_unless_it_overshoots(tmp_path):
    def dips(day):
        low = 6 <= day < 14
        return STEADY | {"main;dips": 200 if low else 500, "main;worse": 200 if low else 1000 if day >= 14 else 500}

    write_days(tmp_path, dips, range(17))
    findings = built(tmp_path)[1]
    assert outline(findings) == [("improvement", "dips", 6), ("improvement", "worse", 6), ("regression", "worse", 14)]
    assert [f.recovered for f in findings if f.function == "dips"] == [date_of(14)]


def test_a_finding_says_under_which_label_it_concentrates(tmp_path):
    for day in range(8):
        for number, region in enumerate(["eu", "us", "asia"]):
            samples = STEADY | {"main;query": 900 if day >= ONSET and region == "eu" else 200}
            samples["main;everywhere"] = 500 if day >= ONSET else 200
            folder = tmp_path / "profiles" / str(date_of(day)) / f"region={region}" / f"pod={day}-{number}"
            write_profiles(folder, samples, recordings=1)
    assert {f.function: f.labels for f in built(tmp_path)[1]} == {"query": {"region": "eu"}, "everywhere": {}}


def test_a_callers_clients_are_those_of_all_its_callees(tmp_path):
    for day in range(8):
        callees = [hang("Loop", "Parent::Run", f"Child::N{client % 4}") for client in range(80)]
        pings = [
            ping(*[own] * (6 if day >= ONSET else 1), date=date_of(day), client=n) for n, own in enumerate(callees)
        ]
        write_pings(tmp_path / "pings" / f"{day}.jsonl", pings + day_pings([Cause("Loop > Steady::One", 600)], day))
    assert [(f.function, f.clients) for f in build_findings(build_days(tmp_path))] == [("Parent::Run", 80)]
