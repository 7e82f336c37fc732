import datetime as dt

import pytest

from hang_assets.pipeline.daily.health import check_processed_profile, check_raw_pings
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, build_days


def results(dataset, date=DAY):
    return {check.name: check for check in check_raw_pings(dataset, date) + check_processed_profile(dataset, date)}


@pytest.mark.parametrize(
    ("extra", "passes"), [([], True), ([ping(hang(ms="x"))], False), ([ping(hang(ms=1))], True), ([b"oops"], False)]
)
def test_rejected_share(tmp_path, extra, passes):
    write_pings(tmp_path / "pings/a.jsonl", [*(ping(hang("a")) for _ in range(9)), *extra])
    check = results(build_days(tmp_path))["rejected_share"]
    assert (check.passed, "10.00%" in check.summary) == (passes, not passes)


def test_what_the_rules_drop_on_purpose_is_not_bad_data(tmp_path):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("a", ms=200), hang("a", ms=300))])
    (tmp_path / "team.toml").write_text('extends = "firefox"\n[hangs]\nmin_ms = 256\n')
    assert results(build_days(tmp_path, rules=str(tmp_path / "team.toml")))["rejected_share"].passed


def test_symbol_coverage_is_of_own_libs_on_each_platform(tmp_path):
    linux, system = ["libxul.so", "AB"], ["ntdll.pdb", "CD"]
    windows = [*(ping(hang(1)) for _ in range(50)), ping(hang(1), modules=[system])]
    write_pings(tmp_path / "pings/a.jsonl", [*windows, ping(hang(1), os="Linux", modules=[linux])])
    write_symbols(tmp_path / "symbols", "FUNC 0 10 0 Work()")
    check = results(build_days(tmp_path))["symbol_coverage"]
    assert not check.passed
    assert "Linux 0.0%, Windows 100.0%. No symbols for libxul.so/AB" in check.summary
    write_symbols(tmp_path / "symbols", "FUNC 0 10 0 Work()", module=linux)
    assert results(build_days(tmp_path))["symbol_coverage"].passed


def test_volume_is_judged_once_a_day_has_settled(tmp_path, monkeypatch):
    dates = [DAY + dt.timedelta(days=n) for n in range(5)]
    counts = (120, 120, 120, 90, 20)
    write_pings(
        tmp_path / "pings/a.jsonl",
        [ping(hang("a"), date=d) for d, n in zip(dates, counts, strict=True) for _ in range(n)],
    )
    dataset = build_days(tmp_path)
    assert [results(dataset, date)["volume"].passed for date in dates] == [True, True, True, True, False]
    monkeypatch.setenv("HANG_ASSETS_TODAY", str(dates[-1] + dt.timedelta(days=2)))
    assert results(dataset, dates[-1])["volume"].passed
