"""Resolve addresses to functions. Answers are stored with the day, so a redo asks only for what is unresolved."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.stacks.columns import NONE, Ints, Mask, decode, encode, numbers, run_starts
from hang_assets.stacks.interning import numbered_texts
from hang_assets.symbols.breakpad import Resolved
from hang_assets.symbols.module import Module
from hang_assets.workers import map_in_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Addresses:
    """They are distinct, and sorted by their row in `modules` and then by offset."""

    modules: Sequence[Module]
    module_of: Ints
    offsets: Ints


@dataclass(frozen=True)
class Answers:
    """The two columns are dictionaries, with a row for each address."""

    texts: pa.Array
    """Each is a function and its inlines, as `look_up` joins them; "" where the file has no symbol; or null where no
    store had the file."""
    places: pa.Array
    """Each has those functions' files and lines, or is null."""
    revisions: list[str | None]
    """For each module, this says what source it was built from."""

    @property
    def module_missing(self) -> Mask:
        missing: Mask = numbers(self.texts.is_null())
        return missing

    @property
    def in_gap(self) -> Mask:
        rows, texts = encode(self.texts)
        return np.asarray((rows == texts.index("").as_py()) & (rows != NONE))

    def to_table(self, addresses: Addresses) -> pa.Table:
        columns = {"offset": addresses.offsets, "functions": self.texts, "places": self.places}
        of_module = {field: [getattr(module, field) for module in addresses.modules] for field in Module._fields}
        for name, texts in (of_module | {"revision": self.revisions}).items():
            rows, values = encode(pa.array(texts, pa.string()))
            columns[name] = decode(rows[addresses.module_of], values)
        return pa.table(columns)


def resolve_addresses(job: Job, addresses: Addresses, stores_are_down: threading.Event) -> Answers:
    """The event is set once the stores have failed, so that no other thread waits for them in vain."""
    known, asked_before = _earlier(job, addresses)
    same_stores, rules, module_of = job.earlier.are_from_same_stores, job.rules, addresses.module_of
    # A file that had no symbol for an address will not grow one, but another store's file may have it.
    open_rows = np.flatnonzero(known.module_missing | (known.in_gap & (not same_stores)))
    questions = np.split(open_rows, np.flatnonzero(run_starts(module_of[open_rows])))[1:]
    questions.sort(key=len, reverse=True)

    def ask(rows: Ints) -> Resolved | None:
        module, repeated = addresses.modules[module_of[rows[0]]], same_stores and asked_before[rows].all()
        if repeated and stores_are_down.is_set():
            return None
        # Nobody follows a link into the source of the system's libs, and they are most of a day's modules.
        is_own = not rules.libs.own or rules.lib(module.debug_name) in rules.libs.own
        try:
            return job.stores.resolve(module, addresses.offsets[rows], with_places=is_own)
        except HangAssetsError as error:
            # These same stores have already said that they lack it, and that answer stands.
            if not repeated:
                raise
            stores_are_down.set()
            log.info("Modules that had no symbols still have none: %s", error)
            return None

    answers = map_in_threads(ask, questions, job.stores.useful_threads)
    found = [(rows, answer) for rows, answer in zip(questions, answers, strict=True) if answer]
    revisions = list(known.revisions)
    for rows, answer in found:
        revisions[module_of[rows[0]]] = answer.revision
    return Answers(
        _updated(known.texts, [(rows, answer.chain_of_offset, answer.chains) for rows, answer in found]),
        _updated(known.places, [(rows, answer.chain_of_offset, answer.places) for rows, answer in found]),
        revisions,
    )


def _updated(column: pa.Array, changes: Sequence[tuple[Ints, Ints, pa.Array]]) -> pa.Array:
    """Each change has some rows of the column, each one's row among some new texts, and those texts."""
    rows, known = encode(column)
    rows, texts, first = rows.copy(), [known.cast(pa.large_string())], len(known)
    for changed, own_rows, own_texts in changes:
        rows[changed] = first + own_rows
        texts.append(own_texts)
        first += len(own_texts)
    merged, distinct = encode(pa.chunked_array(texts))
    return decode(np.append(merged, NONE)[rows], distinct)


def _earlier(job: Job, addresses: Addresses) -> tuple[Answers, Mask]:
    """Return the earlier answers for these addresses, and which of the addresses were asked for."""
    modules, offsets = addresses.modules, addresses.offsets
    revisions: list[str | None] = [None] * len(modules)
    found = np.full(len(offsets), NONE, np.int64)
    if not job.earlier.addresses or not (table := job.earlier.addresses(modules)):
        nothing = decode(found, pa.array([], pa.large_string()))
        return Answers(nothing, nothing, revisions), found != NONE
    spans, stored_offsets = module_spans(table), numbers(table["offset"])
    bounds = np.searchsorted(addresses.module_of, np.arange(len(modules) + 1))
    for row, module in enumerate(modules):
        if module in spans:
            (first, last), wanted = spans[module], slice(bounds[row], bounds[row + 1])
            at = np.minimum(first + np.searchsorted(stored_offsets[first:last], offsets[wanted]), last - 1)
            found[wanted] = np.where(stored_offsets[at] == offsets[wanted], at, NONE)
            revisions[row] = table["revision"][first].as_py()
    columns = (encode(table[name]) for name in ("functions", "places"))
    texts, places = (numbered_texts(np.append(rows, NONE)[found], own) for rows, own in columns)
    return Answers(texts, places, revisions), found != NONE


def module_spans(table: pa.Table) -> dict[Module, tuple[int, int]]:
    """Return each module's first row in a table of answers, and the row after its last."""
    (names, name_texts), (ids, id_texts) = (encode(table[field]) for field in Module._fields)
    starts = np.flatnonzero(run_starts(names) | run_starts(ids))
    modules = map(Module, name_texts.take(names[starts]).to_pylist(), id_texts.take(ids[starts]).to_pylist())
    return dict(zip(modules, pairwise([*starts.tolist(), len(table)]), strict=True))
