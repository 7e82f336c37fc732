"""Work out what each raw frame stands for, once, however many hangs and parts hold it."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.pipeline.daily.processing.symbolication.addresses import Addresses, resolve_addresses
from hang_assets.pipeline.daily.processing.symbolication.chains import Chains, chains_of, merge_chains
from hang_assets.pipeline.daily.processing.symbolication.keys import FrameKeys, find_keys
from hang_assets.pipeline.daily.processing.symbolication.named_frames import (
    NamedFrames,
    resolve_named_frames,
)
from hang_assets.sources.merging import without_unused_text
from hang_assets.spill import SpilledRows
from hang_assets.stacks.columns import NONE, Ints, Mask, decode, encode, index_ranges, run_starts
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.interning import KeyIndex
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import Calls
from hang_assets.symbols.module import Module
from hang_assets.workers import alongside, count_shares, map_in_threads, map_overlapping

SECTION_ADDRESSES = 150_000
"""Modules with about so many addresses in all are resolved together. A larger module is a section alone."""
_LARGE = 2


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


class _Slice(NamedTuple):
    frames: Ints
    chains: Chains
    answers: pa.Table


def symbolicate_frames(job: Job, keep_answers: Callable[[pa.Table], None] = lambda answers: None) -> DayFrames:
    """The stores' answers are handed on a slice at a time, since their texts are far larger than their chains."""
    keys = find_keys(job)
    resolver, named = _Resolver(job, keys), resolve_named_frames(job, keys.texts)
    is_address = np.array([bool(module.debug_id) for module in keys.modules], np.bool_)[keys.module_of_frame]
    named_frames = np.flatnonzero(~is_address)
    text_rows = keys.offsets(named_frames)
    needs_map, is_mapped = np.zeros((2, len(is_address)), np.bool_)
    needs_map[named_frames], is_mapped[named_frames] = named.needs_map[text_rows], named.is_mapped[text_rows]

    frames: list[Ints] = [named_frames]
    chains = [resolver.chains(named_frames, named.texts.take(text_rows), named.places.take(text_rows))]
    sections = map_overlapping(resolver.resolve, _sections(keys.modules, np.diff(keys.module_bounds)), job.workers)
    for resolved in chain.from_iterable(sections):
        keep_answers(resolved.answers)
        frames.append(resolved.frames)
        chains.append(resolved.chains)
        job.progress("Symbolicating", sum(map(len, frames)), len(is_address))

    with alongside(lambda: KeyIndex(keys.keys), job.workers) as index:
        merged, day_chains, calls = merge_chains(chains)
    chain_of_frame = np.empty(len(is_address), np.int32)
    for own_frames, own_chains in zip(frames, merged, strict=True):
        chain_of_frame[own_frames] = own_chains
    return DayFrames(
        index.result(),
        keys.of_part,
        chain_of_frame,
        day_chains,
        calls,
        keys.module_of_frame,
        keys.modules,
        resolver.revisions,
        is_address,
        resolver.unresolved,
        resolver.module_missing,
        needs_map,
        is_mapped,
        named,
    )


class _Resolver:
    """It resolves sections side by side, and each notes what it finds in its own rows of the day's columns."""

    def __init__(self, job: Job, keys: FrameKeys) -> None:
        self._job, self._keys, self._stores_are_down = job, keys, threading.Event()
        self._large_section = threading.Lock()
        libs = [job.rules.lib(module.debug_name) for module in keys.modules]
        self._libs = pa.array(libs, pa.string()).dictionary_encode()
        self.module_missing, self.unresolved = np.zeros((2, len(keys.keys)), np.bool_)
        self.revisions: list[str | None] = [None] * len(keys.modules)

    def resolve(self, section: Ints) -> list[_Slice]:
        sizes = np.diff(self._keys.module_bounds)[section]
        # A large module's answers are whole in memory for a while, and it keeps every core busy by itself.
        with self._large_section if sizes.sum() > _LARGE * SECTION_ADDRESSES else nullcontext():
            return self._resolve(section, sizes)

    def _resolve(self, section: Ints, sizes: Ints) -> list[_Slice]:
        keys, workers = self._keys, self._job.workers
        frames = index_ranges(keys.module_bounds[section], sizes).astype(np.int32)
        modules = [keys.modules[row] for row in section]
        addresses = Addresses(modules, np.repeat(np.arange(len(section)), sizes), keys.offsets(frames))
        answers = resolve_addresses(self._job, addresses, self._stores_are_down)
        self.module_missing[frames] = answers.module_missing
        self.unresolved[frames] = answers.module_missing | answers.in_gap
        for row, revision in zip(section, answers.revisions, strict=True):
            self.revisions[row] = revision
        # A large module's file is read once, but its answers are worked on in slices.
        table, count = answers.to_table(addresses), count_shares(len(frames), SECTION_ADDRESSES, workers)
        slices = list(starmap(slice, pairwise(len(frames) * number // count for number in range(count + 1))))
        return list(map_in_threads(lambda own: self._slice(frames[own], table[own]), slices, workers))

    def chains(self, frames: Ints, texts: pa.Array, places: pa.Array) -> Chains:
        return chains_of(texts, places, self._libs.take(self._keys.module_of_frame[frames]), self._job.rules)

    def _slice(self, frames: Ints, answers: pa.Table) -> _Slice:
        answers = without_unused_text(answers)
        return _Slice(frames, self.chains(frames, *_shown(answers, self.unresolved[frames])), answers)


def _sections(modules: list[Module], sizes: Ints) -> list[Ints]:
    """Group the modules that have addresses. They go by name, so that a redo finds a section's answers together."""
    with_addresses = (row for row, module in enumerate(modules) if module.debug_id)
    rows = np.array(sorted(with_addresses, key=modules.__getitem__), np.intp)
    section_of = (np.cumsum(sizes[rows]) - sizes[rows] // 2) // SECTION_ADDRESSES
    return np.split(rows, np.flatnonzero(run_starts(section_of)))[1:]


def _shown(answers: pa.Table, unresolved: Mask) -> tuple[pa.Array, pa.Array]:
    """Return the answers' texts and places, with one name for all that have no symbol."""
    (text_rows, texts), (place_rows, places) = encode(answers["functions"]), encode(answers["places"])
    texts = pa.concat_arrays([texts, pa.array([UNSYMBOLICATED], texts.type)])
    text_rows, place_rows = np.where(unresolved, len(texts) - 1, text_rows), np.where(unresolved, NONE, place_rows)
    return decode(text_rows, texts), decode(place_rows, places)
