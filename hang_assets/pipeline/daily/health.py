"""The warning checks look for signs that a day's figures, though correct, may not mean what they usually do.

Each is a plain function of records and settings, so all days can be judged again whenever either changes.
"""

import datetime as dt
from collections.abc import Iterable, Mapping

from hang_assets.history.volume import DayVolume, JudgedVolume, judge_volumes
from hang_assets.warehouse.paths import LOG_TABLE
from hang_assets.warehouse.records import DROPPED_BY_RULES, ProcessedRecord, RawRecord, read_record, require_record
from hang_assets.warehouse.run_log import HEALTHY_DAYS, CheckResult, read_run_log
from hang_assets.warehouse.workspace import Dataset

VOLUME, PROFILER_LOSSES = "volume", "profiler_losses"
REJECTED_SHARE, SYMBOL_COVERAGE = "rejected_share", "symbol_coverage"
BUDGET = "budget"

_NAMED = 20
_RECENT_DAYS = 42
"""A new day's volume is judged against this many build dates. `check_every_day` then goes through all of them, once."""


def check_raw_pings(dataset: Dataset, date: dt.date) -> list[CheckResult]:
    raw = require_record(dataset.store, RawRecord, date)
    recent = [day for day in dataset.manifest().days if day <= date][-_RECENT_DAYS:]
    return _raw_checks(dataset, date, raw, _volumes(dataset, _raw_records(dataset, recent)))


def check_processed_profile(dataset: Dataset, date: dt.date) -> list[CheckResult]:
    return _processed_checks(dataset, require_record(dataset.store, ProcessedRecord, date))


def check_every_day(dataset: Dataset) -> dict[dt.date, list[CheckResult]]:
    raws = _raw_records(dataset, dataset.store.days(RawRecord.asset))
    volumes, results = _volumes(dataset, raws), {}
    for date, raw in raws.items():
        results[date] = _raw_checks(dataset, date, raw, volumes)
        if processed := read_record(dataset.store, ProcessedRecord, date):
            results[date] += _processed_checks(dataset, processed)
    return results


def check_healthy_days(dataset: Dataset) -> list[CheckResult]:
    dates, troubles = dataset.store.days(LOG_TABLE), []
    for date in reversed(dates):
        log = read_run_log(dataset.store, date)
        if failed := [check.name for check in log.checks.values() if not check.passed] or list(log.failures):
            troubles.append(f"{date} ({', '.join(failed)})")
    summary = f"In trouble: {_first(troubles, _NAMED)}" if troubles else f"All {len(dates)} days pass their checks"
    return [CheckResult(HEALTHY_DAYS, not troubles, summary, figures={"days in trouble": len(troubles)})]


def _raw_checks(
    dataset: Dataset, date: dt.date, raw: RawRecord, volumes: Mapping[dt.date, JudgedVolume]
) -> list[CheckResult]:
    results = [_volume(dataset, date, raw, volumes.get(date))]
    if raw.traits.exposure == "profile":
        summary = "; ".join(raw.losses) or "The profiler reports no loss"
        results.append(CheckResult(PROFILER_LOSSES, not raw.losses, summary, figures={"losses": len(raw.losses)}))
    if dataset.settings.budget is not None:
        results.append(_budget(raw, dataset.settings.budget))
    return results


def _processed_checks(dataset: Dataset, processed: ProcessedRecord) -> list[CheckResult]:
    return [_rejected_share(dataset, processed), _symbol_coverage(dataset, processed)]


def _raw_records(dataset: Dataset, dates: Iterable[dt.date]) -> dict[dt.date, RawRecord]:
    return {date: raw for date in dates if (raw := read_record(dataset.store, RawRecord, date))}


def _volumes(dataset: Dataset, raws: Mapping[dt.date, RawRecord]) -> dict[dt.date, JudgedVolume]:
    days = [
        DayVolume(date, raw.kind, raw.pings, dataset.is_provisional(date))
        for date, raw in raws.items()
        if raw.traits.has_recordings
    ]
    return judge_volumes(days, dataset.workspace.settings.checks.max_volume_factor)


def _volume(dataset: Dataset, date: dt.date, raw: RawRecord, judged: JudgedVolume | None) -> CheckResult:
    counted, figures = f"{raw.pings:,} {raw.traits.recordings}", {"recordings": float(raw.pings)}
    if dataset.is_provisional(date):
        summary = f"{counted} so far; the day is provisional, and is judged once it settles"
    elif not judged:
        summary = f"{counted}; there is nothing before it to compare with"
    else:
        summary = f"{counted}, where about {judged.expected:,.0f} were due, going by {judged.compared_with}"
        figures["due"] = round(judged.expected)
    return CheckResult(VOLUME, not (judged and judged.is_off), summary, figures=figures)


def _budget(raw: RawRecord, budget: float) -> CheckResult:
    if not raw.hang_rate or (rate := raw.hang_rate.seconds_per_hour) is None:
        return CheckResult(BUDGET, False, "It cannot be judged, since these recordings do not give the time observed")
    summary = f"{rate:,.2f} seconds hung per hour, in {raw.hang_rate.hours:,.2f} hours, against a budget of {budget:g}"
    over = {
        release: own for release, rates in raw.release_rates.items() if (own := rates.seconds_per_hour or 0) > budget
    }
    if over:
        worst = sorted(over, key=over.__getitem__, reverse=True)
        summary += f". Releases over it: {_first([f'{release} ({over[release]:,.2f})' for release in worst], 3)}"
    return CheckResult(BUDGET, rate <= budget, summary, figures={"seconds hung per hour": rate, "budget": budget})


def _rejected_share(dataset: Dataset, processed: ProcessedRecord) -> CheckResult:
    raw = processed.raw
    faulty = {reason: totals.count for reason, totals in processed.rejected.items() if reason not in DROPPED_BY_RULES}
    rejected, quarantined = sum(faulty.values()), sum(raw.quarantined.values())
    hang_share, line_share = rejected / (raw.read.count or 1), quarantined / (raw.pings + quarantined or 1)
    reasons = faulty | raw.quarantined
    summary = f"{hang_share:.2%} of hangs were rejected, and {line_share:.2%} of lines quarantined"
    if reasons:
        summary += f" ({', '.join(f'{count:,.0f} {reason}' for reason, count in reasons.items())})"
    most = dataset.workspace.settings.checks.max_rejected_share
    figures = {"share of hangs rejected": hang_share, "share of lines quarantined": line_share}
    return CheckResult(REJECTED_SHARE, max(hang_share, line_share) <= most, summary, figures=figures)


def _symbol_coverage(dataset: Dataset, processed: ProcessedRecord) -> CheckResult:
    least = dataset.workspace.settings.checks.min_symbol_coverage
    passed = all(coverage.share >= least for coverage in processed.coverage.values())
    shares = ", ".join(f"{platform} {coverage.share:.1%}" for platform, coverage in processed.coverage.items())
    summary = f"Frames in own libs that have a symbol: {shares}" if shares else "No frame is in an own lib"
    missing = [f"{module.debug_name}/{module.debug_id}" for module in processed.symbols.missing if module.own]
    if missing and not passed:
        summary += f". No symbols for {_first(missing, 3)}"
    lowest = min((coverage.share for coverage in processed.coverage.values()), default=1.0)
    return CheckResult(SYMBOL_COVERAGE, passed, summary, figures={"lowest coverage": lowest})


def _first(texts: list[str], most: int) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if texts[most:] else "")
