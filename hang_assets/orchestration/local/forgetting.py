"""Finish what `forget` has begun, in the warehouse, the site and Dagster's own records."""

from hang_assets.orchestration.local.runner import RunReport, rebuild
from hang_assets.pipeline.forgetting.removal import read_forgetting
from hang_assets.pipeline.forgetting.traces import remove_alerts, remove_dataset, remove_results
from hang_assets.warehouse.workspace import Dataset


def finish_forgetting(dataset: Dataset) -> RunReport:
    """Do nothing unless recordings were taken out, and their traces are still there."""
    if not (note := read_forgetting(dataset.store)):
        return RunReport()
    from hang_assets.orchestration.local.run_history import erase_runs  # Only now is Dagster worth its import.

    remove_results(dataset, note)
    erase_runs(dataset, None if note.is_whole else note.dates)
    if note.is_whole and not dataset.manifest().parts:
        remove_dataset(dataset)
        return RunReport()
    report = rebuild(dataset, note.dates)
    remove_alerts(dataset, note)
    if not report.failures:
        dataset.store.forgetting_file.unlink()
    return report
