"""Resolve addresses to functions. Answers are stored with the day, so a redo asks only for what is unresolved."""

import logging
import threading
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.stacks.columns import NONE, Ints, Mask, decode, encode, encode_rows, numbers, run_starts
from hang_assets.symbols.breakpad import Resolved
from hang_assets.symbols.module import Module
from hang_assets.workers import map_in_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answers:
    text_of_address: Ints
    """This is NONE where no store had the module."""
    texts: pa.Array
    """Each is a function and its inlines, joined as `look_up` joins them, or "" where the file has no symbol."""
    places: pa.Array
    """For each text, this has its functions' files and lines, or is null."""
    revisions: list[str | None]
    """For each module, this says what source it was built from."""
    new_for: tuple[list[Module], Ints, Ints] | None = None
    """If they differ from the earlier answers, and so need storing, this has their addresses."""

    @property
    def in_gap(self) -> Mask:
        rows, texts = encode(self.texts)
        gaps: Mask = np.append(numbers(pc.equal(texts, ""))[rows], False)[self.text_of_address]
        return gaps

    def to_table(self) -> pa.Table:
        assert self.new_for
        modules, module_of, offsets = self.new_for
        columns = {"offset": offsets}
        of_module = {field: [getattr(module, field) for module in modules] for field in Module._fields}
        for name, texts in (of_module | {"revision": self.revisions}).items():
            rows, values = encode(pa.array(texts, pa.string()))
            columns[name] = decode(rows[module_of], values)
        for name, texts in (("functions", self.texts), ("places", self.places)):
            rows, values = encode(texts)
            columns[name] = decode(np.append(rows, NONE)[self.text_of_address], values)
        return pa.table(columns)


def resolve_addresses(job: Job, modules: list[Module], module_of: Ints, offsets: Ints) -> Answers:
    """Addresses are distinct, and sorted by their row in `modules` and then by offset."""
    known, asked_before = _earlier(job.earlier.addresses, modules, module_of, offsets)
    same_stores, rules = job.earlier.are_from_same_stores, job.rules
    # A file that had no symbol for an address will not grow one, but another store's file may have it.
    open_rows = np.flatnonzero((known.text_of_address == NONE) | (known.in_gap & (not same_stores)))
    questions = np.split(open_rows, np.flatnonzero(run_starts(module_of[open_rows])))[1:]
    questions.sort(key=len, reverse=True)
    stores_are_down = threading.Event()

    def ask(rows: Ints) -> Resolved | None:
        module, repeated = modules[module_of[rows[0]]], same_stores and asked_before[rows].all()
        if repeated and stores_are_down.is_set():
            return None
        # Nobody follows a link into the source of the system's libs, and they are most of a day's modules.
        is_own = not rules.libs.own or rules.lib(module.debug_name) in rules.libs.own
        try:
            return job.stores.resolve(module, offsets[rows], with_places=is_own)
        except HangAssetsError as error:
            # These same stores have already said that they lack it, and that answer stands.
            if not repeated:
                raise
            stores_are_down.set()
            log.info("Modules that had no symbols still have none: %s", error)
            return None

    text_of_address, texts, places = (
        known.text_of_address.copy(),
        [known.texts.cast(pa.large_string())],
        [known.places.cast(pa.large_string())],
    )
    text_count, revisions = len(known.texts), list(known.revisions)
    answers = map_in_threads(ask, questions, job.stores.useful_threads)
    for done, (rows, answer) in enumerate(zip(questions, answers, strict=True), start=1):
        job.progress("Symbolicating", done, len(questions))
        if answer is not None:
            text_of_address[rows] = answer.chain_of_offset + text_count
            texts.append(answer.chains)
            places.append(answer.places)
            text_count += len(answer.chains)
            revisions[module_of[rows[0]]] = answer.revision

    are_new = (
        len(texts) > 1 or not same_stores or not asked_before.all() or len(job.earlier.addresses or ()) > len(offsets)
    )
    merged, *distinct = _distinct_pairs(*(pa.chunked_array(column, pa.large_string()) for column in (texts, places)))
    new_for = (modules, module_of, offsets) if are_new else None
    return Answers(np.append(merged, NONE)[text_of_address], distinct[0], distinct[1], revisions, new_for)


def _distinct_pairs(texts: pa.ChunkedArray, places: pa.ChunkedArray) -> tuple[Ints, pa.Array, pa.Array]:
    """Return the row of each pair, or NONE where its text is null, and the distinct pairs."""
    (text_rows, distinct_texts), (place_rows, distinct_places) = encode(texts), encode(places)
    rows, given = np.full(len(text_rows), NONE, np.int32), np.flatnonzero(text_rows != NONE)
    rows[given], examples = encode_rows(text_rows[given], place_rows[given] + 1)
    return (
        rows,
        decode(text_rows[given[examples]], distinct_texts),
        decode(place_rows[given[examples]], distinct_places),
    )


def _earlier(table: pa.Table | None, modules: list[Module], module_of: Ints, offsets: Ints) -> tuple[Answers, Mask]:
    """Return the earlier answers for these addresses, and which of the addresses were asked for."""
    revisions: list[str | None] = [None] * len(modules)
    if not table:
        no_texts = pa.array([], pa.large_string())
        nothing = Answers(np.full(len(offsets), NONE, np.int32), no_texts, no_texts, revisions)
        return nothing, np.zeros(len(offsets), np.bool_)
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
            revisions[row] = table["revision"][first].as_py()
    rows, texts, places = _distinct_pairs(table["functions"], table["places"])
    return Answers(np.append(rows, NONE)[found], texts, places, revisions), found != NONE
