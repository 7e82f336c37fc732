"""Read input files in worker processes, and gather what each held as its pieces come back."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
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
    """It gathers what the pieces of one file held."""

    def __init__(self, entry: Input, store: DatasetStore) -> None:
        self.input = entry
        self.quarantined = 0
        self.measures: set[DatasetMeasure] = set()
        self._file = ReadFile(entry.file.location, entry.kind, entry.file.stamp)
        self._pings: Counter[dt.date] = Counter()
        self._store = store
        self._has_real_pings = False
        self.first_fault = ""
        self._error: Exception | None = None
        self._lines = self._last_quarantined = 0
        if (earlier := entry.earlier) and earlier.checkpoint:
            self._file.digest, self._file.read_again_on = earlier.digest, earlier.read_again_on
            self._pings.update(dict.fromkeys(earlier.days, 0))
            self._lines = earlier.checkpoint.lines
        self.earlier_lines = self._lines
        """An earlier reading has dealt with so many."""

    @property
    def _draft(self) -> Path:
        return self._store.quarantine_draft(self.input.id)

    def add(self, result: FileResult) -> None:
        file = self._file
        self._error = self._error or result.error
        file.digest = (file.digest + result.digest) % 2**64
        file.content, file.recorded = file.content or result.content, file.recorded or result.recorded
        file.read_again_on = min(filter(None, (file.read_again_on, result.read_again_on)), default=None)
        for key, count in result.pings.items():
            self._pings[key.date] += count
            self.measures.add(key.measure)
        for line in result.quarantined:
            self._last_quarantined = line.line = line.line + self._lines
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
        if checkpoint := entry.checkpoint:
            is_cut_off = checkpoint.next_line < entry.file.size and self._last_quarantined == self._lines
            next_line, lines = (checkpoint.next_line, self._lines - 1) if is_cut_off else (entry.file.size, self._lines)
            file.checkpoint = msgspec.structs.replace(checkpoint, next_line=next_line, lines=lines)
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
    dataset: Dataset,
    inputs: list[Input],
    parser: Parser,
    meanwhile: Meanwhile = None,
    prepare: Callable[[list[Input]], Iterable[Input]] = iter,
) -> Iterator[ReadSoFar]:
    """Yield what was read, whenever a batch leaves no file half read. `prepare` runs while the workers parse."""
    task, total = f"Reading {dataset.name}", sum(entry.file.size for entry in inputs)
    finished = 0
    unfinished: dict[int, FileReading] = {}
    bytes_read: Counter[int] = Counter()
    so_far = ReadSoFar([], [])
    dataset.workspace.progress(task, 0, total)
    for batch in map_in_processes(parser.parse, batches(prepare(inputs)), dataset.workspace.workers, meanwhile):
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
