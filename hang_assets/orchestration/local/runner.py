"""Ingest, and then materialize what is out of date, for `hang-assets run`. Dagster is imported only if needed."""

import datetime as dt
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from hang_assets.alerts.conditions import send_alerts
from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.ingesting import take_in_input
from hang_assets.orchestration.run_lock import command_at_work
from hang_assets.pipeline.ingestion.ingest import Ingested
from hang_assets.planning.days import (
    NOT_BUILT,
    due_days,
    look_for_symbols,
    remove_emptied_days,
    why_out_of_date,
)
from hang_assets.planning.rollups import rollups_cause
from hang_assets.stacks.labels import Labels
from hang_assets.warehouse.migrations import awaits_rebuild, note_rebuilt
from hang_assets.warehouse.run_log import record_lost_run, scope_lock
from hang_assets.warehouse.workspace import Dataset, Workspace
from hang_assets.workers import map_in_processes

if TYPE_CHECKING:
    from hang_assets.orchestration.local.materializing import Materializer

_materializers: dict[Workspace, "Materializer"] = {}


@dataclass
class RunReport:
    built: list[tuple[str, dt.date]] = field(default_factory=list)
    up_to_date: int = 0
    without_pings: list[dt.date] = field(default_factory=list)
    quarantined: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    ingested: dict[str, Ingested] = field(default_factory=dict)


class _Task(NamedTuple):
    dataset: str
    date: dt.date
    always: bool
    """Unless this is set, the day is skipped if another run builds it first."""


def run(
    workspace: Workspace,
    datasets: Sequence[str],
    dates: Sequence[dt.date] | None = None,
    force: bool = False,
    labels: Mapping[str, Labels] | None = None,
) -> RunReport:
    """Build these dates, or else every date found. A single date is also given to profiles that have none."""
    workspace.remember()
    failures = finish_upgrade(workspace) if awaits_rebuild(workspace.store) else []
    with _at_work(workspace, datasets):
        try:
            report = _bring_up_to_date(workspace, datasets, dates, force, labels)
        except (HangAssetsError, OSError):
            # What stopped the run may stop its alert too, and is the error to show.
            with suppress(HangAssetsError, OSError):
                _alert(workspace, datasets)
            raise
        _alert(workspace, datasets)
    report.failures = list(dict.fromkeys(failures + report.failures))
    return report


def _alert(workspace: Workspace, datasets: Sequence[str]) -> None:
    for name in datasets:
        send_alerts(workspace.dataset(name), unattended=False)


def _bring_up_to_date(
    workspace: Workspace,
    datasets: Sequence[str],
    dates: Sequence[dt.date] | None,
    force: bool,
    labels: Mapping[str, Labels] | None,
) -> RunReport:
    report = RunReport()
    tasks: list[_Task] = []
    only_date = dates[0] if dates and len(dates) == 1 else None
    for name in datasets:
        # Dagster's imports and databases take as long as a small day does.
        ingested = take_in_input(
            workspace.dataset(name), None, only_date, labels, meanwhile=lambda: _materializer(workspace).instance
        )
        report.ingested[name] = ingested
        if fault := (dataset := workspace.dataset(name)).rules_fault:
            report.unreadable[str(dataset.settings.rules)] = f"{fault.rstrip('.')}. Its last good rules were used"
        report.quarantined += ingested.quarantined
        report.unreadable |= ingested.unreadable
        tasks += _plan(workspace.dataset(name), dates, force, report)
    _build(workspace, datasets, tasks, force, report)
    return report


def finish_upgrade(workspace: Workspace) -> list[str]:
    """Build again what an earlier format had built, and return the failures. No input is read and no alert sent."""
    report, tasks = RunReport(), []
    with _at_work(workspace, list(workspace.settings.datasets)):
        for dataset in workspace.datasets():
            remove_emptied_days(dataset)
            tasks += [_Task(dataset.name, day.date, False) for day in due_days(dataset) if day.reason != NOT_BUILT]
        _build(workspace, list(workspace.settings.datasets), tasks, False, report)
    note_rebuilt(workspace.store)
    return report.failures


def rebuild(dataset: Dataset, dates: Collection[dt.date]) -> RunReport:
    """Build these days, and others that were built and are now out of date. No input is read and no alert sent."""
    report = RunReport()
    due = [day.date for day in due_days(dataset) if day.date in dates or day.reason != NOT_BUILT]
    with _at_work(dataset.workspace, [dataset.name]):
        _build(dataset.workspace, [dataset.name], [_Task(dataset.name, date, False) for date in due], False, report)
    return report


@contextmanager
def _at_work(workspace: Workspace, datasets: Sequence[str]) -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(_close_materializers)
        for dataset in map(workspace.dataset, datasets):
            stack.enter_context(command_at_work(dataset.store))
        yield


def _plan(dataset: Dataset, dates: Sequence[dt.date] | None, force: bool, report: RunReport) -> list[_Task]:
    known = list(dataset.manifest().days)
    report.without_pings += [date for date in dates or () if date not in known]
    wanted = set(known).intersection(dates or known)
    due = wanted if force else {day.date for day in due_days(dataset, wanted)}
    due = due.union(look_for_symbols(dataset, sorted(wanted - due)))
    report.up_to_date += len(wanted - due)
    return [_Task(dataset.name, date, force) for date in sorted(due)]


def _build(workspace: Workspace, datasets: Sequence[str], tasks: list[_Task], force: bool, report: RunReport) -> None:
    if tasks:
        _build_days(workspace, tasks, report)
    for dataset in map(workspace.dataset, datasets):
        with scope_lock(dataset.store, "rollups"):
            if (force or rollups_cause(dataset)) and (failure := _materializer(workspace).rollups(dataset.name)):
                report.failures.append(f"{dataset.name}: {failure}")


def _build_days(workspace: Workspace, tasks: list[_Task], report: RunReport) -> None:
    side_by_side = min(workspace.workers, len(tasks))
    share = workspace
    if side_by_side > 1:
        share = Workspace(msgspec.structs.replace(workspace.settings, workers=workspace.workers // side_by_side))
    workspace.progress("Building days", 0, len(tasks))
    _materializer(share).prepare(report.ingested)
    outcomes = map_in_processes(_build_day, [(share, task) for task in tasks], side_by_side)
    for done, task in enumerate(tasks, start=1):
        try:
            built, failure = next(outcomes)
        except HangAssetsError as error:
            with suppress(OSError):
                record_lost_run(workspace.dataset(task.dataset).store, task.date, None, str(error))
            raise
        workspace.progress("Building days", done, len(tasks))
        if failure:
            report.failures.append(f"{task.dataset} {task.date}: {failure}")
        elif built:
            report.built.append((task.dataset, task.date))
        else:
            report.up_to_date += 1
    next(outcomes, None)  # Its end lets the workers go.


def _build_day(job: tuple[Workspace, _Task]) -> tuple[bool, str | None]:
    workspace, (name, date, always) = job
    dataset = workspace.dataset(name)
    with scope_lock(dataset.store, date):
        if always or why_out_of_date(dataset, dataset.manifest(), date):
            return True, _materializer(workspace).day(name, date)
    return False, None


def _materializer(workspace: Workspace) -> "Materializer":
    """Return this process's materializer. Forked workers inherit their parent's, with its imports done."""
    from hang_assets.orchestration.local.materializing import Materializer

    if workspace not in _materializers:
        _materializers[workspace] = Materializer(workspace)
    return _materializers[workspace]


def _close_materializers() -> None:
    while _materializers:
        _materializers.popitem()[1].close()
