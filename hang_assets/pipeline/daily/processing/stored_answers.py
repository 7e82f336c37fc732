"""Keep what the symbol stores said of a day, since a store may not be able to say it again."""

import datetime as dt
import logging

import numpy as np
import pyarrow as pa

from hang_assets.errors import DamagedFileError, HangAssetsError
from hang_assets.pipeline.daily.processing.frames import DayFrames
from hang_assets.pipeline.daily.processing.job import EarlierAnswers
from hang_assets.stacks.columns import Mask
from hang_assets.warehouse import tables
from hang_assets.warehouse.records import ProcessedRecord
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)

_SOURCES = "sources"


def read_answers(dataset: Dataset, date: dt.date) -> EarlierAnswers:
    addresses = _read(dataset, date, tables.SYMBOLS, tables.SYMBOLS.name)
    sources = (addresses.schema.metadata or {}).get(_SOURCES.encode()) if addresses is not None else None
    mapped_frames = _read(dataset, date, tables.MAPPED_FRAMES, tables.SYMBOLS.name)
    return EarlierAnswers(addresses, mapped_frames, sources == dataset.symbols_fingerprint.encode())


def store_answers(dataset: Dataset, date: dt.date, earlier: EarlierAnswers, frames: DayFrames) -> None:
    """Raise instead, if the earlier answers are lost and the stores no longer have them."""
    folder, named = dataset.store.day(tables.SYMBOLS.name, date), frames.named
    if earlier.addresses is None:
        _refuse_loss(dataset, date, tables.SYMBOLS, _modules(frames, frames.module_missing))
    if earlier.mapped_frames is None:
        _refuse_loss(dataset, date, tables.MAPPED_FRAMES, _maps(frames, answered=False))
    if named.answers:
        tables.MAPPED_FRAMES.write(folder, named.answers)
    else:
        tables.MAPPED_FRAMES.path(folder).unlink(missing_ok=True)
    if frames.new_addresses is not None:
        metadata = {_SOURCES: dataset.symbols_fingerprint}
        tables.SYMBOLS.write(folder, frames.new_addresses.replace_schema_metadata(metadata))


def used_symbol_files(frames: DayFrames) -> pa.Table:
    """List the files that answered. The list is kept with the day's results, where it outlives the answers."""
    names = _modules(frames, frames.is_address & ~frames.module_missing) | _maps(frames, answered=True)
    return pa.table({"name": pa.array(sorted(names), pa.large_string())})


def _modules(frames: DayFrames, chosen: Mask) -> set[str]:
    return {str(frames.modules[row]) for row in np.flatnonzero(np.bincount(frames.module_of_frame[chosen]))}


def _maps(frames: DayFrames, answered: bool) -> set[str]:
    return {wanted.path for wanted, has_answered in frames.named.maps.items() if has_answered == answered}


def _refuse_loss(dataset: Dataset, date: dt.date, table: tables.Table, missing: set[str]) -> None:
    used = _read(dataset, date, tables.SYMBOL_FILES, ProcessedRecord.asset) if missing else None
    if used is not None and (lost := sorted(missing.intersection(used["name"].to_pylist()))):
        more = f" and {len(lost) - 1:,} more" if lost[1:] else ""
        raise HangAssetsError(
            f"{table.path(dataset.store.day(tables.SYMBOLS.name, date))} is lost or damaged, and no symbol store still "
            f"has {lost[0]}{more}. Restore that file, or those symbols. To build {date} without them instead, delete "
            f"{dataset.store.day(ProcessedRecord.asset, date)}."
        )


def _read(dataset: Dataset, date: dt.date, table: tables.Table, asset: str) -> pa.Table | None:
    folder = dataset.store.day(asset, date)
    try:
        return table.read(folder)
    except FileNotFoundError:
        return None
    except (DamagedFileError, OSError):
        log.warning("%s is damaged, so it is made again.", table.path(folder))
        return None
