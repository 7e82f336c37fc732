"""What each raw frame of a day stands for, worked out once however many hangs and parts hold it."""

import datetime as dt
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.pipeline.daily.processing.addresses import resolve_addresses
from hang_assets.pipeline.daily.raw_pings import Part
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.stacks.columns import NONE, Ints, Mask, encode, encode_rows, encode_sorted, index_ranges, numbers
from hang_assets.stacks.functions import FRAME_SEPARATOR, UNSYMBOLICATED, Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import Calls
from hang_assets.symbols.module import Module
from hang_assets.warehouse import tables
from hang_assets.warehouse.records import MissingModule, SymbolSummary
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

LISTED_MISSING_MODULES = 200


@dataclass(frozen=True)
class DayFrames:
    """A raw frame expands to a *chain*: its function, then each function inlined at that address."""

    frames_of_part: dict[str, Ints]
    """For each part, the day's frame for each of its own."""
    chain_of_frame: Ints
    chains: Ragged
    """Rows of `calls`."""
    calls: Calls
    module_of_frame: Ints
    modules: list[Module]
    is_address: Mask
    unresolved: Mask
    module_missing: Mask

    def summary(self, dataset: Dataset, used: Mask) -> SymbolSummary:
        """Of the frames that are in a hang that counts."""
        rules = dataset.rules
        addresses = np.bincount(self.module_of_frame[used & self.module_missing])
        missing = [
            MissingModule(
                *self.modules[row], rules.lib(self.modules[row].debug_name) in rules.libs.own, int(addresses[row])
            )
            for row in np.flatnonzero(addresses)
        ]
        missing.sort(key=lambda module: (not module.own, -module.addresses, module.debug_name, module.debug_id))
        return SymbolSummary(
            dataset.symbols_fingerprint,
            addresses=int((used & self.is_address).sum()),
            unresolved=int((used & self.unresolved).sum()),
            missing_count=len(missing),
            missing=missing[:LISTED_MISSING_MODULES],
        )

    def debug_names(self, dataset: Dataset, used: Mask) -> dict[str, str]:
        """For each lib, the last in order of the modules that go by its name."""
        rows = np.flatnonzero(np.bincount(self.module_of_frame[used]))
        return {dataset.rules.lib(name): name for name in sorted({self.modules[row].debug_name for row in rows})}


def symbolicate_frames(dataset: Dataset, date: dt.date, parts: list[Part]) -> DayFrames:
    modules: dict[Module, int] = {}
    names = {UNSYMBOLICATED: 0}
    read = partial(tables.INGESTED_FRAMES.read_part, dataset.store, date)
    part_frames = map_in_threads(read, [part.name for part in parts], dataset.workspace.workers)
    keys = [_frame_keys(table, modules, names) for table in part_frames]
    codes, distinct = encode_sorted(pa.chunked_array(keys, pa.int64()))
    frames_of_part = np.split(codes, np.cumsum([len(part_keys) for part_keys in keys]))
    module_of, places = np.divmod(numbers(distinct), 2**OFFSET_BITS)
    is_address = np.array([bool(module.debug_id) for module in modules], np.bool_)[module_of]

    answers = resolve_addresses(dataset, date, list(modules), module_of[is_address], places[is_address])
    module_missing, unresolved = np.zeros((2, len(places)), np.bool_)
    module_missing[is_address] = answers.text_of_address == NONE
    unresolved[is_address] = (answers.text_of_address == NONE) | answers.in_gap
    text_of_frame = places.copy()
    text_of_frame[is_address] = answers.text_of_address + len(names)
    text_of_frame[unresolved] = names[UNSYMBOLICATED]

    lib_of_module, libs = encode(pa.array([dataset.rules.lib(module.debug_name) for module in modules], pa.string()))
    texts = pa.concat_arrays([pa.array(names, pa.large_string()), answers.texts])
    chain_of_frame, chains, calls = _chains(text_of_frame, texts, lib_of_module[module_of], libs)
    return DayFrames(
        dict(zip((part.name for part in parts), frames_of_part, strict=False)),
        chain_of_frame,
        chains,
        calls,
        module_of,
        list(modules),
        is_address,
        unresolved,
        module_missing,
    )


def _frame_keys(frames: pa.Table, modules: dict[Module, int], names: dict[str, int]) -> Ints:
    """A module's row, and in the low bits an offset; or, for a module without a debug id, a name's row."""
    name_rows, part_names = encode(frames["name"])
    debug_name_rows, debug_names = encode(frames["module"])
    id_rows, ids = encode(frames["debug_id"])
    id_rows = np.where(name_rows == NONE, id_rows + 1, 0)
    module_rows, examples = encode_rows(debug_name_rows, id_rows)
    debug_ids = ["", *ids.to_pylist()]
    spelled = zip(debug_names.take(debug_name_rows[examples]).to_pylist(), id_rows[examples].tolist(), strict=True)
    day_modules = np.array(
        [modules.setdefault(Module(name, debug_ids[row]), len(modules)) for name, row in spelled], np.int64
    )
    day_names = np.array([*(names.setdefault(name, len(names)) for name in part_names.to_pylist()), 0], np.int64)
    places = np.where(name_rows == NONE, numbers(frames["offset"]), day_names[name_rows])
    keys: Ints = day_modules[module_rows] << OFFSET_BITS | places
    return keys


def _chains(text_of_frame: Ints, texts: pa.Array, lib_of_frame: Ints, libs: pa.Array) -> tuple[Ints, Ragged, Calls]:
    split = pc.split_pattern(texts, FRAME_SEPARATOR)
    name_rows, names = encode(split.flatten())
    chain_of_frame, examples = encode_rows(text_of_frame, lib_of_frame)
    chains = Ragged.of(numbers(split.value_lengths()), name_rows).take(text_of_frame[examples])
    function_of, functions = Functions.intern(
        pa.DictionaryArray.from_arrays(chains.values, names),
        pa.DictionaryArray.from_arrays(chains.spread(lib_of_frame[examples]), libs),
    )
    depths = index_ranges(np.zeros(len(chains), np.int64), chains.lengths)
    call_of, examples = encode_rows(function_of, depths)
    return chain_of_frame, Ragged(chains.offsets, call_of), Calls(functions, function_of[examples], depths[examples])
