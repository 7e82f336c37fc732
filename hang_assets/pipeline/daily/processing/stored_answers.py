"""Keep what the symbol stores said of a day, since a store may not be able to say it again."""

import datetime as dt
import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import DamagedFileError, HangAssetsError
from hang_assets.pipeline.daily.processing.addresses import Answers
from hang_assets.pipeline.daily.processing.frames import DayFrames
from hang_assets.pipeline.daily.processing.job import EarlierAnswers
from hang_assets.stacks.columns import Mask
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.symbols.module import Module
from hang_assets.warehouse import tables
from hang_assets.warehouse.records import HistoryRecord, ProcessedRecord
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)

_SOURCES = "sources"


def read_answers(dataset: Dataset, date: dt.date) -> EarlierAnswers:
    folder = dataset.store.day(tables.SYMBOLS.name, date)
    addresses, mapped_frames = _read(tables.SYMBOLS, folder), _read(tables.MAPPED_FRAMES, folder)
    sources = (addresses.schema.metadata or {}).get(_SOURCES.encode()) if addresses is not None else None
    return EarlierAnswers(addresses, mapped_frames, sources == dataset.symbols_fingerprint.encode())


def store_answers(
    dataset: Dataset, date: dt.date, earlier: EarlierAnswers, frames: DayFrames, answers: Answers
) -> None:
    """Raise instead, if the earlier answers are lost and the stores no longer have them."""
    folder, named = dataset.store.day(tables.SYMBOLS.name, date), frames.named
    if earlier.addresses is None:
        lost = _once_used(dataset, date, set(map(str, _modules(frames, frames.module_missing))))
        _refuse_loss(dataset, date, tables.SYMBOLS, _once_named(dataset, date, frames) if lost is None else lost)
    if earlier.mapped_frames is None:
        _refuse_loss(dataset, date, tables.MAPPED_FRAMES, _once_used(dataset, date, _maps(frames, answered=False)))
    if named.answers:
        tables.MAPPED_FRAMES.write(folder, named.answers)
    else:
        tables.MAPPED_FRAMES.path(folder).unlink(missing_ok=True)
    if answers.new_for:
        metadata = {_SOURCES: dataset.symbols_fingerprint}
        tables.SYMBOLS.write(folder, answers.to_table().replace_schema_metadata(metadata))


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
    except FileNotFoundError:
        return None
    except (DamagedFileError, OSError):
        log.warning("%s is damaged, so it is made again.", table.path(folder))
        return None
