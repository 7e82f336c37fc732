"""List a dataset's input, and say which of it has yet to be read."""

import datetime as dt
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from hang_assets.clock import today
from hang_assets.pipeline.ingestion.bigquery_days import list_queries
from hang_assets.sources.bigquery import DayQuery
from hang_assets.sources.daily_files import is_timeseries
from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.origins import Origin, folder_labels
from hang_assets.stacks.labels import Labels
from hang_assets.storage.files import stored_size
from hang_assets.storage.locations import ListedFile, list_files, location_id
from hang_assets.warehouse.ingested.input_log import Checkpoint, ReadFile, read_input_log
from hang_assets.warehouse.ingested.manifest import Manifest
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    """An input is one file, or one query that stands for a file."""

    file: ListedFile
    kind: SourceKind
    root: str
    """It was found under this location."""
    query: DayQuery | None = None
    date: dt.date | None = None
    """A profile that has no date of its own takes this one."""
    flag_labels: Labels = field(default_factory=dict)
    earlier_folder_labels: Labels | None = None
    """These stand in for its folders' labels, to read it exactly as it was read before."""
    is_segment: bool = False
    """It holds many uploads, each with labels of its own."""
    checkpoint: Checkpoint | None = None
    """The file may grow, and this describes it as it was just before this reading."""
    earlier: ReadFile | None = None
    """The file has only grown since this reading, which is continued."""

    @property
    def start(self) -> int:
        """Return the byte from which its lines are read."""
        return self.earlier.checkpoint.next_line if self.earlier and self.earlier.checkpoint else 0

    @property
    def id(self) -> int:
        return location_id(self.file.location)

    @property
    def folder_labels(self) -> Labels:
        return folder_labels(self.file.location) if self.earlier_folder_labels is None else self.earlier_folder_labels

    @property
    def origin(self) -> Origin:
        return Origin.of(self.id, self.folder_labels, self.flag_labels)


def list_inputs(dataset: Dataset) -> list[Input]:
    """List folders and buckets. BigQuery is not asked."""
    settings = dataset.settings
    roots: dict[SourceKind, tuple[str, ...]] = {
        "pings": settings.pings,
        "daily_files": settings.daily_files,
        "profiles": settings.profiles,
    }
    inputs = {}
    for kind, locations in roots.items():
        for root in locations:
            try:
                files = list_files(root, skipping=dataset.workspace.store.root)
            except FileNotFoundError:
                log.warning("%s is not there. What was ingested from it is kept.", root)
                continue
            for file in files:
                if kind != "daily_files" or not is_timeseries(file.location):
                    inputs[file.location] = Input(file, kind, root)
    if settings.uploads and dataset.store.uploads.exists():
        root = str(dataset.store.uploads)
        for file in list_files(root, skipping=dataset.workspace.store.root):
            inputs[file.location] = Input(file, settings.uploads, root, earlier_folder_labels={}, is_segment=True)
    if settings.bigquery:
        read = read_input_log(dataset.store)
        for file, query in list_queries(settings.bigquery, read.files if read else {}):
            inputs[file.location] = Input(file, "pings", file.location, query)
    return list(inputs.values())


def is_new(entry: Input, store: DatasetStore, manifest: Manifest, files: Mapping[int, ReadFile]) -> bool:
    """Say whether the file has yet to be read as it now stands."""
    if unreadable := manifest.unreadable.get(entry.file.location):
        return unreadable.stamp != f"{entry.kind}:{entry.file.stamp}"
    read = files.get(entry.id)
    if not read or (read.kind, read.stamp) != (entry.kind, entry.file.stamp):
        return True
    return must_be_read_again(entry.id, read, store, manifest)


def must_be_read_again(source: int, read: ReadFile, store: DatasetStore, manifest: Manifest) -> bool:
    """Say whether what a file held is wanted again, though it is the same."""
    quarantine = manifest.quarantine.get(source)
    lost_its_quarantine = quarantine and quarantine.size != stored_size(store.quarantine_file(source))
    return not read.forgotten and bool(lost_its_quarantine or (read.read_again_on and read.read_again_on <= today()))
