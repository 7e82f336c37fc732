"""Short stories in which the obvious reading of the data is wrong."""

import random

import pytest

from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.queries.verdict import verdict
from hang_assets.stacks.naming import NO_STACK
from hang_assets.warehouse.history import History
from tests.support.pings import XUL, hang, ping, write_pings, write_symbols
from tests.support.stores import build_days
from tests.support.stories import Cause, date_of, day_pings, from_day

STEADY = Cause("Loop > Steady::One", 400)
NATIVE = Cause("Loop > Native::Caller > 0x1000", 150)


def told(folder, causes, days, edit=lambda day, pings: None):
    """The dataset; and its findings as (pattern, function, onset, recovered), in days from the first."""
    write_symbols(folder / "symbols", "FUNC 1000 10 0 Native::Work()")
    for day in days:
        pings = day_pings([*causes, STEADY], day)
        edit(day, pings)
        write_pings(folder / "pings" / f"{day}.jsonl", pings)
    dataset = build_days(folder)

    def day_of(date):
        return date and (date - date_of(0)).days

    return dataset, {(f.pattern, f.function, day_of(f.onset), day_of(f.recovered)) for f in build_findings(dataset)}


def test_a_regression_stays_open_through_a_partial_fix_a_weekend_and_a_rename(tmp_path):
    def weekly(day, platform):
        return (0.5 if date_of(day).weekday() >= 5 else 1) * (2 if day >= 7 else 1)

    causes = [
        Cause("Loop > Parent::Slow > Child::Big", 150, from_day(7, 3, until=13)),
        Cause("Loop > Parent::Slow > Child::Small", 100, from_day(7, 3)),
        Cause("Loop > Office::Work", 150, weekly),
        Cause(lambda day: f"Loop > Net::Poll > Net::{'Old' if day < 15 else 'New'}", 60, from_day(6, 3)),
        Cause("Loop > Steady::Two", 500),
    ]
    dataset, found = told(tmp_path, causes, range(19))
    assert {(function, recovered) for _, function, _, recovered in found} == {
        (function, None) for function in ("Parent::Slow", "Child::Big", "Office::Work", "Net::Old")
    }
    assert {("step", "Net::Old", 6, None), ("moved", "Net::Old", 15, None)} <= found
    assert verdict(dataset, "Net::Old", date_of(15)).verdict == "moved"


def test_a_rename_that_doubles_is_no_fix_and_a_fix_beside_a_regression_is_no_move(tmp_path):
    causes = [
        Cause(lambda day: f"Loop > Net::Poll > Net::{'Read' if day < 7 else 'Fetch'}", 60, from_day(7, 2)),
        Cause("Loop > Gfx::Tick > Gfx::Paint", 100, from_day(12, 0)),
        Cause("Loop > Db::Open > Db::Query", 100, from_day(12, 2)),
    ]
    dataset, found = told(tmp_path, causes, range(15))
    assert found == {
        ("moved", "Net::Read", 7, None),
        ("step", "Net::Fetch", 7, None),
        ("gone", "Gfx::Paint", 12, None),
        ("step", "Db::Query", 12, None),
    }
    judged = verdict(dataset, "Net::Read", date_of(7))
    assert (judged.verdict, judged.moved_to) == ("worse", "Net::Fetch")


def test_many_small_callees_are_one_finding_even_across_a_gap(tmp_path):
    causes = [Cause(f"Loop > Big::Parent > Kid::K{number}", 4, from_day(70, 3)) for number in range(30)]
    assert told(tmp_path, causes, [*range(8), *range(70, 78)])[1] == {("step", "Big::Parent", 70, None)}


def test_loud_clients_count_nowhere_and_hide_nothing(tmp_path):
    def edit(day, pings):
        for function, clients in {"Two::Loud": range(2 * (day == 3)), "Ever::Loud": range(day >= 6)}.items():
            pings += [ping(*[hang("Loop", function)] * 300, date=date_of(day), client=900 + n) for n in clients]
        for row in pings[: 60 if day < 8 else 0]:
            row["metrics"]["object"]["hangs_reports"].append(hang())

    causes = [Cause("Loop > Two::Loud", factor=from_day(7, 3)), Cause("Loop > Ever::Loud", 100)]
    dataset, found = told(tmp_path, causes, range(11), edit)
    assert {(pattern, function) for pattern, function, *_ in found} == {
        ("loud_client", "Two::Loud"),
        ("loud_client", "Ever::Loud"),
        ("step", "Two::Loud"),
        ("gone", NO_STACK),
    }
    for subject in ("Ever::Loud", "[bhr:r::Lou]", "[bhr:Ever::]"):
        assert verdict(dataset, subject, date_of(6)).effect.ratio < 1.5


@pytest.mark.parametrize("has_symbols", [lambda day: day < 9, lambda day: day >= 9])
def test_symbols_that_come_or_go_for_good_are_a_notice_and_findings_go_on(tmp_path, has_symbols):
    def edit(day, pings):
        for row in pings if not has_symbols(day) else ():
            row["metrics"]["object"]["hangs_modules"] = [[XUL[0], "F" * 33]]

    causes = [
        NATIVE,
        Cause("Loop > Js::Early", factor=from_day(6, 3)),
        Cause("Loop > Js::Late", factor=from_day(14, 3)),
    ]
    assert told(tmp_path, causes, range(17), edit)[1] == {
        ("symbols", "", 9, None),
        ("step", "Js::Early", 6, None),
        ("step", "Js::Late", 14, None),
    }


def test_a_function_whose_symbols_are_lost_is_unknown_and_not_at_zero(tmp_path):
    def edit(day, pings):
        for row in pings if day >= 4 else ():
            row["metrics"]["object"]["hangs_modules"] = [[XUL[0], "F" * 33]]

    dataset, _ = told(tmp_path, [NATIVE], range(6), edit)
    judged = verdict(dataset, "Native::Work", date_of(4))
    assert (judged.verdict, judged.effect) == ("too_early", None)
    assert "symbols are missing" in judged.text
    history = History(dataset)
    assert {date: set(why) for date, why in history.unknown_platforms.items()} == {
        date_of(day): {"Linux", "Windows"} for day in (4, 5)
    }
    assert [bool(platforms) for platforms in history.exposures(list(history.days))[1]] == [True] * 4 + [False] * 2


def test_more_hangs_in_code_without_symbols_are_no_loss_of_symbols(tmp_path):
    causes = [NATIVE, Cause("Loop > Other::Caller > 0x9000", 15, from_day(7, 6))]
    assert told(tmp_path, causes, range(10))[1] == {("step", "Other::Caller", 7, None)}


def test_a_profile_of_sums_is_judged_by_its_scatter(tmp_path):
    rng = random.Random(3)
    for day in range(12):
        (folder := tmp_path / "profiles" / str(date_of(day))).mkdir(parents=True)
        sizes = {"main;cache": 3e6 if day >= 7 else 1e6, "main;flat": 9e6}
        (folder / "heap.folded").write_text(
            "".join(f"{s} {n * rng.uniform(0.97, 1.03):.0f}\n" for s, n in sizes.items())
        )
    dataset = build_days(tmp_path, "heap", profiles=[str(tmp_path / "profiles")], measure="live")
    assert [(f.function, f.onset, f.unit) for f in build_findings(dataset)] == [("cache", date_of(7), "bytes")]
    assert verdict(dataset, "flat", date_of(7)).verdict == "unchanged"
    (finding,) = build_findings(dataset)
    assert (finding.added_per_day, "a day" in finding.summary) == (pytest.approx(2e6, rel=0.05), False)
