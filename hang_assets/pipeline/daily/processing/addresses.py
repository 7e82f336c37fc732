"""A day's addresses as function names. Answers are stored with the day, so a redo asks only for what is unresolved."""

import datetime as dt
import logging
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.stacks.columns import NONE, Ints, Mask, decode, encode, numbers, run_starts, whole
from hang_assets.symbols.module import Module
from hang_assets.warehouse import tables
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answers:
    text_of_address: Ints
    """NONE where no store had the module."""
    texts: pa.Array
    """A function and its inlines, joined as `look_up` joins them; "" where the file has no symbol."""

    @property
    def in_gap(self) -> Mask:
        gaps: Mask = np.append(numbers(pc.equal(self.texts, "")), False)[self.text_of_address]
        return gaps


def resolve_addresses(
    dataset: Dataset, date: dt.date, modules: list[Module], module_of: Ints, offsets: Ints
) -> Answers:
    """Addresses are distinct, and sorted by their row in `modules` and then by offset."""
    folder = dataset.store.day(tables.SYMBOLS.name, date)
    known, asked_before, same_sources = _stored(folder, dataset, modules, module_of, offsets)
    # A file that had no symbol for an address will not grow one, but another store's file may have it.
    open_rows = np.flatnonzero((known.text_of_address == NONE) | (known.in_gap & (not same_sources)))
    questions = np.split(open_rows, np.flatnonzero(run_starts(module_of[open_rows])))[1:]
    questions.sort(key=len, reverse=True)
    stores_are_down = threading.Event()

    text_of_address, texts = known.text_of_address.copy(), [known.texts]
    text_count = len(known.texts)
    with dataset.symbol_stores() as stores:

        def ask(rows: Ints) -> pa.Array | None:
            repeated = same_sources and asked_before[rows].all()
            if repeated and stores_are_down.is_set():
                return None
            try:
                return stores.resolve(modules[module_of[rows[0]]], offsets[rows])
            except HangAssetsError as error:
                # These same stores have already said that they lack it, and that answer stands.
                if not repeated:
                    raise
                stores_are_down.set()
                log.info("Modules that had no symbols still have none: %s", error)
                return None

        answers = map_in_threads(ask, questions, stores.useful_threads)
        for done, (rows, answer) in enumerate(zip(questions, answers, strict=True), start=1):
            dataset.workspace.progress("Symbolicating", done, len(questions))
            if answer is not None:
                text_of_address[rows] = numbers(answer.indices) + text_count
                texts.append(answer.dictionary)
                text_count += len(answer.dictionary)

    merged, distinct = encode(pa.chunked_array(texts, pa.large_string()))
    result = Answers(np.append(merged, NONE)[text_of_address], distinct)
    if len(texts) > 1 or not same_sources or not asked_before.all():
        tables.SYMBOLS.write(folder, _table(modules, module_of, offsets, result, dataset.symbols_fingerprint))
    return result


def _table(modules: list[Module], module_of: Ints, offsets: Ints, answers: Answers, sources: str) -> pa.Table:
    columns = {}
    for field in Module._fields:
        rows, values = encode(pa.array([getattr(module, field) for module in modules], pa.string()))
        columns[field] = decode(rows[module_of], values)
    columns |= {"offset": offsets, "functions": decode(answers.text_of_address, answers.texts)}
    return pa.table(columns, metadata={"sources": sources})


def _stored(
    folder: Path, dataset: Dataset, modules: list[Module], module_of: Ints, offsets: Ints
) -> tuple[Answers, Mask, bool]:
    """Earlier answers; which addresses were asked for; and whether of the same stores."""
    if not tables.SYMBOLS.path(folder).exists():
        nothing = Answers(np.full(len(offsets), NONE, np.int32), pa.array([], pa.large_string()))
        return nothing, np.zeros(len(offsets), np.bool_), False
    table = tables.SYMBOLS.read(folder)
    (names, name_texts), (ids, id_texts) = (encode(table[field]) for field in Module._fields)
    starts = np.flatnonzero(run_starts(names) | run_starts(ids))
    stored_modules = zip(
        name_texts.take(names[starts]).to_pylist(), id_texts.take(ids[starts]).to_pylist(), strict=True
    )
    spans = dict(zip(stored_modules, zip(starts, [*starts[1:], len(table)], strict=False), strict=True))
    stored_offsets = numbers(table["offset"])
    found = np.full(len(offsets), NONE, np.int64)
    bounds = np.searchsorted(module_of, np.arange(len(modules) + 1))
    for row, module in enumerate(modules):
        if module in spans:
            (first, last), wanted = spans[module], slice(bounds[row], bounds[row + 1])
            at = np.minimum(first + np.searchsorted(stored_offsets[first:last], offsets[wanted]), last - 1)
            found[wanted] = np.where(stored_offsets[at] == offsets[wanted], at, NONE)
    rows, texts = encode(whole(table["functions"]))
    same_sources = table.schema.metadata[b"sources"].decode() == dataset.symbols_fingerprint
    return Answers(np.append(rows, NONE)[found], texts.cast(pa.large_string())), found != NONE, same_sources
