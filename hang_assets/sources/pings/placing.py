"""A JSON frame is a label, or an offset into one of its ping's modules."""

import re
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from hang_assets.sources.pings.fields import number, text
from hang_assets.sources.pings.limits import MAX_LABEL_LENGTH
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.stacks.columns import Ints, decimal_numbers, hex_numbers, numbers
from hang_assets.stacks.functions import UNSYMBOLICATED, clean_name

# A frame is *placed* as one integer: in the high bits a slot in its ping's module list, which has two extra in front,
# and in the low bits an offset or the number of a label.
LABEL, UNKNOWN, FIRST_MODULE = 0, 1, 2
NO_OFFSET = 2**OFFSET_BITS - 1
NOT_JSON, NOT_A_FRAME, LABEL_TOO_LONG = -1, -2, -3

_MAX_MODULES = 2**22
_is_offset = re.compile(r"\s*(?:0[xX])?[0-9a-fA-F]{1,32}\s*").fullmatch
_PLAIN_ADDRESS = r'^\{\s*"frame":\s*"(?P<offset>[0-9a-f]{1,9})",\s*"module":\s*(?P<module>\d{1,6})\s*\}$'


class _FrameObject(Struct, gc=False):
    frame: Any = None
    module: Any = None


_decode = msgspec.json.Decoder(_FrameObject | list[Any] | str | float | bool | None, float_hook=float).decode


class FramePlacer:
    def __init__(self) -> None:
        self.labels = {UNSYMBOLICATED: 0}

    def place(self, texts: pa.Array) -> Ints:
        """Nearly all distinct frames are addresses as Firefox spells them, and those are read a column at a time."""
        fields = pc.extract_regex(texts, _PLAIN_ADDRESS)
        plain = numbers(fields.is_valid())
        fields = fields.filter(plain)
        placed = np.empty(len(texts), np.int64)
        slots = decimal_numbers(fields.field("module")) + FIRST_MODULE
        placed[plain] = slots << OFFSET_BITS | hex_numbers(fields.field("offset"))
        placed[~plain] = [self._place_one(content) for content in texts.filter(~plain).to_pylist()]
        return placed

    def _place_one(self, content: bytes) -> int:
        try:
            frame = _decode(content)
        except (msgspec.DecodeError, RecursionError):
            return NOT_JSON
        if isinstance(frame, _FrameObject):
            module, value = frame.module, frame.frame
        elif isinstance(frame, str):
            module, value = None, frame
        elif isinstance(frame, list) and len(frame) == 2:
            module, value = -1 if frame[0] is None else frame[0], frame[1]
        else:
            return NOT_A_FRAME
        if module is None:
            return self._label("" if value is None else text(value))
        index = number(module)
        slot = FIRST_MODULE + int(index) if index is not None and index < _MAX_MODULES and index % 1 == 0 else UNKNOWN
        offset = min(int(value, 16), NO_OFFSET) if isinstance(value, str) and _is_offset(value) else NO_OFFSET
        return slot << OFFSET_BITS | offset

    def _label(self, label: str | None) -> int:
        if label is None:
            return NOT_A_FRAME
        if len(label) > MAX_LABEL_LENGTH:
            return LABEL_TOO_LONG
        return LABEL << OFFSET_BITS | self.labels.setdefault(clean_name(label), len(self.labels))
