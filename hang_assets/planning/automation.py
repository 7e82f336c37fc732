"""The work that is due with nobody asking. Deciding only lists files and reads records, so a sensor can afford it.

Each piece of work has a `cause`, and is attempted once for it. A cause includes the date, so whatever keeps failing is
tried again once a day, and sooner only if its input changes.
"""

import datetime as dt
from dataclasses import dataclass

from hang_assets.clock import today
from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.ingestion.pieces import is_new, list_inputs
from hang_assets.planning.days import (
    days_with_new_symbols,
    has_just_settled,
    is_too_old,
    known_days,
    mark_new_symbols,
    why_out_of_date,
)
from hang_assets.planning.rollups import rollups_fingerprint, rollups_out_of_date
from hang_assets.storage.files import fingerprint
from hang_assets.warehouse.manifest import Manifest
from hang_assets.warehouse.run_log import read_run_log
from hang_assets.warehouse.workspace import Dataset

JUST_SETTLED = "just settled"


@dataclass(frozen=True)
class DueDay:
    date: dt.date
    reason: str
    cause: str


def ingestion_cause(dataset: Dataset) -> str | None:
    """None when every input has been read as it now stands."""
    try:
        inputs = list_inputs(dataset)
    except (HangAssetsError, OSError) as error:
        # A run meets the same error, and fails where it is seen and alerted.
        return fingerprint(today(), type(error).__name__)
    manifest = dataset.manifest()
    if not any(is_new(entry, manifest) for entry in inputs) and not read_run_log(dataset.store, "ingestion").faults:
        return None
    # Of every file, not the new ones: an unreadable profile is new for ever, and must not change it by being left over.
    return fingerprint(today(), dataset.settings, [entry.file for entry in inputs])


def due_days(dataset: Dataset) -> list[DueDay]:
    manifest = dataset.manifest()
    shared = (today(), dataset.rules_fingerprint, dataset.symbols_fingerprint)
    reasons = {
        date: why_out_of_date(dataset, manifest, date) or (JUST_SETTLED if has_just_settled(dataset, date) else None)
        for date in _recent_days(dataset, manifest)
    }
    return [
        DueDay(date, reason, fingerprint(shared, manifest.fingerprint(date)))
        for date, reason in reasons.items()
        if reason
    ]


def rollups_cause(dataset: Dataset) -> str | None:
    return fingerprint(today(), rollups_fingerprint(dataset)) if rollups_out_of_date(dataset) else None


def look_for_symbols(dataset: Dataset, run_id: str) -> list[dt.date]:
    """Make due the recent days whose missing symbols have appeared. This asks servers, so it belongs in a run."""
    dates = days_with_new_symbols(dataset, _recent_days(dataset, dataset.manifest()), run_id)
    for date in dates:
        mark_new_symbols(dataset, date)
    return dates


def _recent_days(dataset: Dataset, manifest: Manifest) -> list[dt.date]:
    return [date for date in known_days(dataset, manifest) if not is_too_old(dataset, date)]
