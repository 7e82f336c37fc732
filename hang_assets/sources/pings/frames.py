"""Gather the frames of many pings into one table of labels and addresses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from hang_assets.sources.pings.fields import decode_field
from hang_assets.sources.pings.limits import MAX_TEXT_LENGTH
from hang_assets.sources.pings.placing import LABEL, LABEL_TOO_LONG, NO_OFFSET, NOT_A_FRAME, UNKNOWN
from hang_assets.sources.pings.tokens import joined, list_elements, tokenize
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.stacks.columns import Ints, Mask, decode, encode, numbers
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.ragged import Ragged

UNKNOWN_MODULE = "unknown"


@dataclass(frozen=True)
class ParsedStacks:
    stacks: Ragged
    frames: dict[str, Any]
    """These are columns of the frames table."""
    unusable: Mask
    label_too_long: Mask


def parse_stacks(stacks: pa.ChunkedArray, ping_of_stack: Ints, module_lists: Sequence[bytes]) -> ParsedStacks:
    tokens = tokenize(stacks)
    rows, placed = tokens.stacks, tokens.frames

    def holds(fault: int) -> Mask:
        is_fault = placed == fault
        return rows.row_sums(is_fault.take(rows.values)) > 0 if is_fault.any() else np.zeros(len(rows), np.bool_)

    usable = np.where(placed < 0, UNKNOWN << OFFSET_BITS | NO_OFFSET, placed)
    slots, places = (usable >> OFFSET_BITS).astype(np.int32), usable & NO_OFFSET
    list_of_ping, lists, modules = _modules(module_lists)
    list_of_stack = list_of_ping[ping_of_stack]
    shifted_modules = lists.values.astype(np.int64) << OFFSET_BITS
    keys = np.empty(len(rows.values), np.int64)
    for part, slab in rows.slabs():
        own_list = list_of_stack[part]
        frame = slab.values.astype(np.intp)
        slot = slots.take(frame)
        slot[slot >= slab.spread(lists.lengths[own_list].astype(np.int32))] = UNKNOWN
        slot += slab.spread(lists.starts[own_list].astype(np.int32))
        positions = slice(rows.offsets[part.start], rows.offsets[part.stop])
        np.bitwise_or(shifted_modules.take(slot), places.take(frame), out=keys[positions])
    codes, distinct = encode(keys)
    frames = _frame_columns(numbers(distinct), modules, tokens.labels)
    return ParsedStacks(
        Ragged(rows.offsets, codes), frames, holds(NOT_A_FRAME) | tokens.not_a_list, holds(LABEL_TOO_LONG)
    )


def _modules(module_lists: Sequence[bytes]) -> tuple[Ints, Ragged, list[tuple[str, str]]]:
    """Return each ping's row among the distinct lists, those lists by slot, and each module's debug name and id."""
    list_of_ping, texts = encode(pa.array(module_lists, pa.large_binary()))
    modules = {("", ""): LABEL, (UNKNOWN_MODULE, ""): UNKNOWN}

    def row(entry: bytes) -> int:
        match decode_field(entry):
            case [str(name), *rest] if 0 < len(name) <= MAX_TEXT_LENGTH:
                debug_id = rest[0].strip().upper() if rest and isinstance(rest[0], str) else ""
                return modules.setdefault((clean_name(name), debug_id), len(modules))
        return UNKNOWN

    entries = [list_elements(content) or [] for content in texts.to_pylist()]
    codes, distinct = encode(joined([entry for own in entries for entry in own]))
    rows = np.array([row(entry) for entry in distinct.to_pylist()], np.int32)
    sent = Ragged.of(np.array([len(own) for own in entries]), rows[codes])
    extra_slots = np.tile([LABEL, UNKNOWN], len(sent))
    lists = Ragged.of(sent.lengths + 2, np.insert(sent.values, np.repeat(sent.starts, 2), extra_slots))
    return list_of_ping, lists, list(modules)


def _frame_columns(keys: Ints, modules: list[tuple[str, str]], labels: list[str]) -> dict[str, Any]:
    module, place = keys >> OFFSET_BITS, keys & NO_OFFSET
    has_id = np.array([bool(debug_id) for _, debug_id in modules])
    is_address = has_id[module] & (place != NO_OFFSET)
    names = pa.array(np.where(module == LABEL, place, 0), mask=is_address)
    (name_rows, debug_names), (id_rows, debug_ids) = (encode(pa.array(column)) for column in zip(*modules, strict=True))
    return {
        "name": pa.array(labels, pa.large_string()).take(names),
        "module": decode(name_rows[module], debug_names),
        "debug_id": decode(id_rows[module], debug_ids),
        "offset": pa.array(place, mask=~is_address),
    }
