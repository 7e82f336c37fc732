"""A filtered answer equals that of a store which holds only the matching recordings."""

import random

import pytest

from hang_assets.errors import UsageError
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.queries.diff import diff
from tests.support.commands import answer, invoke
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import build_days
from tests.support.stories import date_of

DAYS = 6


def recordings():
    """Yield each ping with its labels. `Save` is fixed on Linux alone, from the fourth day."""
    rng = random.Random(1)
    for day in range(DAYS):
        for client in range(40):
            platform, channel = rng.choice(["Linux", "Windows"]), rng.choice(["beta", "nightly"])
            hangs = [hang("Loop", f"ui::Work{rng.randrange(4)}", ms=rng.randrange(200, 900)) for _ in range(3)]
            if platform == "Windows" or day < 3:
                hangs += [hang("Loop", "db::Save")] * 3
            if client % 2:
                hangs.append(hang("Child", thread="Gecko_Child"))
            host = "rare" if (day, client) == (1, 7) else "usual"
            made = ping(*hangs, date=date_of(day), client=client, os=platform)
            yield {"platform": platform, "channel": channel, "host": host}, made


def store(folder, keep=lambda labels: True):
    for number, (labels, made) in enumerate(recordings()):
        if keep(labels):
            write_pings(folder / f"pings/channel={labels['channel']}/host={labels['host']}/{number}.jsonl", [made])
    return build_days(folder)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return store(tmp_path_factory.mktemp("whole"))


def out(dataset):
    return "--out", dataset.workspace.store.root


def test_each_command_answers_as_if_nothing_else_had_been_recorded(whole, tmp_path):
    part = store(tmp_path, lambda labels: (labels["platform"], labels["channel"]) == ("Linux", "beta"))
    where = ("--where", "Platform=linux", "--where", " channel = BETA ", *out(whole))
    for command in (["top"], ["diff", "20260401..20260403", "20260406"]):
        assert answer(*command, *where) == answer(*command, *out(part))
    for subject in ("Save", "[bhr:Work]"):
        filtered, alone = (answer("verdict", subject, "--since", date_of(3), *rest) for rest in (where, out(part)))
        assert (
            filtered.pop("text")
            == alone.pop("text") + "\nOnly recordings with platform=Linux and channel=beta were counted."
        )
        assert filtered == alone
    assert invoke("export", "--to", "folded", *where).stdout == invoke("export", "--to", "folded", *out(part)).stdout


def test_a_rare_value_is_exact_and_opens_on_its_own_day(whole):
    rows = answer("top", "--where", "host=rare", "--thread", "main", *out(whole))
    assert {(row["date"], row["clients"]) for row in rows} == {(str(date_of(1)), 1)}
    assert sum(row["hangs"] for row in rows) == 6


def test_two_values_of_one_key_are_either(whole):
    assert answer("top", "--where", "channel=beta", "--where", "channel=nightly", *out(whole)) == answer(
        "top", *out(whole)
    )


def test_a_label_is_a_side_of_a_diff(whole):
    result = answer("diff", "platform=windows", "platform=linux", "--thread", "main", *out(whole))
    assert (result["hotspots"][0]["function"], result["warnings"]) == ("db::Save", [])
    assert result["hotspots"][0]["after"] == pytest.approx(result["hotspots"][0]["before"] / 2, rel=0.3)
    assert answer("diff", "host=usual", "host=rare", *out(whole))["before_dates"] == [str(date_of(1))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["top", "--where", "platform=Darwin"], "There is: Linux, Windows"),
        (["top", "--where", "os=Linux"], "There is: platform, channel, host"),
        (["top", "--where", "Linux"], "as key=value"),
        (["top", "--where", "host=rare", "--date", "20260405"], "run from 2026-04-02 to 2026-04-02"),
        (["diff", "host=rare", "host=usual", "--where", "host=usual"], "No recording has"),
        (["verdict", "work", "--since", "20260404"], "fits 4 functions: ui::Work0; ui::Work1"),
        (["verdict", "Nothing", "--since", "20260404"], "is named like 'Nothing'"),
    ],
)
def test_what_matches_nothing_or_too_much_is_an_error(whole, arguments, message):
    with pytest.raises(UsageError, match=message):
        invoke(*arguments, *out(whole))


def test_a_diff_warns_of_the_thread_that_it_shows_and_prints_no_rounding_error(tmp_path):
    usual = [hang("Loop", "Work", ms=333), hang("Child", thread="Gecko_Child", ms=333)]
    pings = [ping(*usual * (day + 1), date=date_of(day), client=client) for day in range(3) for client in range(70)]
    pings += [ping(*usual[:1] * 50, date=date_of(1), client=99) for _ in range(9)]
    write_pings(tmp_path / "pings" / "all.jsonl", pings)
    build_findings(dataset := build_days(tmp_path))
    days = [(date_of(day),) * 2 for day in (0, 1)]
    for thread in ("main", "child"):
        assert any("One client" in warning for warning in diff(dataset, *days, thread).warnings) == (thread == "main")
    assert diff(dataset, *days, "child").total.longer_hangs == 0


def test_top_and_export_open_on_the_newest_day_with_enough_to_show(tmp_path):
    pings = [ping(hang("Usual"), client=client) for client in range(20)]
    write_pings(tmp_path / "pings" / "all.jsonl", [*pings, ping(hang("Stray"), date=date_of(1))])
    dataset = build_days(tmp_path)
    assert [row["function"] for row in answer("top", *out(dataset))] == ["Usual"]
    assert invoke("export", "--to", "folded", *out(dataset)).stdout.startswith("Usual")
