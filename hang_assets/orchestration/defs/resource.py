"""Define the resource through which every asset, check and sensor reaches the store."""

from pathlib import Path

import dagster as dg

from hang_assets.warehouse.workspace import Dataset, Workspace, open_workspace


class HangAssetsStore(dg.ConfigurableResource["HangAssetsStore"]):
    """The store and its settings file are read at each use, since definitions outlive the settings."""

    out: str
    config: str | None = None

    def workspace(self) -> Workspace:
        return open_workspace(Path(self.out), Path(self.config) if self.config else None, unattended=True)

    def dataset(self, name: str) -> Dataset:
        return self.workspace().with_a_dataset().dataset(name)
