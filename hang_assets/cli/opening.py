"""Open the store that a command reads, and choose among its datasets."""

from dataclasses import replace
from pathlib import Path

from hang_assets.cli.printing import complain, note
from hang_assets.warehouse.migrations import awaits_rebuild
from hang_assets.warehouse.workspace import Dataset, Workspace, open_workspace


def open_store(out: Path | None, config: Path | None) -> Workspace:
    """A store that an earlier release wrote first has its results rebuilt, once."""
    workspace = open_workspace(out, config)
    if awaits_rebuild(workspace.store):
        # No other query should pay for these imports.
        from hang_assets.cli.progress import progress_bars
        from hang_assets.orchestration.local.runner import finish_upgrade

        with progress_bars() as progress:
            for failure in finish_upgrade(replace(workspace, progress=progress)):
                complain(failure)
    return workspace


def chosen_dataset(workspace: Workspace, name: str | None) -> Dataset:
    """Return the dataset that `--dataset` names, or else the first. Say which that is, if there are others."""
    chosen, *others = chosen_datasets(workspace, name)
    if others:
        note(f"This is {chosen.name}. With --dataset, there is also: {', '.join(other.name for other in others)}.")
    return chosen


def chosen_datasets(workspace: Workspace, name: str | None) -> list[Dataset]:
    """Return the dataset that `--dataset` names, or else all of them. A store that has none is refused."""
    first = workspace.dataset(name)
    return [first] if name else workspace.datasets()
