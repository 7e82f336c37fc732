"""Define the `forget` command."""

import datetime as dt
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hang_assets.cli.opening import chosen_datasets, open_store
from hang_assets.cli.options import Config, LastDate, Out, chosen_dates, date_option
from hang_assets.cli.printing import complain, note, print_table
from hang_assets.cli.progress import progress_bars
from hang_assets.errors import HangAssetsError, UsageError
from hang_assets.orchestration.local.forgetting import finish_forgetting
from hang_assets.pipeline.forgetting.removal import preview, remove_recordings
from hang_assets.pipeline.forgetting.selection import ForgetRequest, Selection
from hang_assets.pipeline.ingestion import ingest
from hang_assets.settings import absolute_location, is_url
from hang_assets.sources.pings.fields import ClientHasher
from hang_assets.storage.locations import escaped
from hang_assets.text import counted
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.workspace import Dataset, Workspace


def forget(
    file: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="What was read from this file or folder, which may be gone. May be repeated."
        ),
    ] = None,
    date: Annotated[dt.date | None, date_option(help="This build date, or the first of a range.")] = None,
    to: LastDate = None,
    client: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="This client's pings. May be repeated.")
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only in this dataset or, by itself, all of this dataset.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only say what would go.")] = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """Take data out of the store and its site, for good.

    The days that it touched are rebuilt. A file that is still in the input is not read again unless it changes.
    """
    dates = chosen_dates(date, to)
    if (selectors := sum(map(bool, (file, date, client)))) > 1 or not (selectors or dataset):
        raise UsageError("Give one of --file, --date and --client, or else a whole --dataset.")
    workspace = open_store(out, config)
    datasets = chosen_datasets(workspace, dataset)
    if date and len(datasets) > 1:
        raise UsageError(f"Say with --dataset whose days to forget: {', '.join(d.name for d in datasets)}.")
    request = ForgetRequest(
        tuple(spelling for place in file or () for spelling in _spellings(place)),
        frozenset(dates),
        _client_hashes(workspace, client or []),
    )
    for chosen in datasets if yes and not request.is_whole else ():
        # Uploads that wait may hold it too. Whatever stops this is met again below, if it matters.
        if any(chosen.store.uploads.glob("*")):
            with suppress(HangAssetsError):
                ingest(chosen)
    selections = {chosen: (remove_recordings if yes else preview)(chosen, request) for chosen in datasets}
    found = _print_selections(selections, yes)
    if not yes:
        if found or request.is_whole:
            note("Nothing has changed. To forget it for good, add --yes.")
        return
    with progress_bars() as progress:
        workspace = replace(workspace, progress=progress)
        failures = [failure for d in datasets for failure in finish_forgetting(workspace.dataset(d.name)).failures]
    for failure in failures:
        complain(failure)
    if failures:
        raise typer.Exit(1)


def _spellings(place: str) -> set[str]:
    """A link inside an input folder is known by its own path, and one that was named by itself by its target's."""
    resolved = absolute_location(place, Path())
    path = Path(place).expanduser().absolute()
    return {escaped(resolved)} | (set() if is_url(place) else {escaped(str(path.parent.resolve() / path.name))})


def _client_hashes(workspace: Workspace, ids: list[str]) -> frozenset[int]:
    hashes = list(map(ClientHasher(prepare_store(workspace.store)), map(escaped, ids))) if ids else []
    if None in hashes:
        raise UsageError("--client needs a client's id.")
    return frozenset(filter(None, hashes))


def _print_selections(selections: dict[Dataset, Selection], is_done: bool) -> bool:
    """Say whether there was anything to print."""
    rows = [
        [dataset.name, str(date or "-"), f"{own.recordings[date] if date else 0:,}", f"{own.quarantined[date]:,}"]
        for dataset, own in selections.items()
        for date in sorted({*own.recordings, *own.quarantined}, key=str)
    ]
    if not rows:
        unfinished = is_done and any(dataset.store.forgetting_file.exists() for dataset in selections)
        note("No recording is left to forget. Clearing the traces." if unfinished else "No recording matches.")
        return False
    print_table(("dataset", "build date", ">recordings", ">quarantined lines"), rows)
    total = counted(sum(own.recordings.total() for own in selections.values()), "recording")
    note(f"Forgetting {total}." if is_done else f"{total} would go.")
    return True
