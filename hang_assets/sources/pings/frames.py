"""The frames of many pings as one table of labels and addresses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Raw

from hang_assets.sources.pings.limits import MAX_LABEL_LENGTH
from hang_assets.sources.pings.shapes import decode_field, number, text
from hang_assets.sources.pings.tokens import FrameObject, JsonFrame, tokenize
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.stacks.columns import Ints, Mask, decode, encode, numbers
from hang_assets.stacks.functions import UNSYMBOLICATED, clean_name
from hang_assets.stacks.ragged import Ragged

UNKNOWN_MODULE = "unknown"

# Every ping's module list gets two slots in front, so that all frames are found in the same way.
_LABEL, _UNKNOWN, _FIRST_MODULE = 0, 1, 2
_NO_OFFSET = 2**OFFSET_BITS - 1
_BAD_FRAME, _LONG_LABEL = (_UNKNOWN, -1), (_UNKNOWN, -2)
_is_offset = re.compile(r"\s*(?:0[xX])?[0-9a-fA-F]{1,32}\s*").fullmatch


@dataclass(frozen=True)
class ParsedStacks:
    stacks: Ragged
    frames: dict[str, Any]
    """Columns of the frames table."""
    unusable: Mask
    label_too_long: Mask


def parse_stacks(stacks: Sequence[Raw], ping_of_stack: Ints, module_lists: Sequence[bytes]) -> ParsedStacks:
    tokens = tokenize(stacks)
    labels = {UNSYMBOLICATED: 0}
    placed = np.array([_placed(frame, labels) for frame in tokens.frames], np.int64)
    slots, places = placed[:, 0].astype(np.int32), np.ascontiguousarray(placed[:, 1])
    rows = tokens.stacks
    unusable, label_too_long = (
        rows.last_where((places == fault[1]).take(rows.values)) >= 0 for fault in (_BAD_FRAME, _LONG_LABEL)
    )
    places[places < 0] = _NO_OFFSET

    list_of_ping, lists, modules = _modules(module_lists)
    list_of_stack = list_of_ping[ping_of_stack]
    shifted_modules = lists.values.astype(np.int64) << OFFSET_BITS
    keys = np.empty(len(rows.values), np.int64)
    for part, slab in rows.slabs():
        own_list = list_of_stack[part]
        slot = slots.take(slab.values)
        slot[slot >= slab.spread(lists.lengths[own_list].astype(np.int32))] = _UNKNOWN
        slot += slab.spread(lists.starts[own_list].astype(np.int32))
        positions = slice(rows.offsets[part.start], rows.offsets[part.stop])
        np.bitwise_or(shifted_modules.take(slot), places.take(slab.values), out=keys[positions])
    codes, distinct = encode(keys)
    frames = _frame_columns(numbers(distinct), modules, list(labels))
    return ParsedStacks(Ragged(rows.offsets, codes), frames, unusable | tokens.not_a_list, label_too_long)


def _placed(frame: JsonFrame, labels: dict[str, int]) -> tuple[int, int]:
    """A frame's slot in its ping's module list, and its offset there; or, for a label, its number."""
    if isinstance(frame, FrameObject):
        module, content = frame.module, frame.frame
    elif isinstance(frame, str):
        module, content = None, frame
    elif isinstance(frame, list) and len(frame) == 2:
        module, content = -1 if frame[0] is None else frame[0], frame[1]
    else:
        return _BAD_FRAME
    if module is None:
        label = "" if content is None else text(content)
        if label is None or len(label) > MAX_LABEL_LENGTH:
            return _BAD_FRAME if label is None else _LONG_LABEL
        return _LABEL, labels.setdefault(clean_name(label), len(labels))
    index = module if type(module) is int else number(module)
    slot = _FIRST_MODULE + int(index) if index is not None and 0 <= index < 2**24 and index % 1 == 0 else _UNKNOWN
    return slot, min(int(content, 16), _NO_OFFSET) if type(content) is str and _is_offset(content) else _NO_OFFSET


def _modules(module_lists: Sequence[bytes]) -> tuple[Ints, Ragged, list[tuple[str, str]]]:
    """Each ping's row among the distinct lists; those lists, by slot; and the (debug name, debug id) that they name."""
    list_of_ping, texts = encode(pa.array(module_lists, pa.large_binary()))
    modules = {("", ""): _LABEL, (UNKNOWN_MODULE, ""): _UNKNOWN}
    as_sent: dict[tuple[str, str], int] = {}

    def row(entry: object) -> int:
        match entry:
            case [str(name), *rest] if 0 < len(name) <= MAX_LABEL_LENGTH:
                sent = (name, rest[0] if rest and isinstance(rest[0], str) else "")
                if sent not in as_sent:
                    as_sent[sent] = modules.setdefault((clean_name(name), sent[1].strip().upper()), len(modules))
                return as_sent[sent]
        return _UNKNOWN

    decoded = (decode_field(entries) for entries in texts.to_pylist())
    lists = Ragged.from_lists(
        [[_LABEL, _UNKNOWN, *map(row, entries if isinstance(entries, list) else ())] for entries in decoded]
    )
    return list_of_ping, lists, list(modules)


def _frame_columns(keys: Ints, modules: list[tuple[str, str]], labels: list[str]) -> dict[str, Any]:
    module, place = keys >> OFFSET_BITS, keys & _NO_OFFSET
    has_id = np.array([bool(debug_id) for _, debug_id in modules])
    is_address = has_id[module] & (place != _NO_OFFSET)
    names = pa.array(np.where(module == _LABEL, place, 0), mask=is_address)
    (name_rows, debug_names), (id_rows, debug_ids) = (encode(pa.array(column)) for column in zip(*modules, strict=True))
    return {
        "name": pa.array(labels, pa.large_string()).take(names),
        "module": decode(name_rows[module], debug_names),
        "debug_id": decode(id_rows[module], debug_ids),
        "offset": pa.array(place, mask=~is_address),
    }
