"""Say how each day stands, for `status` and the dashboard."""

import datetime as dt

from msgspec import Struct

from hang_assets.history.hang_rates import HangRate
from hang_assets.planning.days import is_too_old, why_out_of_date
from hang_assets.stacks.units import Unit, weight_per_unit
from hang_assets.warehouse.ingested.manifest import Manifest
from hang_assets.warehouse.records import ProcessedRecord, RawRecord, read_record
from hang_assets.warehouse.run_log import CheckResult, read_run_log
from hang_assets.warehouse.workspace import Dataset


class DayStatus(Struct, kw_only=True):
    """A figure is None until the step that counts it has run."""

    dataset: str
    date: dt.date
    state: str
    """It is `published`, `failed`, `no pings` or `out of date`."""
    detail: str
    provisional: bool
    unit: Unit
    pings: int | None = None
    waiting: int = 0
    """These pings are stored, and not yet in the day's figures."""
    stragglers: int = 0
    """These pings are set aside, because they are a fraction of the day that was imported."""
    duplicates: int | None = None
    clients: int | None = None
    hangs: float | None = None
    total: float | None = None
    """It is in `unit`."""
    hang_rate: HangRate | None = None
    releases: dict[str, HangRate] = {}
    """Each release has its own rate."""
    rejected: dict[str, float] = {}
    """These are hangs, by reason."""
    quarantined: dict[str, int] = {}
    """These are lines, by reason."""
    symbol_coverage: dict[str, float] = {}
    missing_modules: int | None = None
    checks: list[CheckResult] = []


class Stragglers(Struct):
    """These pings of one build date are stored and set aside, whether or not the date is a day."""

    dataset: str
    date: dt.date
    pings: int


def dataset_stragglers(dataset: Dataset) -> list[Stragglers]:
    return [Stragglers(dataset.name, date, pings) for date, pings in dataset.manifest().stragglers.items()]


def dataset_status(dataset: Dataset) -> list[DayStatus]:
    manifest = dataset.manifest()
    return [day_status(dataset, manifest, date) for date in manifest.days]


def day_status(dataset: Dataset, manifest: Manifest, date: dt.date) -> DayStatus:
    log, raw = read_run_log(dataset.store, date), read_record(dataset.store, RawRecord, date)
    if log.faults:
        state, detail = "failed", "; ".join(log.faults)
    elif reason := why_out_of_date(dataset, manifest, date):
        state, detail = "out of date", reason + (", past max_age_days" if is_too_old(dataset, date) else "")
    else:
        state, detail = "published" if raw and raw.pings else "no pings", ""
    status = DayStatus(
        dataset=dataset.name,
        date=date,
        state=state,
        detail=detail,
        provisional=dataset.is_provisional(date),
        unit=dataset.unit,
        quarantined=manifest.quarantined(date),
        stragglers=manifest.stragglers.get(date, 0),
        checks=list(log.checks.values()),
    )
    status.waiting = max(manifest.stored(date) - (raw.pings if raw else 0), 0)
    if raw and raw.traits.has_recordings:
        status.pings, status.duplicates, status.clients = raw.pings, raw.duplicates, raw.clients
        status.hang_rate, status.releases = raw.hang_rate, raw.release_rates
    if processed := read_record(dataset.store, ProcessedRecord, date):
        status.hangs = processed.counted.count
        status.total = processed.counted.weight / weight_per_unit(dataset.unit)
        status.rejected = {reason: totals.count for reason, totals in processed.rejected.items()}
        status.symbol_coverage = {platform: coverage.share for platform, coverage in processed.coverage.items()}
        status.missing_modules = processed.symbols.missing_count
    return status
