"""Work out what each raw frame stands for, once, however many hangs and parts hold it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.addresses import Addresses, resolve_addresses
from hang_assets.pipeline.daily.processing.chains import Chains, chains_of, merge_chains
from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.named_frames import NamedFrames, frame_texts, resolve_named_frames
from hang_assets.sources.merging import without_unused_text
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.spill import SpilledRows
from hang_assets.stacks.columns import NONE, Ints, Mask, decode, encode, encode_rows, index_ranges, numbers, run_starts
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.interning import KeyIndex, Numbering, distinct_numbers, number_texts
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import Calls
from hang_assets.symbols.module import Module
from hang_assets.workers import map_in_threads, map_overlapping

SECTION_ADDRESSES = 150_000
"""Modules with about so many addresses in all are resolved together. A larger module is a section alone."""

_LOW_BITS = 2**OFFSET_BITS - 1


@dataclass(frozen=True)
class DayFrames:
    """Each column has a row for each of the day's distinct frames."""

    index: KeyIndex
    keys_of_part: list[SpilledRows]
    chain_of_frame: Ints
    chains: Ragged
    """The values are rows of `calls`."""
    calls: Calls
    module_of_frame: Ints
    modules: list[Module]
    revisions: list[str | None]
    """For each module, this says what source it was built from."""
    is_address: Mask
    unresolved: Mask
    module_missing: Mask
    needs_map: Mask
    """A frame that looks minified counts towards the symbol coverage, and has a symbol if `is_mapped`."""
    is_mapped: Mask
    named: NamedFrames

    def of_part(self, part: int) -> Ints:
        """Return the day's frame for each of a part's own."""
        return self.index.rows(self.keys_of_part[part].read()["key"])


def symbolicate_frames(job: Job, keep_answers: Callable[[pa.Table], None] = lambda answers: None) -> DayFrames:
    """The stores' answers are handed on a section at a time, since their texts are far larger than their chains."""
    keys, keys_of_part, modules, texts = _distinct_frames(job)
    module_of = (keys >> OFFSET_BITS).astype(np.int32)
    bounds = module_of.searchsorted(np.arange(len(modules) + 1))
    libs = pa.array([job.rules.lib(module.debug_name) for module in modules], pa.string()).dictionary_encode()
    module_missing, unresolved, needs_map, is_mapped = np.zeros((4, len(keys)), np.bool_)
    is_address = np.array([bool(module.debug_id) for module in modules], np.bool_)[module_of]
    revisions: list[str | None] = [None] * len(modules)
    stores_are_down = threading.Event()

    def resolve(section: Ints) -> list[tuple[Ints, Chains, pa.Table]]:
        sizes = np.diff(bounds)[section]
        rows = index_ranges(bounds[section], sizes).astype(np.int32)
        own_modules = [modules[row] for row in section]
        addresses = Addresses(own_modules, np.repeat(np.arange(len(section)), sizes), keys[rows] & _LOW_BITS)
        answers = resolve_addresses(job, addresses, stores_are_down)
        module_missing[rows], unresolved[rows] = answers.module_missing, answers.module_missing | answers.in_gap
        for row, revision in zip(section, answers.revisions, strict=True):
            revisions[row] = revision
        # A large module's file is read once, but its answers are worked on in slices.
        table, count = answers.to_table(addresses), max(round(len(rows) / SECTION_ADDRESSES), 1)
        bounds_of_slices = pairwise(len(rows) * number // count for number in range(count + 1))
        return [with_chains(rows[start:end], without_unused_text(table[start:end])) for start, end in bounds_of_slices]

    def with_chains(rows: Ints, answers: pa.Table) -> tuple[Ints, Chains, pa.Table]:
        return rows, chains_of(*_shown(answers, unresolved[rows]), libs.take(module_of[rows]), job.rules), answers

    named, rows = resolve_named_frames(job, texts), np.flatnonzero(~is_address)
    text_rows = keys[rows] & _LOW_BITS
    needs_map[rows], is_mapped[rows] = named.needs_map[text_rows], named.is_mapped[text_rows]
    named_columns = named.texts.take(text_rows), named.places.take(text_rows), libs.take(module_of[rows])
    resolved: list[tuple[Ints, Chains]] = [(rows, chains_of(*named_columns, job.rules))]
    sections = map_overlapping(resolve, _sections(modules, np.diff(bounds)), job.workers)
    for own_rows, own_chains, answers in chain.from_iterable(sections):
        keep_answers(answers)
        resolved.append((own_rows, own_chains))
        job.progress("Symbolicating", sum(len(own) for own, _ in resolved), len(keys))

    merged, chains, calls = merge_chains([own for _, own in resolved])
    chain_of_frame = np.empty(len(keys), np.int32)
    for (own_rows, _), own in zip(resolved, merged, strict=True):
        chain_of_frame[own_rows] = own
    return DayFrames(
        KeyIndex(keys),
        keys_of_part,
        chain_of_frame,
        chains,
        calls,
        module_of,
        modules,
        revisions,
        is_address,
        unresolved,
        module_missing,
        needs_map,
        is_mapped,
        named,
    )


def _sections(modules: list[Module], sizes: Ints) -> list[Ints]:
    """Group the modules that have addresses. They go by name, so that a redo finds a section's answers together."""
    rows = np.array(
        sorted((row for row, module in enumerate(modules) if module.debug_id), key=modules.__getitem__), int
    )
    section_of = (np.cumsum(sizes[rows]) - sizes[rows] // 2) // SECTION_ADDRESSES
    return np.split(rows, np.flatnonzero(run_starts(section_of)))[1:]


def _shown(answers: pa.Table, unresolved: Mask) -> tuple[pa.Array, pa.Array]:
    """Return the answers' texts and places, with one name for all that have no symbol."""
    (text_rows, texts), (place_rows, places) = encode(answers["functions"]), encode(answers["places"])
    texts = pa.concat_arrays([texts, pa.array([UNSYMBOLICATED], texts.type)])
    return decode(np.where(unresolved, len(texts) - 1, text_rows), texts), decode(
        np.where(unresolved, NONE, place_rows), places
    )


def _distinct_frames(job: Job) -> tuple[Ints, list[SpilledRows], list[Module], list[str]]:
    """Return the day's distinct keys, each part's own keys, and the modules and texts that keys point to."""
    modules, texts, keys_of_part = Numbering[Module](), Numbering([UNSYMBOLICATED]), []

    def read(part: PartReader) -> Ints:
        frames = part.frames()
        return _frame_keys(frames, frame_texts(frames, part.release), modules, texts)

    def set_aside(keys: Ints) -> Ints:
        keys_of_part.append(job.spill.keep({"key": keys}))
        return keys

    distinct = distinct_numbers(map(set_aside, map_in_threads(read, job.parts, job.workers)), np.int64)
    return distinct, keys_of_part, modules.keys(), texts.keys()


def _frame_keys(frames: pa.Table, named: pa.Array, modules: Numbering[Module], texts: Numbering[str]) -> Ints:
    """Give each frame its module's row, and in the low bits its offset or, if it is named, its text's row."""
    text_rows = number_texts(named, texts)
    debug_name_rows, debug_names = encode(frames["module"])
    id_rows, ids = encode(frames["debug_id"])
    id_rows = np.where(text_rows == NONE, id_rows + 1, 0)
    module_rows, examples = encode_rows(debug_name_rows, id_rows)
    debug_ids = ["", *ids.to_pylist()]
    spelled = zip(debug_names.take(debug_name_rows[examples]).to_pylist(), id_rows[examples].tolist(), strict=True)
    day_modules = modules.numbers(Module(name, debug_ids[row]) for name, row in spelled).astype(np.int64)
    low_bits = np.where(text_rows == NONE, numbers(frames["offset"]), text_rows)
    keys: Ints = day_modules[module_rows] << OFFSET_BITS | low_bits
    return keys
