"""Decide whether any input has yet to be read. Deciding only lists files, so a sensor can afford it."""

from hang_assets.clock import today
from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.ingestion import has_work, list_inputs
from hang_assets.storage.files import fingerprint
from hang_assets.warehouse.run_log import read_run_log
from hang_assets.warehouse.workspace import Dataset


def ingestion_cause(dataset: Dataset) -> str | None:
    """Return None when all is read as it now stands, and otherwise what changes with the input, and daily."""
    try:
        inputs = list_inputs(dataset)
    except (HangAssetsError, OSError) as error:
        # A run meets the same error, and fails where it is seen and alerted.
        return fingerprint(today(), type(error).__name__)
    if not has_work(dataset, inputs) and not read_run_log(dataset.store, "ingestion").faults:
        return None
    # Of every file, not the new ones: an unreadable profile is new for ever, and must not change it by being left over.
    return fingerprint(today(), dataset.settings, [entry.file for entry in inputs])
