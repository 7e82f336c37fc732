"""One story with a cause of each kind, taken from pings to findings."""

import json
import shutil

import pytest

from hang_assets.errors import UsageError
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.rollups.findings import build_findings, check_findings
from hang_assets.queries.diff import diff
from hang_assets.queries.verdict import verdict
from hang_assets.stacks.naming import hotspot_id, id_text
from tests.support.pings import XUL, hang, ping, write_pings, write_symbols
from tests.support.stores import build_days, command, open_dataset
from tests.support.stories import PINGS, Cause, date_of, day_pings, from_day

DAYS, ONSET, DOUBLED, LOST, LOUD = 26, 14, 9, 14, 17
BUSY = (["Busy", "true"],)
CAUSES = [
    Cause("Loop > Tabs::Open > Steps::Up(int)", factor=from_day(ONSET, 2.5)),
    Cause("Loop > Tabs::Open > Steps::Up(int) > Steps::Helper", 25, factor=from_day(ONSET, 2.5)),
    Cause("Loop > Parent::Slow > Child::One", 50, factor=from_day(12, 3)),
    Cause("Loop > Parent::Slow > Child::Two", 50, factor=from_day(12, 3)),
    Cause("Loop > Longer::Work", ms=from_day(ONSET, 900, usual=300)),
    Cause("Loop > Brand::New", 30, factor=from_day(18, 1, usual=0)),
    Cause("Loop > Only::Linux", 90, factor=lambda day, platform: 4 if day >= 16 and platform == "Linux" else 1),
    Cause("Loop > Slow::Creep", 150, factor=lambda day, platform: 1 + day / 22),
    Cause("Loop > Came::AndWent", factor=from_day(10, 3, until=17)),
    Cause("Loop > Old::Caller > Shared::Leaf", 80),
    Cause("Loop > New::Caller > Shared::Leaf", 100, factor=from_day(15, 1, usual=0)),
    Cause("Loop > When::Busy", 60),
    Cause("Loop > When::Busy", 10, factor=from_day(13, 12), annotations=BUSY),
    Cause("Loop > Was::Fixed", factor=from_day(ONSET, 0)),
    Cause("Loop > Half::Fixed", 120, factor=from_day(ONSET, 0.5)),
    Cause(lambda day: f"Loop > Net::Poll > Net::{'Read' if day < 19 else 'Fetch'}"),
    Cause(lambda day: "Top::Layout" if day < 11 else "Top::LayoutImpl"),
    Cause("Loop > One::Spike", factor=from_day(ONSET, 5, until=ONSET + 1)),
    Cause(lambda day: f"Loop > tick modules/Timer.sys.mjs:{40 + day // 5}"),
    Cause("Loop > Stays::Put > Stays::Put", 100),
    Cause("Loop > Native::Caller > 0x1000", 150),
]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    write_symbols(folder / "symbols", "FUNC 1000 10 0 Native::Work()")
    for day in range(DAYS):
        weekend = 0.75 if date_of(day).weekday() >= 5 else 1
        pings = day_pings(CAUSES, day, round(PINGS * (2 if day >= DOUBLED else 1) * weekend))
        for row in pings:
            if day == LOST and row["client_info"]["os"] == "Linux":
                row["metrics"]["object"]["hangs_modules"] = [[XUL[0], "F" * 33]]
        if day == LOUD:
            pings += [ping(*[hang("Loop", "Stays::Put")] * 50, date=date_of(day), client=9999) for _ in range(12)]
        write_pings(folder / "pings" / f"{day}.jsonl", pings)
    dataset = build_days(folder)
    build_findings(dataset)
    return dataset


@pytest.fixture(scope="module")
def findings(dataset):
    return build_findings(dataset)


def finding_on(findings, function):
    (finding,) = [f for f in findings if f.function == function and f.kind != "data"]
    return finding


def test_each_cause_is_one_finding_and_nothing_else_is(findings):
    assert sorted((f.kind, f.pattern, f.function, f.moved_to) for f in findings if f.kind != "data") == [
        ("improvement", "gone", "Was::Fixed", None),
        ("improvement", "step", "Half::Fixed", None),
        ("moved", "moved", "Net::Read", "Net::Fetch"),
        ("moved", "moved", "Top::Layout", "Top::LayoutImpl"),
        ("regression", "creep", "Slow::Creep", None),
        ("regression", "duration", "Longer::Work", None),
        ("regression", "new", "Brand::New", None),
        ("regression", "new", "New::Caller", None),
        ("regression", "step", "Came::AndWent", None),
        ("regression", "step", "Only::Linux", None),
        ("regression", "step", "Parent::Slow", None),
        ("regression", "step", "Steps::Up", None),
        ("regression", "step", "When::Busy", None),
    ]
    assert len({finding.id for finding in findings}) == len(findings)


def test_a_step_is_dated_and_sized_though_symbols_were_lost_that_day(findings):
    step = finding_on(findings, "Steps::Up")
    assert (step.last_good, step.onset, step.raised) == (date_of(ONSET - 1), date_of(ONSET), date_of(ONSET + 1))
    assert step.effect.low < 2.5 < step.effect.high < 3.2
    assert step.effect.per == "ping"
    assert step.added_per_day == pytest.approx(85 * 1.5 * 300 * 2 * 6.5 / 7, rel=0.15)
    assert step.folded == ["Steps::Helper"]
    assert (step.platform, step.annotation, step.recovered) == (None, None, None)


def test_callees_that_moved_together_are_named_for_their_caller(findings):
    assert sorted(finding_on(findings, "Parent::Slow").folded) == ["Child::One", "Child::Two"]
    assert finding_on(findings, "New::Caller").hotspot == id_text(hotspot_id("Shared::Leaf"))


def test_a_finding_says_where_it_concentrates(findings):
    assert {f.function: f.platform for f in findings if f.platform and f.kind != "data"} == {"Only::Linux": "Linux"}
    assert {f.function: f.annotation for f in findings if f.annotation} == {"When::Busy": "Busy=true"}


def test_a_regression_is_open_until_its_rate_recovers(findings):
    assert {f.function: f.recovered for f in findings if f.recovered and f.kind != "data"} == {
        "Came::AndWent": date_of(17)
    }
    added = [f.added_per_day for f in findings if f.kind == "regression" and not f.recovered]
    assert [finding.added_per_day for finding in findings[: len(added)]] == sorted(added, reverse=True)


def test_faults_of_the_data_are_notices(findings):
    assert sorted((f.pattern, f.onset, f.platform or f.function) for f in findings if f.kind == "data") == [
        ("loud_client", date_of(LOUD), "Stays::Put"),
        ("symbols", date_of(LOST), "Linux"),
        ("volume", date_of(DOUBLED), ""),
    ]


def test_day_by_day_and_out_of_order_end_as_a_backfill_does(dataset, findings, tmp_path):
    shutil.copytree(dataset.workspace.store.root, tmp_path / "out")
    again = open_dataset(tmp_path)
    for table in ("hotspot_history", "findings"):
        shutil.rmtree(again.store.root / table)
    raised = {}
    for day in [*range(20), 21, 22, 23, 24, 20, 25]:
        build_hotspot_history(again, date_of(day))
        latest = build_findings(again)
        raised |= {f.id: date_of(day) for f in latest if f.id not in raised and day < 20}
    assert latest == findings
    assert raised == {f.id: f.raised for f in findings if f.raised < date_of(20)}


def test_a_new_regression_fails_the_check(dataset):
    regressions, bugs = check_findings(dataset)
    assert (regressions.passed, regressions.blocking, bugs.passed) == (False, False, True)


@pytest.mark.parametrize(
    ("subject", "since", "expected"),
    [
        ("Was::Fixed", ONSET, "fixed"),
        ("Half::Fixed()", ONSET, "reduced"),
        ("Net::Read", 19, "moved"),
        ("Net::Poll", 19, "unchanged"),
        ("void Steps::Up<T>(long) const", ONSET, "worse"),
        ("Longer::Work", ONSET, "worse"),
        ("One::Spike", ONSET, "unchanged"),
        ("Stays::Put", LOUD, "unchanged"),
        ("Native::Work", LOST, "unchanged"),
        ("tick modules/Timer.sys.mjs:7", ONSET, "unchanged"),
        ("Came::AndWent", 17, "reduced"),
        (id_text(hotspot_id("Was::Fixed")).upper(), ONSET, "fixed"),
        ("[bhr:Child::]", 12, "worse"),
        ("[bhr:Net::Re]", 19, "moved"),
        ("Was::Fixed", 0, "too_early"),
    ],
)
def test_verdicts(dataset, subject, since, expected):
    assert verdict(dataset, subject, date_of(since)).verdict == expected


def test_a_function_is_judged_by_inclusive_time_with_recursion_once(dataset):
    before = {name: verdict(dataset, name, date_of(12)).effect.before for name in ("Stays::Put", "Parent::Slow")}
    assert before == pytest.approx({"Stays::Put": 100 * 300 / PINGS, "Parent::Slow": 100 * 300 / PINGS}, rel=0.08)
    assert verdict(dataset, "[bhr:Child::]", date_of(12)).effect.before == before["Parent::Slow"]


def test_too_early_says_how_long_to_wait(dataset):
    waits = [verdict(dataset, "Native::Work", date_of(day)) for day in (DAYS - 1, DAYS)]
    assert [(wait.verdict, wait.more_days) for wait in waits] == [("too_early", 1), ("too_early", 2)]


@pytest.mark.parametrize(
    ("subject", "message"),
    [("Steps", "2 functions: Steps::Up"), ("bug 77", "Bug 77 is not known"), ("0123456789ab", "No hotspot")],
)
def test_a_subject_that_matches_nothing_is_an_error_not_a_fix(dataset, subject, message):
    with pytest.raises(UsageError, match=message):
        verdict(dataset, subject, date_of(ONSET))


def test_a_diff_is_in_rates_and_its_parts_sum(dataset):
    result = diff(dataset, (date_of(0), date_of(8)), (date_of(19), date_of(25)), limit=30)
    by_name = {hotspot.function: hotspot for hotspot in result.hotspots}
    assert sum(h.change for h in result.hotspots) + result.others.change == pytest.approx(result.total.change)
    assert all(h.more_hangs + h.longer_hangs == pytest.approx(h.change) for h in result.hotspots)
    assert by_name["Longer::Work"].longer_hangs == pytest.approx(60 * 600 / PINGS, rel=0.1)
    assert by_name["Steps::Up"].more_hangs == pytest.approx(90 * 300 / PINGS, rel=0.15)
    assert abs(by_name["Stays::Put"].change) < 0.1 * by_name["Stays::Put"].before
    assert not result.warnings
    around = diff(dataset, (date_of(0),) * 2, (date_of(LOST - 1), date_of(LOST)))
    assert (around.after_dates, "Symbols are missing on Linux" in around.warnings[0]) == ([date_of(LOST - 1)], True)
    assert not diff(dataset, (date_of(0),) * 2, (date_of(LOST),) * 2, where=["platform=Windows"]).warnings
    with pytest.raises(UsageError, match="Symbols are missing on Linux"):
        diff(dataset, (date_of(0),) * 2, (date_of(LOST),) * 2)


def test_the_commands(dataset, findings):
    out = ("--out", dataset.workspace.store.root)
    listed = json.loads(command("findings", "--json", *out).stdout)
    assert [(row["id"], row["onset"]) for row in listed] == [(f.id, str(f.onset)) for f in findings]
    table = command("findings", *out)
    assert "moved to Net::Fetch" in table.stdout
    assert "Too early" not in table.stderr
    assert command("verdict", "Was::Fixed", "--since", "20260415", *out).stdout.startswith("Fixed: Was::Fixed")
    assert "Give --since" in command("verdict", "Was::Fixed", *out, status=2).stderr
    assert "(total)" in command("diff", "2026-04-01..2026-04-07", "20260426", *out).stdout


def test_a_short_history_is_not_reported_as_a_calm_one(tmp_path):
    write_pings(tmp_path / "pings" / "all.jsonl", [ping(hang("Loop", "Work"), date=date_of(day)) for day in range(3)])
    dataset = build_days(tmp_path)
    build_findings(dataset)
    assert "it takes 4 more build dates" in command("findings", "--out", dataset.workspace.store.root).stderr
