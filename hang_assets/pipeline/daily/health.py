"""The warning checks: signs that a day's figures, though correctly computed, may not mean what they usually do."""

import datetime as dt
import statistics

from hang_assets.warehouse.records import ProcessedRecord, RawRecord, read_record, require_record
from hang_assets.warehouse.run_log import CheckResult
from hang_assets.warehouse.workspace import Dataset

VOLUME, PROFILER_LOSSES = "volume", "profiler_losses"
REJECTED_SHARE, SYMBOL_COVERAGE = "rejected_share", "symbol_coverage"

RECENT_DAYS = 14
FEWEST_RECENT_DAYS = 3
FEWEST_USUAL_PINGS = 30
"""Below this, chance alone moves a day's count past any useful factor."""


def check_raw_pings(dataset: Dataset, date: dt.date) -> list[CheckResult]:
    raw = require_record(dataset.store, RawRecord, date)
    if not dataset.settings.profiles:
        return [_volume(dataset, date, raw)]
    losses = CheckResult(PROFILER_LOSSES, not raw.losses, "; ".join(raw.losses) or "The profiler reports no loss")
    return [_volume(dataset, date, raw), losses]


def check_processed_profile(dataset: Dataset, date: dt.date) -> list[CheckResult]:
    processed = require_record(dataset.store, ProcessedRecord, date)
    return [_rejected_share(dataset, processed), _symbol_coverage(dataset, processed)]


def _volume(dataset: Dataset, date: dt.date, raw: RawRecord) -> CheckResult:
    if dataset.is_provisional(date):
        return CheckResult(VOLUME, True, f"{raw.pings:,} so far; the day is provisional, and is judged once it settles")
    earlier = (read_record(dataset.store, RawRecord, date - dt.timedelta(days=n + 1)) for n in range(RECENT_DAYS))
    recent = [day.pings for day in earlier if day and day.pings and day.kind == raw.kind][:7]
    if len(recent) < FEWEST_RECENT_DAYS or (usual := statistics.median(recent)) < FEWEST_USUAL_PINGS:
        return CheckResult(VOLUME, True, f"{raw.pings:,}; there is too little before it to compare with")
    factor = dataset.workspace.settings.checks.max_volume_factor
    summary = f"{raw.pings:,} {raw.kind}, {raw.pings / usual:.0%} of the median of the {len(recent)} days before"
    return CheckResult(VOLUME, usual / factor <= raw.pings <= usual * factor, summary)


def _rejected_share(dataset: Dataset, processed: ProcessedRecord) -> CheckResult:
    raw = processed.raw
    rejected, quarantined = sum(totals.count for totals in processed.rejected.values()), sum(raw.quarantined.values())
    hang_share, line_share = rejected / (raw.read.count or 1), quarantined / (raw.pings + quarantined or 1)
    reasons = {reason: totals.count for reason, totals in processed.rejected.items()} | raw.quarantined
    summary = f"{hang_share:.2%} of hangs were rejected, and {line_share:.2%} of lines quarantined"
    if reasons:
        summary += f" ({', '.join(f'{count:,.0f} {reason}' for reason, count in reasons.items())})"
    most = dataset.workspace.settings.checks.max_rejected_share
    return CheckResult(REJECTED_SHARE, max(hang_share, line_share) <= most, summary)


def _symbol_coverage(dataset: Dataset, processed: ProcessedRecord) -> CheckResult:
    least = dataset.workspace.settings.checks.min_symbol_coverage
    passed = all(coverage.share >= least for coverage in processed.coverage.values())
    shares = ", ".join(f"{platform} {coverage.share:.1%}" for platform, coverage in processed.coverage.items())
    summary = f"Frames in own libs that have a symbol: {shares}" if shares else "No frame is in an own lib"
    missing = [f"{module.debug_name}/{module.debug_id}" for module in processed.symbols.missing if module.own]
    if missing and not passed:
        summary += f". No symbols for {', '.join(missing[:3])}" + (
            f" and {len(missing) - 3} more" if missing[3:] else ""
        )
    return CheckResult(SYMBOL_COVERAGE, passed, summary)
