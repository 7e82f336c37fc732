"""`dashboard_site` publishes the page, and a dataset's files for it.

Data is written before the index that names it, and removed only once no index does. So the site is whole at all times.
"""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from hang_assets.dashboard.page_files import APP_FOLDER, page_files
from hang_assets.dashboard.questions import Answerer
from hang_assets.errors import UsageError
from hang_assets.pipeline.rollups.site.folders import SiteFolders
from hang_assets.pipeline.rollups.site.index import site_index
from hang_assets.pipeline.rollups.site.labels import labelled_days
from hang_assets.settings import DEFAULT_DATASET
from hang_assets.storage.atomic import remove_folder, replace_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse.foreign_site import refuse_foreign_site
from hang_assets.warehouse.history import History
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import Dataset, Workspace


@dataclass(frozen=True)
class PublishedSite:
    folders_written: int
    folders_kept: int
    paths: list[Path]
    """These files and folders are the dataset's site, whether they were written or kept."""


def publish_site(dataset: Dataset, answer: Answerer | None = None) -> PublishedSite:
    """`answer` gives the diffs and verdicts to publish. It is passed in, since queries stand above the pipeline."""
    workspace, folder = dataset.workspace, dataset.store.dashboard
    refuse_foreign_site(workspace.store)
    with locked(dataset.store.lock_file("site")):
        history = History(dataset)
        folders = SiteFolders(history, labelled_days(history))
        folders.write_days()
        folders.write_months()
        index = site_index(folders, folders.write_label_sets(), folders.write_answers(answer))
        replace_file(dataset.store.index_file, msgspec.json.encode(index))
        for name in sorted({path.name for path in folder.iterdir() if path.is_dir()} - folders.contents.keys()):
            remove_folder(dataset.store.dashboard_folder(name))
    with locked(workspace.store.lock_file("site")):
        shared = _shared_files(workspace.store)
        for path, content in shared.items():
            if not path.exists() or path.read_bytes() != content:
                replace_file(path, content)
        # An earlier version's page may have had more files.
        for path in list((workspace.store.site / APP_FOLDER).rglob("*.*")):
            if path.is_file() and path not in shared:
                path.unlink()
    return PublishedSite(folders.written, len(folders.contents) - folders.written, [folder, *shared])


def published_site(workspace: Workspace) -> Path:
    """Return the folder to serve."""
    workspace.dataset()  # Refuses a store that has nothing to show.
    if not workspace.store.page_file.exists():
        raise UsageError(f"The site has not been published. Run: {workspace.command('run')}")
    return workspace.store.site


def _shared_files(store: Store) -> dict[Path, bytes]:
    """Return the files that all datasets share, as they should be."""
    names = store.dashboard_names()
    files = {store.datasets_file: msgspec.json.encode(sorted(names, key=lambda name: (name != DEFAULT_DATASET, name)))}
    return files | {store.site / name: source.read_bytes() for name, source in page_files().items()}
