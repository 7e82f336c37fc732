"""The blocking checks. They read the bytes that will be published, and record which bytes those were."""

import datetime as dt
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash
from msgspec import Struct

from hang_assets.errors import HangAssetsError, UnreadableInputError
from hang_assets.leaf_grouping.round_trip import round_trip_faults
from hang_assets.stacks.columns import numbers
from hang_assets.stacks.daily import daily_file_name
from hang_assets.stacks.daily.integrity import integrity_faults
from hang_assets.stacks.daily.reading import read_daily_file
from hang_assets.stacks.units import weight_per_unit
from hang_assets.storage.files import map_file, read_derived_json, write_derived_json
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import GroupsRecord, ThreadSummary, Totals, require_record
from hang_assets.warehouse.run_log import CheckResult
from hang_assets.warehouse.tables import MEMBERS
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_overlapping

ROUND_TRIP, TABLE_INTEGRITY, CONSERVATION = "round_trip", "table_integrity", "conservation"


class Audit(Struct):
    passed: bool
    digests: dict[str, str]
    """It has the digest of each file that was checked, by name."""


@dataclass(frozen=True)
class _FileAudit:
    digest: str
    integrity_faults: list[str]
    round_trip_faults: list[str]
    members: int = 0
    totals: Totals = Totals()  # noqa: RUF009


def audit_day(dataset: Dataset, date: dt.date) -> list[CheckResult]:
    record = require_record(dataset.store, GroupsRecord, date)
    threads = record.processed.threads
    audits = map_overlapping(lambda thread: _audit_file(dataset, date, thread), threads, dataset.workspace.workers)
    files = {}
    for thread, audit in zip(threads, audits, strict=True):
        files[daily_file_name(thread.tag, date)] = audit
        dataset.workspace.progress("Checking", len(files), len(threads))

    def result(name: str, faults: list[str], success: str) -> CheckResult:
        return CheckResult(name, not faults, "; ".join(faults) or success, True, {"faults": len(faults)})

    members = sum(audit.members for audit in files.values())
    results = [
        result(
            ROUND_TRIP,
            [f"{name}: {fault}" for name, audit in files.items() for fault in audit.round_trip_faults],
            f"All {members:,} members walk back to the stacks that were grouped",
        ),
        result(
            TABLE_INTEGRITY,
            [f"{name}: {fault}" for name, audit in files.items() for fault in audit.integrity_faults],
            f"In {len(files)} files, indices are in range, with no cycles and no duplicate rows",
        ),
        _conservation(dataset, record, sum((audit.totals for audit in files.values()), Totals())),
    ]
    verdict = Audit(all(check.passed for check in results), {name: audit.digest for name, audit in files.items()})
    write_derived_json(dataset.store.audit_file(date), verdict)
    return results


def require_passed_audit(dataset: Dataset, date: dt.date) -> tuple[GroupsRecord, Audit]:
    """Dagster blocks only within one run, so each step that publishes checks the audit's result itself."""
    record = require_record(dataset.store, GroupsRecord, date)
    audit = read_derived_json(dataset.store.audit_file(date), Audit)
    if not audit or not audit.passed:
        raise HangAssetsError(f"{date} has not passed its blocking checks, so it is not published. See leaf_groups.")
    return record, audit


def daily_file_to_check(dataset: Dataset, date: dt.date, name: str) -> Path:
    """Return the staged file or, since publishing moves it, the published one."""
    staged = dataset.store.staged_file(date, name)
    return staged if staged.exists() else dataset.store.published_file(name)


def _audit_file(dataset: Dataset, date: dt.date, thread: ThreadSummary) -> _FileAudit:
    unchecked, workers = ["its tables cannot be walked"], dataset.workspace.workers
    try:
        content = map_file(daily_file_to_check(dataset, date, daily_file_name(thread.tag, date)))
        file = read_daily_file(content, workers)
    except (UnreadableInputError, FileNotFoundError) as error:
        return _FileAudit("", [str(error)], unchecked)
    digest = xxhash.xxh3_128_hexdigest(content)
    if [(t.name, [day.date for day in t.dates]) for t in file.threads] != [(thread.name, [f"{date:%Y%m%d}"])]:
        return _FileAudit(digest, ["it does not hold exactly its own thread and date"], unchecked)
    (tables,), scale = file.threads, weight_per_unit(dataset.unit)
    (values,) = tables.dates
    totals = Totals(float(values.count.sum()), int(np.rint(values.ms * scale).astype(np.int64).sum()))
    if faults := integrity_faults(tables):
        return _FileAudit(digest, faults, unchecked, totals=totals)
    folder = thread_folder(dataset.store.day(GroupsRecord.asset, date), thread.tag)
    members = MEMBERS.read(folder, ["group", "key_digest"])
    keys, sizes = numbers(members["key_digest"]), np.bincount(numbers(members["group"]))
    try:
        faults = round_trip_faults(tables, file.groups(thread.name), keys, sizes, workers)
    except UnreadableInputError as error:
        faults = [str(error)]
    return _FileAudit(digest, [], faults, len(members), totals)


def _conservation(dataset: Dataset, record: GroupsRecord, staged: Totals) -> CheckResult:
    read, rejected = record.processed.raw.read, sum(record.processed.rejected.values(), Totals())
    accounted = staged + rejected
    holds = accounted.weight == read.weight and math.isclose(accounted.count, read.count, rel_tol=1e-14)
    scale = weight_per_unit(dataset.unit)
    amounts = [f"{t.count:,.0f} ({t.weight / scale:,.15g} {dataset.unit})" for t in (read, staged, rejected)]
    summary = "Read {}; in the daily files {}; rejected {}".format(*amounts)
    return CheckResult(
        CONSERVATION, holds, summary, True, {"unaccounted for": (read.weight - accounted.weight) / scale}
    )
