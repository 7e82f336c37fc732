"""Stacks of JSON frames as rows of integers, decoding each distinct frame only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Raw, Struct

from hang_assets.stacks.columns import Mask, encode
from hang_assets.stacks.ragged import Ragged


class FrameObject(Struct, gc=False):
    frame: Any = None
    module: Any = None


JsonFrame = FrameObject | list[Any] | str | float | bool | None

_decode_frame = msgspec.json.Decoder(JsonFrame, float_hook=float).decode
_decode_elements = msgspec.json.Decoder(list[Raw]).decode


@dataclass(frozen=True)
class Tokens:
    stacks: Ragged
    """Rows of `frames`."""
    frames: list[JsonFrame]
    not_a_list: Mask


def tokenize(stacks: Sequence[Raw]) -> Tokens:
    """Each stack is valid JSON.

    Cutting the text at every `{` gives `[`, then one piece for each frame that is a flat object. The cuts are known
    to be right when every piece decodes. Any other stack, such as one with a brace in a label, is cut by the parser.
    """
    text = b"".join(stacks)
    lengths = np.fromiter(map(len, stacks), np.int64, len(stacks))
    starts = np.cumsum(lengths) - lengths
    is_cut = np.frombuffer(text, np.uint8) == ord("{")
    is_cut[starts] = True
    cuts = np.append(np.flatnonzero(is_cut), len(text))
    codes, distinct = encode(
        pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, [None, pa.py_buffer(cuts), pa.py_buffer(text)])
    )
    pieces = Ragged(np.searchsorted(cuts, np.append(starts, len(text))), codes)

    texts = distinct.to_pylist()
    frames = [_flat_object(piece) for piece in texts]
    is_frame = np.array([frame is not None for frame in frames], np.bool_)
    is_opening = np.zeros(len(texts), np.bool_)
    is_opening[[n for n in np.flatnonzero(~is_frame) if texts[n].rstrip(b"] \t\r\n") == b"["]] = True
    well_cut = is_opening[codes[pieces.starts]] & (pieces.row_sums(is_frame.take(codes)) == pieces.lengths - 1)
    rows = pieces.narrowed(pieces.starts + 1, pieces.ends)

    not_a_list = np.zeros(len(stacks), np.bool_)
    if len(others := np.flatnonzero(~well_cut)):
        known: dict[bytes, int] = {}
        recut = []
        for row in others.tolist():
            try:
                elements = _decode_elements(stacks[row])
            except (msgspec.ValidationError, RecursionError):
                elements, not_a_list[row] = [], True
            recut.append([known.setdefault(bytes(element), len(frames) + len(known)) for element in elements])
        frames += map(_frame, known)
        order = np.arange(len(stacks))
        order[others] = len(stacks) + np.arange(len(others))
        rows = Ragged.concat([rows, Ragged.from_lists(recut)]).take(order)
    return Tokens(rows, frames, not_a_list)


def _flat_object(piece: bytes) -> JsonFrame:
    # The last character is the comma or bracket after the frame.
    body = piece.rstrip()
    return _frame(body[:-1]) if body[0] == ord("{") and body[-1] in b",]" else None


def _frame(text: bytes) -> JsonFrame:
    try:
        frame: JsonFrame = _decode_frame(text)
    except (msgspec.DecodeError, RecursionError):
        return None
    return frame
