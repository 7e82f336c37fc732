"""Read input files in worker processes, and gather what each held as its pieces come back."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.pipeline.ingestion.catalog import NewPart
from hang_assets.pipeline.ingestion.listing import Input
from hang_assets.pipeline.ingestion.parsing import FileResult, Parser
from hang_assets.pipeline.ingestion.pieces import batches
from hang_assets.sources.pings.quarantine import QuarantinedLine
from hang_assets.sources.pings.shapes import REASONS_OF_REAL_PINGS
from hang_assets.warehouse.ingested.input_log import ReadFile
from hang_assets.warehouse.ingested.parts import DatasetMeasure
from hang_assets.warehouse.ingested.quarantine import read_quarantine
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import Meanwhile, map_in_processes


class FileReading:
    def __init__(self, entry: Input, store: DatasetStore) -> None:
        self.input = entry
        self.quarantined = 0
        self.measures: set[DatasetMeasure] = set()
        self._file = ReadFile(entry.file.location, entry.kind, entry.file.stamp)
        self._pings: Counter[dt.date] = Counter()
        self._draft = store.quarantine_draft(entry.id)
        self._has_real_pings = False
        self.first_fault = ""
        self._error: Exception | None = None
        self._lines = 0

    def add(self, result: FileResult) -> None:
        file = self._file
        self._error = self._error or result.error
        file.digest = (file.digest + result.digest) % 2**64
        file.content, file.recorded = file.content or result.content, file.recorded or result.recorded
        file.read_again_on = min(filter(None, (file.read_again_on, result.read_again_on)), default=None)
        for shelf, count in result.pings.items():
            self._pings[shelf.date] += count
            self.measures.add(shelf.measure)
        for line in result.quarantined:
            line.line += self._lines
            self._has_real_pings |= line.reason in REASONS_OF_REAL_PINGS
            self.first_fault = self.first_fault or f"line {line.line}: {line.detail}"
        self._lines += result.lines
        if result.quarantined:
            self._draft.parent.mkdir(parents=True, exist_ok=True)
            with self._draft.open("ab" if self.quarantined else "wb") as draft:
                draft.write(msgspec.json.Encoder().encode_lines(result.quarantined))
            self.quarantined += len(result.quarantined)

    def finish(self) -> ReadFile:
        """Return the file's entry for the input log, or raise what made it unreadable."""
        if self._error:
            raise self._error
        if self.quarantined and not (self._pings or self._has_real_pings or self.input.is_segment):
            raise UnreadableInputError(f"it has content but no pings ({self.first_fault})")
        entry, file = self.input, self._file
        file.days, file.root = sorted(self._pings), entry.root
        file.folder_labels, file.flag_labels = dict(entry.folder_labels), dict(entry.flag_labels)
        if entry.query and (file.days or self.quarantined):
            file.sample_fraction = entry.query.sample_fraction
        return file

    def quarantined_lines(self) -> Iterator[QuarantinedLine]:
        # A line with no legible date of its own most likely belongs to the file's largest day.
        largest = max(sorted(self._pings), key=self._pings.__getitem__, default=None)
        for line in read_quarantine(self._draft) if self.quarantined else ():
            line.day = line.day or (line.build_date if line.build_date in self._pings or not largest else largest)
            yield line


class ReadSoFar(NamedTuple):
    """These files are whole, and these parts hold their pings and no others."""

    files: list[FileReading]
    parts: list[NewPart]


def read_inputs(
    dataset: Dataset, inputs: list[Input], parser: Parser, meanwhile: Meanwhile = None
) -> Iterator[ReadSoFar]:
    """Yield what was read, whenever a batch leaves no file half read."""
    task, total = f"Reading {dataset.name}", sum(entry.file.size for entry in inputs)
    finished = 0
    unfinished: dict[int, FileReading] = {}
    bytes_read: Counter[int] = Counter()
    so_far = ReadSoFar([], [])
    dataset.workspace.progress(task, 0, total)
    for batch in map_in_processes(parser.parse, batches(inputs), dataset.workspace.workers, meanwhile):
        so_far.parts.extend(batch.parts)
        for result in batch.files:
            source, size = result.input.id, result.input.file.size
            if source not in unfinished:
                unfinished[source] = FileReading(result.input, dataset.store)
            unfinished[source].add(result)
            # An archive's lines are larger than the file, so its bar runs ahead and then waits.
            now_read = size if result.ends_file else min(bytes_read[source] + result.size, size)
            finished, bytes_read[source] = finished + now_read - bytes_read[source], now_read
            if result.ends_file:
                so_far.files.append(unfinished.pop(source))
        dataset.workspace.progress(task, finished, total)
        if not unfinished:
            yield so_far
            so_far = ReadSoFar([], [])
