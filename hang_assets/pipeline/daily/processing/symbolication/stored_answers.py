"""Keep what the symbol stores said of a day, since a store may not be able to say it again."""

import datetime as dt
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import DamagedFileError, HangAssetsError
from hang_assets.pipeline.daily.processing.job import EarlierAnswers, Job
from hang_assets.pipeline.daily.processing.symbolication.addresses import module_spans
from hang_assets.pipeline.daily.processing.symbolication.frames import DayFrames, symbolicate_frames
from hang_assets.stacks.columns import Mask
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.storage.files import count_pieces
from hang_assets.symbols.module import Module
from hang_assets.warehouse import tables
from hang_assets.warehouse.records import HistoryRecord, ProcessedRecord
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)

_SOURCES = "sources"


def read_answers(dataset: Dataset, date: dt.date) -> EarlierAnswers:
    folder = dataset.store.day(tables.SYMBOLS.name, date)
    pieces_of_module, sources = defaultdict(list), None
    try:
        for piece in range(count_pieces(tables.SYMBOLS.path(folder))):
            # Every column is read, so that damage is found before anything rests on the file.
            answers = tables.SYMBOLS.read(folder, piece=piece)
            sources = (answers.schema.metadata or {}).get(_SOURCES.encode())
            for module in module_spans(answers):
                pieces_of_module[module].append(piece)
    except (DamagedFileError, OSError) as error:
        _note_damage(tables.SYMBOLS.path(folder), error)
        return EarlierAnswers(None, _read(tables.MAPPED_FRAMES, folder))

    def read(modules: Sequence[Module]) -> pa.Table | None:
        pieces = sorted({piece for module in modules for piece in pieces_of_module.get(module, ())})
        found = [tables.SYMBOLS.read(folder, piece=piece) for piece in pieces]
        return pa.concat_tables(found).combine_chunks() if found else None

    return EarlierAnswers(read, _read(tables.MAPPED_FRAMES, folder), sources == dataset.symbols_fingerprint.encode())


def symbolicate_and_store(dataset: Dataset, date: dt.date, job: Job) -> DayFrames:
    """Raise and store nothing, if the earlier answers are lost and the stores no longer have them."""
    folder = dataset.store.day(tables.SYMBOLS.name, date)
    with tables.SYMBOLS.writing(folder, {_SOURCES: dataset.symbols_fingerprint}) as write_piece:
        # An empty first piece carries the metadata of a day that has no addresses.
        write_piece(tables.SYMBOLS.schema.empty_table())
        frames = symbolicate_frames(job, write_piece)
        if job.earlier.addresses is None:
            lost = _once_used(dataset, date, set(map(str, _modules(frames, frames.module_missing))))
            _refuse_loss(dataset, date, tables.SYMBOLS, _once_named(dataset, date, frames) if lost is None else lost)
        if job.earlier.mapped_frames is None:
            _refuse_loss(dataset, date, tables.MAPPED_FRAMES, _once_used(dataset, date, _maps(frames, answered=False)))
        if frames.named.answers:
            tables.MAPPED_FRAMES.write(folder, frames.named.answers)
        else:
            tables.MAPPED_FRAMES.path(folder).unlink(missing_ok=True)
    return frames


def used_symbol_files(frames: DayFrames) -> pa.Table:
    """List the files that answered. The list is kept with the day's results, where it outlives the answers."""
    names = {*map(str, _modules(frames, frames.is_address & ~frames.module_missing)), *_maps(frames, answered=True)}
    return pa.table({"name": pa.array(sorted(names), pa.large_string())})


def _modules(frames: DayFrames, chosen: Mask) -> list[Module]:
    return [frames.modules[row] for row in np.flatnonzero(np.bincount(frames.module_of_frame[chosen]))]


def _maps(frames: DayFrames, answered: bool) -> set[str]:
    return {wanted.path for wanted, has_answered in frames.named.maps.items() if has_answered == answered}


def _once_used(dataset: Dataset, date: dt.date, missing: set[str]) -> set[str] | None:
    """Return those of the missing files that answered when the day was last built, or None if that is unknown."""
    if not missing:
        return set()
    used = _read(tables.SYMBOL_FILES, dataset.store.day(ProcessedRecord.asset, date))
    return None if used is None else missing.intersection(used["name"].to_pylist())


def _once_named(dataset: Dataset, date: dt.date, frames: DayFrames) -> set[str]:
    """Return the missing modules of each lib that has no function now, but had one in the day's history."""
    had: set[str] = set()
    for folder in dataset.store.day(HistoryRecord.asset, date).glob("*/"):
        if functions := _read(tables.FUNCTIONS, folder):
            had.update(pc.unique(functions.filter(pc.field("name") != UNSYMBOLICATED)["lib"]).to_pylist())
    had -= {dataset.rules.lib(module.debug_name) for module in _modules(frames, ~frames.module_missing)}
    missing = _modules(frames, frames.module_missing)
    return {str(module) for module in missing if dataset.rules.lib(module.debug_name) in had}


def _refuse_loss(dataset: Dataset, date: dt.date, table: tables.Table, lost: set[str] | None) -> None:
    if lost:
        more = f" and {len(lost) - 1:,} more" if len(lost) > 1 else ""
        results = " and ".join(
            str(dataset.store.day(record.asset, date)) for record in (ProcessedRecord, HistoryRecord)
        )
        raise HangAssetsError(
            f"{table.path(dataset.store.day(tables.SYMBOLS.name, date))} is lost or damaged, and no symbol store still "
            f"has {min(lost)}{more}. Restore that file, or those symbols. To build {date} without them instead, delete "
            f"{results}."
        )


def _read(table: tables.Table, folder: Path) -> pa.Table | None:
    try:
        return table.read(folder)
    except (DamagedFileError, OSError) as error:
        _note_damage(table.path(folder), error)
        return None


def _note_damage(path: Path, error: Exception) -> None:
    if not isinstance(error, FileNotFoundError):
        log.warning("%s is damaged, so it is made again.", path)
