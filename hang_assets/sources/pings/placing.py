"""A JSON frame is a label, or an offset into one of its ping's modules."""

import re
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.sources.pings.fields import number, text
from hang_assets.sources.pings.limits import MAX_TEXT_LENGTH
from hang_assets.sources.tables import OFFSET_BITS
from hang_assets.stacks.columns import Ints
from hang_assets.stacks.cursors import Cursors
from hang_assets.stacks.functions import UNSYMBOLICATED, clean_name

# A frame is *placed* as one integer: in the high bits a slot in its ping's module list, which has two extra in front,
# and in the low bits an offset or the number of a label.
LABEL, UNKNOWN, FIRST_MODULE = 0, 1, 2
NO_OFFSET = 2**OFFSET_BITS - 1
NOT_JSON, NOT_A_FRAME, LABEL_TOO_LONG = -1, -2, -3

_MAX_MODULES = 2**22
_is_offset = re.compile(r"\s*(?:0[xX])?[0-9a-fA-F]{1,32}\s*").fullmatch


class _FrameObject(Struct, gc=False):
    frame: Any = None
    module: Any = None


_decode = msgspec.json.Decoder(_FrameObject | list[Any] | str | float | bool | None, float_hook=float).decode


def place_addresses(pieces: pa.Array, ends: bytes) -> Ints:
    """Place the pieces that are an address as Firefox spells it, and then one of `ends`, if any. Others are NOT_JSON.

    Nearly all distinct frames are such, so they are read a column at a time.
    """
    _, offsets, text = pieces.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(pieces) + 1)
    cursors = Cursors(np.frombuffer(text, np.uint8), bounds[:-1])

    def expect(*tokens: bytes) -> None:
        for token in tokens:
            cursors.skip_blanks()
            cursors.expect(token)

    expect(b"{", b'"frame":', b'"')
    offset = cursors.number(16)
    cursors.expect(b'",')
    expect(b'"module":')
    cursors.skip_blanks()
    module = cursors.number(10)
    expect(b"}")
    if ends:
        cursors.skip_blanks()
        cursors.expect_one_of(ends)
        cursors.skip_blanks()
    is_address = cursors.sound & (cursors.positions == bounds[1:]) & (module < _MAX_MODULES)
    return np.where(is_address, (module + FIRST_MODULE) << OFFSET_BITS | np.minimum(offset, NO_OFFSET), NOT_JSON)


class FramePlacer:
    """It places a frame in any spelling, and numbers the labels."""

    def __init__(self) -> None:
        self.labels = {UNSYMBOLICATED: 0}

    def place(self, content: bytes) -> int:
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
        if len(label) > MAX_TEXT_LENGTH:
            return LABEL_TOO_LONG
        return LABEL << OFFSET_BITS | self.labels.setdefault(clean_name(label), len(self.labels))
