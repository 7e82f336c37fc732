"""Which input files are new, and how they are dealt out to workers."""

import logging
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hang_assets.errors import MissingExtraError, UnreadableInputError
from hang_assets.pipeline.ingestion.queries import list_queries
from hang_assets.sources.bigquery import DayQuery, read_rows
from hang_assets.sources.daily_files import is_timeseries
from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.pings.records import PIECE_BYTES, Records, Span, cut_into_pieces
from hang_assets.storage.locations import ListedFile, list_files, open_file
from hang_assets.warehouse.manifest import Manifest
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)

MAX_PIECES_PER_BATCH = 2000


@dataclass(frozen=True)
class Input:
    """One file, or one query that stands for a file, as it is about to be read."""

    file: ListedFile
    kind: SourceKind
    root: str
    """The location that it was found under."""
    id: int
    query: DayQuery | None = None


@dataclass(frozen=True)
class WholeFile:
    """A profile or a daily file. It is a batch of its own."""

    size: int = PIECE_BYTES


@dataclass(frozen=True)
class EndOfFile:
    error: Exception | None = None
    size: int = 0


@dataclass(frozen=True)
class Piece:
    input: Input
    content: Span | Records | WholeFile | EndOfFile


def list_inputs(dataset: Dataset) -> list[Input]:
    """Folders and buckets are listed. BigQuery is not asked."""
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
                    inputs[file.location] = Input(file, kind, root, secrets.randbits(63))
    if settings.bigquery:
        for file, query in list_queries(settings.bigquery, dataset.manifest()):
            inputs[file.location] = Input(file, "pings", file.location, secrets.randbits(63), query)
    return list(inputs.values())


def is_new(entry: Input, manifest: Manifest) -> bool:
    """Whether the file has yet to be read as it now stands."""
    source, unreadable = manifest.sources.get(entry.file.location), manifest.unreadable.get(entry.file.location)
    if unreadable:
        return unreadable.stamp != f"{entry.kind}:{entry.file.stamp}"
    return not source or (source.kind, source.stamp) != (entry.kind, entry.file.stamp)


def batches(inputs: Iterable[Input]) -> Iterator[list[Piece]]:
    """Large files are shared among batches, and small ones share a batch. A file's pieces stay in order."""
    batch: list[Piece] = []
    size = 0
    for entry in inputs:
        for content in _contents(entry):
            if (
                batch
                and content.size
                and (size + content.size > 1.25 * PIECE_BYTES or len(batch) > MAX_PIECES_PER_BATCH)
            ):
                yield batch
                batch, size = [], 0
            batch.append(Piece(entry, content))
            size += content.size
    if batch:
        yield batch


def _contents(entry: Input) -> Iterator[Span | Records | WholeFile | EndOfFile]:
    try:
        if entry.query:
            yield from read_rows(entry.query)
        elif entry.kind == "pings":
            with open_file(entry.file.location) as file:
                yield from cut_into_pieces(file, entry.file.size)
        else:
            yield WholeFile()
    except (UnreadableInputError, MissingExtraError, OSError) as error:
        yield EndOfFile(error)
    else:
        yield EndOfFile()
