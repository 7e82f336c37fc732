"""Find a day's distinct frames. A frame's *key* is its module's row, and then its offset or the row of its text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.symbolication.named_frames import frame_texts
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.spill import SpilledRows
from hang_assets.stacks.columns import NONE, Ints, encode, encode_rows, numbers
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.interning import Numbering, distinct_numbers, number_texts
from hang_assets.symbols.module import Module
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class FrameKeys:
    keys: Ints
    """They are distinct and sorted. A frame of the day is a row of them."""
    of_part: list[SpilledRows]
    """Each part has a `key` for each of its own frames."""
    modules: list[Module]
    texts: list[str]

    @cached_property
    def module_of_frame(self) -> Ints:
        return (self.keys >> OFFSET_BITS).astype(np.int32)

    @cached_property
    def module_bounds(self) -> Ints:
        """A module's frames lie between its bound and the next."""
        return self.module_of_frame.searchsorted(np.arange(len(self.modules) + 1))

    def offsets(self, frames: Ints) -> Ints:
        """Return the frames' offsets or, for named ones, their rows of `texts`."""
        offsets: Ints = self.keys[frames] & (2**OFFSET_BITS - 1)
        return offsets


def find_keys(job: Job) -> FrameKeys:
    modules, texts, keys_of_part = Numbering[Module](), Numbering([UNSYMBOLICATED]), []

    def read(part: PartReader) -> Ints:
        frames = part.frames()
        return _frame_keys(frames, frame_texts(frames, part.release), modules, texts)

    def set_aside(keys: Ints) -> Ints:
        keys_of_part.append(job.spill.keep({"key": keys}))
        return keys

    distinct = distinct_numbers(map(set_aside, map_in_threads(read, job.parts, job.workers)), np.int64)
    return FrameKeys(distinct, keys_of_part, modules.keys(), texts.keys())


def _frame_keys(frames: pa.Table, named: pa.Array, modules: Numbering[Module], texts: Numbering[str]) -> Ints:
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
