"""Define the `run` command."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import typer

from hang_assets.cli.commands.run_flags import requested_labels, requested_workspace
from hang_assets.cli.commands.status import note_stragglers, print_days
from hang_assets.cli.options import (
    Config,
    DatasetName,
    HangThreshold,
    LastDate,
    MeasureName,
    Out,
    RulesName,
    chosen_dates,
    date_option,
)
from hang_assets.cli.printing import complain, note, warn
from hang_assets.cli.progress import progress_bars
from hang_assets.orchestration.local import runner
from hang_assets.orchestration.local.forgetting import finish_forgetting
from hang_assets.queries.status import day_status
from hang_assets.stacks.labels import Labels
from hang_assets.text import counted
from hang_assets.warehouse.history import read_findings
from hang_assets.warehouse.workspace import Workspace


def _repeated(help: str, metavar: str = "PATH") -> Any:
    return typer.Option(metavar=metavar, help=f"{help} May be repeated.")


def run(
    pings: Annotated[list[str] | None, _repeated("A file, folder or bucket URL of hang pings.")] = None,
    symbols: Annotated[list[str] | None, _repeated("A folder, server or bucket of symbols.", "PATH_OR_URL")] = None,
    daily_files: Annotated[list[str] | None, _repeated("Mozilla's published hangs_*.json files.")] = None,
    profiles: Annotated[list[str] | None, _repeated("Profiler output, for the dataset that --dataset names.")] = None,
    dataset: DatasetName = None,
    label: Annotated[
        list[str] | None, _repeated("A label, such as release=2.4.0, for the input that is new.", "KEY=VALUE")
    ] = None,
    date: Annotated[dt.date | None, date_option(help="Only this build date, or the first of a range.")] = None,
    to: LastDate = None,
    rules: RulesName = None,
    measure: MeasureName = None,
    hang_threshold_ms: HangThreshold = None,
    repository: Annotated[
        str | None, typer.Option(metavar="PATH", help="A local git clone, in which to look for suspect commits.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Redo days that are up to date.")] = False,
    workers: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use at most this many cores.")] = None,
    out: Out = None,
    config: Config = None,
) -> None:
    """Build every day that is out of date.

    The store remembers its sources and rules, so later runs need only --out.
    """
    dates = chosen_dates(date, to)
    flags = {
        "pings": pings,
        "symbols": symbols,
        "daily_files": daily_files,
        "profiles": profiles,
        "rules": rules,
        "repository": repository,
        "measure": measure,
        "hang_threshold_ms": hang_threshold_ms,
    }
    given = {key: value for key, value in flags.items() if value is not None}
    workspace, datasets = requested_workspace(out, config, workers, dataset, given)
    if unfinished := [chosen for chosen in workspace.datasets() if chosen.store.forgetting_file.exists()]:
        for chosen in unfinished:
            finish_forgetting(chosen)
        # A whole dataset may be gone now, and its input must not be read again.
        workspace, datasets = requested_workspace(out, config, workers, dataset, given)
    labels = requested_labels(label or [], workspace, datasets, given)
    run_and_report(workspace, datasets, dates or None, force, labels)


def run_and_report(
    workspace: Workspace,
    datasets: list[str],
    dates: list[dt.date] | None,
    force: bool,
    labels: Mapping[str, Labels] | None = None,
) -> None:
    with progress_bars() as progress:
        report = runner.run(replace(workspace, progress=progress), datasets, dates, force, labels)
    for dataset in map(workspace.dataset, datasets):
        manifest = dataset.manifest()
        if days := [day_status(dataset, manifest, date) for name, date in report.built if name == dataset.name]:
            print_days(dataset, days)
        note_stragglers(dataset)
    if report.without_pings:
        first, *rest = report.without_pings
        warn(f"There is no input for {first}" + (f" and {counted(len(rest), 'more day')}." if rest else "."))
    elif not (report.built or report.up_to_date or report.failures or report.unreadable):
        warn("The input holds no pings or profiles that count.")
    if report.quarantined:
        warn(f"Quarantined {counted(report.quarantined, 'line')}. See {workspace.store.warehouse}/*/quarantine")
    for file, cause in report.unreadable.items():
        complain(f"Cannot read {file}: {cause}.")
    for failure in report.failures:
        complain(failure)
    for dataset in map(workspace.dataset, datasets):
        if count := sum(finding.is_open_regression for finding in read_findings(dataset)):
            note(f"{dataset.name} has {counted(count, 'open regression')}. See: {dataset.command('findings')}")
    note(f"{counted(len(report.built), 'day')} built, {report.up_to_date} up to date, in {workspace.store.root}")
    if report.failures or report.unreadable:
        raise typer.Exit(1 if report.failures else 2)
