"""Turn stacks of JSON frames into rows of integers, reading each distinct frame only once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Raw

from hang_assets.sources.pings.placing import NOT_A_FRAME, NOT_JSON, FramePlacer, place_addresses
from hang_assets.stacks.columns import NONE, Ints, Mask, binary_values, encode
from hang_assets.stacks.ragged import Ragged

_is_opening = re.compile(rb"\[\s*\]?").fullmatch
_decode_elements = msgspec.json.Decoder(list[Raw]).decode


@dataclass(frozen=True)
class Tokens:
    stacks: Ragged
    """Their values are rows of `frames`."""
    frames: Ints
    """They are as `FramePlacer` places them."""
    labels: list[str]
    not_a_list: Mask


def tokenize(stacks: pa.ChunkedArray) -> Tokens:
    """Each stack is valid JSON, and each chunk is as `joined` makes it.

    Cutting the text at every `{` gives `[`, then one piece for each frame that is a flat object. The cuts are known
    to be right when every piece decodes. Any other stack, such as one with a brace in a label, is cut by the parser.
    """
    cut = [_cut(chunk) for chunk in stacks.chunks]
    codes, texts = encode(pa.chunked_array([pieces for pieces, _ in cut]))
    pieces = Ragged.of(np.concatenate([counts for _, counts in cut]), codes)
    placer, frames = FramePlacer(), place_addresses(texts, ends=b",]")
    rest, is_opening = np.flatnonzero(frames == NOT_JSON), np.zeros(len(texts), np.bool_)
    others = [piece.rstrip() for piece in texts.take(rest).to_pylist()]
    is_opening[rest] = [bool(_is_opening(piece)) for piece in others]
    frames[rest] = [
        placer.place(piece[:-1]) if piece.startswith(b"{") and piece.endswith((b",", b"]")) else NOT_JSON
        for piece in others
    ]
    rows = pieces.narrowed(pieces.starts + 1, pieces.ends)
    well_cut = is_opening[codes[pieces.starts]]
    if ((frames == NOT_JSON) & ~is_opening).any():
        well_cut &= rows.last_where((frames == NOT_JSON).take(rows.values)) == NONE

    not_a_list = np.zeros(len(stacks), np.bool_)
    if len(miscut := np.flatnonzero(~well_cut)):
        elements = [list_elements(stack) for stack in stacks.filter(~well_cut).to_pylist()]
        not_a_list[miscut] = [own is None for own in elements]
        codes, texts = encode(joined([element for own in elements for element in own or ()]))
        recut = Ragged.of(np.array([len(own or ()) for own in elements]), codes + len(frames))
        placed = place_addresses(texts, ends=b"")
        placed[placed == NOT_JSON] = [placer.place(text) for text in texts.filter(placed == NOT_JSON).to_pylist()]
        frames = np.concatenate([frames, np.where(placed == NOT_JSON, NOT_A_FRAME, placed)])
        order = np.arange(len(stacks))
        order[miscut] = len(stacks) + np.arange(len(miscut))
        rows = Ragged.concat([rows, recut]).take(order)
    return Tokens(rows, frames, list(placer.labels), not_a_list)


def joined(fields: Sequence[Raw]) -> pa.Array:
    """Join undecoded fields into a binary column."""
    bounds = np.zeros(len(fields) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, fields), np.int64, len(fields)), out=bounds[1:])
    return binary_values(bounds, b"".join(fields))


def _cut(stacks: pa.Array) -> tuple[pa.Array, Ints]:
    """Return the pieces, and how many each stack has."""
    _, offsets, text = stacks.buffers()
    bounds = np.frombuffer(offsets, np.int64)
    is_cut = np.empty(len(text) + 1, np.bool_)
    np.equal(np.frombuffer(text, np.uint8), ord("{"), out=is_cut[:-1])
    is_cut[bounds] = True
    cuts = np.flatnonzero(is_cut)
    return binary_values(cuts, text), np.diff(np.searchsorted(cuts, bounds))


def list_elements(content: bytes) -> list[Raw] | None:
    """Split valid JSON that is a list. Return None for any other."""
    try:
        return _decode_elements(content)
    except (msgspec.ValidationError, RecursionError):
        return None
