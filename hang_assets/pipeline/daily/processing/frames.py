"""Work out what each raw frame stands for, once, however many hangs and parts hold it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.pipeline.daily.processing.addresses import Answers, resolve_addresses
from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.named_frames import NamedFrames, frame_texts, resolve_named_frames
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.spill import SpilledRows
from hang_assets.stacks.columns import NONE, Ints, Mask, encode, encode_rows, index_ranges, numbers
from hang_assets.stacks.functions import FRAME_SEPARATOR, UNSYMBOLICATED, Functions, split_places
from hang_assets.stacks.identity import identify
from hang_assets.stacks.interning import KeyIndex, Numbering, distinct_numbers, number_texts
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import Calls
from hang_assets.symbols.module import Module
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class DayFrames:
    """A raw frame expands to a *chain*: its function, then each function inlined at that address."""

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


def symbolicate_frames(job: Job) -> tuple[DayFrames, Answers]:
    keys, keys_of_part, modules, texts = _distinct_frames(job)
    module_of, offsets = (keys >> OFFSET_BITS).astype(np.int32), keys & (2**OFFSET_BITS - 1)
    is_address = np.array([bool(module.debug_id) for module in modules], np.bool_)[module_of]

    answers = resolve_addresses(job, modules, module_of[is_address], offsets[is_address])
    named = resolve_named_frames(job, texts)
    module_missing, unresolved = np.zeros((2, len(offsets)), np.bool_)
    module_missing[is_address] = answers.text_of_address == NONE
    unresolved[is_address] = (answers.text_of_address == NONE) | answers.in_gap
    text_of_frame = offsets.astype(np.int32)
    text_of_frame[is_address] = answers.text_of_address + len(texts)
    text_of_frame[unresolved] = texts.index(UNSYMBOLICATED)

    needs_map, is_mapped = (
        np.pad(marks, (0, len(answers.texts)))[text_of_frame] for marks in (named.needs_map, named.is_mapped)
    )

    lib_of_module, libs = encode(pa.array([job.rules.lib(module.debug_name) for module in modules], pa.string()))
    chain_of_frame, chains, calls = _chains(
        text_of_frame,
        _split(named.texts, answers.texts),
        _split(named.places, answers.places),
        lib_of_module[module_of],
        libs,
        job.rules,
    )
    frames = DayFrames(
        KeyIndex(keys),
        keys_of_part,
        chain_of_frame,
        chains,
        calls,
        module_of,
        modules,
        answers.revisions,
        is_address,
        unresolved,
        module_missing,
        needs_map,
        is_mapped,
        named,
    )
    return frames, answers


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


def _split(named: pa.Array, answered: pa.Array) -> tuple[Ragged, pa.Array]:
    """Split the joined texts of the named frames and of the answers into rows of their distinct parts."""
    answer_rows, answers = encode(answered)
    split = pc.split_pattern(pa.chunked_array([named, answers]), FRAME_SEPARATOR)
    part_rows, parts = encode(pc.list_flatten(split))
    # A null text finds the empty row that is added last.
    texts = Ragged.of(np.append(numbers(pc.list_value_length(split)), 0), part_rows)
    rows = np.where(answer_rows == NONE, len(texts) - 1, answer_rows + len(named))
    return texts.take(np.append(np.arange(len(named)), rows)), parts


def _chains(
    text_of_frame: Ints,
    name_parts: tuple[Ragged, pa.Array],
    place_parts: tuple[Ragged, pa.Array],
    lib_of_frame: Ints,
    libs: pa.Array,
    rules: Rules,
) -> tuple[Ints, Ragged, Calls]:
    (text_names, names), (text_places, known_places) = name_parts, place_parts
    lengths, name_rows = text_names.lengths, text_names.values
    place_rows = np.full(len(name_rows), len(known_places), np.int32)
    place_rows[text_names.spread(text_places.lengths > 0)] = text_places.values
    files, lines = split_places(pa.concat_arrays([known_places, pa.array([""], known_places.type)]))

    chain_of_frame, examples = encode_rows(text_of_frame, lib_of_frame)
    chains = Ragged.of(lengths, np.arange(len(name_rows))).take(text_of_frame[examples])
    name_of, lib_of, place_of = (
        name_rows[chains.values],
        chains.spread(lib_of_frame[examples]),
        place_rows[chains.values],
    )
    spelling_of, first = encode_rows(name_of, lib_of, place_of)
    spellings = Functions(
        names.take(name_of[first]),
        pa.DictionaryArray.from_arrays(lib_of[first], libs),
        files.take(place_of[first]),
        lines.take(place_of[first]),
    )
    function_of_spelling, functions = identify(spellings, rules)
    function_of = function_of_spelling[spelling_of]
    depths = index_ranges(np.zeros(len(chains), np.int64), chains.lengths)
    call_of, examples = encode_rows(function_of, depths)
    # Chains that differ only in their lines are one from here on, which leaves fewer distinct stacks.
    merged, chains = Ragged(chains.offsets, call_of).distinct()
    return merged[chain_of_frame], chains, Calls(functions, function_of[examples], depths[examples])
