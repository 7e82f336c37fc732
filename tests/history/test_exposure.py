"""Stories in which pings or profiles are the wrong thing to divide by. Each must raise only what was planted."""

import random

import numpy as np
import pytest

from hang_assets.history.rates.common_factor import common_factor
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.queries.verdict import verdict
from hang_assets.warehouse.history import History
from tests.support.pings import hang, ping, report, report_hang, write_pings
from tests.support.profile_stories import STEADY, built, outline, write_days, write_profiles
from tests.support.stores import build_days
from tests.support.stories import Cause, date_of, day_pings, from_day

OTHERS = [Cause(f"Loop > Other::N{number}", 40) for number in range(10)]


def from_pings(folder, pings_on, days):
    for day in range(days):
        write_pings(folder / "pings" / f"{day}.jsonl", pings_on(day))
    dataset = build_days(folder)
    return dataset, [finding for finding in build_findings(dataset) if finding.kind != "data"]


def test_a_fix_that_makes_full_pings_fewer_is_no_regression_of_the_rest(tmp_path):
    def pings_on(day):
        rng, pings = random.Random(day), []
        for client in range(25):
            names = rng.choices(
                [f"Other::N{n}" for n in range(10)] + ["Big::Fixed"], [6] * 10 + [40], k=rng.randrange(60, 140)
            )
            hangs = [hang("Loop", name) for name in names if day < 6 or name != "Big::Fixed"]
            pings += [ping(*hangs[at : at + 51], date=date_of(day), client=client) for at in range(0, len(hangs), 51)]
        return pings

    dataset, findings = from_pings(tmp_path, pings_on, 9)
    assert outline(findings) == [("improvement", "Big::Fixed", 6)]
    assert verdict(dataset, "Other::N3", date_of(6)).verdict == "unchanged"


def test_one_client_with_thousands_of_pings_fixes_nothing(tmp_path):
    def pings_on(day):
        stuck = [
            ping(hang("Loop", "Stuck::Here"), date=date_of(day), client=999, document=10**9 + day * 10**4 + n)
            for n in range(3000 * (day >= 8))
        ]
        return day_pings([*OTHERS, Cause("Loop > Real::Rise", 60, from_day(5, 3))], day) + stuck

    dataset, findings = from_pings(tmp_path, pings_on, 11)
    assert [(f.function, f.kind, f.recovered) for f in findings] == [("Real::Rise", "regression", None)]
    assert verdict(dataset, "Idle::Wait", date_of(8)).verdict == "unchanged"


def test_a_new_bug_that_hangs_new_clients_reduces_nothing(tmp_path):
    def pings_on(day):
        new = [ping(hang("Loop", "New::Bug"), date=date_of(day), client=1000 + n) for n in range(150 * (day >= 6))]
        return day_pings(OTHERS, day) + new

    dataset, findings = from_pings(tmp_path, pings_on, 9)
    assert outline(findings) == [("regression", "New::Bug", 6)]
    assert verdict(dataset, "Idle::Wait", date_of(6)).verdict == "unchanged"


@pytest.mark.parametrize("steady", [STEADY, {"main;a": 900, "main;b": 600}], ids=["many functions", "few"])
def test_longer_recordings_are_one_notice_and_hide_no_regression(tmp_path, steady):
    def samples_on(day):
        stacks = steady | {"main;slower": 200 * (2.5 if day >= 9 else 1)}
        return {stack: mean * (2 if day >= 7 else 1) for stack, mean in stacks.items()} | {"main;start_up": 200}

    write_days(tmp_path, samples_on, range(12))
    dataset, findings = built(tmp_path)
    assert outline(findings) == [("common", "", 7), ("regression", "slower", 9)]
    assert findings[0].effect.low < 2.5 < findings[0].effect.high
    assert findings[0].effect.before == pytest.approx(200, rel=0.1)
    assert verdict(dataset, "start_up", date_of(7)).verdict == "too_early"
    per, (first, *_, last) = History(dataset).exposures([date_of(day) for day in range(12)])
    assert (per, sum(first.values()), sum(last.values())) == (
        "profile",
        pytest.approx(2, rel=0.1),
        pytest.approx(4, rel=0.1),
    )


def test_starting_up_is_no_improvement_when_a_slower_machine_later_records_for_longer(tmp_path):
    def samples_on(day):
        stacks = {stack: mean * (2 if day >= 6 else 1) for stack, mean in STEADY.items()} | {"main;start_up": 500}
        return {stack: mean * (1.5 if day >= 3 else 1) for stack, mean in stacks.items()}

    write_days(tmp_path, samples_on, range(8))
    assert outline(built(tmp_path)[1]) == [("common", "", 3), ("common", "", 6)]


def test_stated_work_is_the_exposure_where_functions_are_few(tmp_path):
    for day in range(9):
        work = 100 + 70 * (day % 3)
        samples = {"main;parse": work * (8 if day >= 6 else 4), "main;draw": work * (4 if day >= 6 else 2)}
        write_profiles(tmp_path / "profiles" / str(date_of(day)) / f"work={work}", samples)
    _, (finding,) = built(tmp_path)
    assert (finding.function, finding.effect.per) == ("main", "unit of work")
    assert (finding.effect.before, finding.effect.after) == pytest.approx((6, 12), rel=0.05)


@pytest.mark.parametrize("ratio", [0.05, 0.7, 1, 1.4, 30])
@pytest.mark.parametrize("changed", [0, 0.3])
def test_the_common_factor_is_that_of_the_unchanged_functions(ratio, changed):
    rng = np.random.default_rng(0)
    means = 20_000 / np.arange(1, 101)
    factors = np.where(rng.random(100) < changed, 2, 1)
    estimate = common_factor(rng.poisson(means) * 1.0, rng.poisson(means * factors * ratio) * 1.0, [min(ratio, 1)])
    assert estimate == (pytest.approx(ratio, rel=0.05), True)


def test_a_freeze_on_two_machines_is_judged_by_the_time_observed(tmp_path):
    def pings_on(day):
        rng, hours = random.Random(day), 20 + 15 * (day % 3)
        rates = {"save": 3 if day >= 6 else 1, "export": 0.5 * (day >= 6)}
        return [
            report(
                *(
                    report_hang("main", name)
                    for name, rate in rates.items()
                    for _ in range(8)
                    if rng.random() < rate / 8
                ),
                time=f"{date_of(day)}T12:00:00Z",
                observed_ms=3_600_000,
                client=f"host {hour % 2}",
            )
            for hour in range(hours)
        ]

    _, findings = from_pings(tmp_path, pings_on, 10)
    assert {(f.kind, f.onset, f.effect.per) for f in findings} == {("regression", date_of(6), "usage hour")}
    assert sum(f.effect.after - f.effect.before for f in findings) == pytest.approx(2.5 * 200, rel=0.15)
