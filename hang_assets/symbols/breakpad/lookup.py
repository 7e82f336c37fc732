"""Turn offsets into chains of names: a function, and then what was inlined into it there."""

import mmap
import os
import re
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.stacks.columns import NONE, Ints, numbers
from hang_assets.stacks.functions import FRAME_SEPARATOR, clean_name
from hang_assets.stacks.ragged import Ragged
from hang_assets.symbols.breakpad.inlines import find_inlines
from hang_assets.symbols.breakpad.outline import scan
from hang_assets.symbols.breakpad.places import SourcePlaces
from hang_assets.symbols.breakpad.text import Mapper, SymbolText
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES

MAX_NAME_LENGTH = 200
NO_NAME = "(no symbol)"

_NAME = r"(?:FUNC (?:m )?# # #|PUBLIC (?:m )?# #|INLINE_ORIGIN #)(?: (?P<name>[^\r\n]*))?".replace("#", "[0-9a-fA-F]+")
# An older form of INLINE_ORIGIN has a file's id before the name.
_FILE_BEFORE_NAME = re.compile(rb"-?\d+ ")


class Resolved(NamedTuple):
    chain_of_offset: Ints
    chains: pa.Array
    """Each is a function and then its inlines, joined by FRAME_SEPARATOR, or "" where no symbol covers the offset."""
    places: pa.Array
    """For each chain, this has a place for each function, joined likewise, or is null."""
    revision: str | None = None


def look_up(file: BinaryIO, offsets: Ints, with_places: bool = True, mapper: Mapper = map) -> Resolved | None:
    """Resolve ascending offsets. Return None if the file holds no symbols at all.

    A symbol's place is the line that was running at the first of these offsets that is in it.
    """
    size = os.fstat(file.fileno()).st_size
    if size > MAX_SYMBOL_FILE_BYTES:
        raise HangAssetsError(f"{file.name} is past the size limit of 8 GiB for a symbol file")
    if not size:
        return None
    text = SymbolText(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), mapper)
    outline = scan(text, offsets)
    if not len(outline.functions) and not len(outline.publics):
        return None

    # A symbol is known by the position of its line until its name is needed.
    function_of_offset, outer = outline.symbols_at(offsets)
    inlined_at, inlines, calls = find_inlines(text, outline, offsets, function_of_offset)
    covered = np.flatnonzero(outer != NONE)
    owners = np.concatenate([covered, inlined_at])
    order = np.argsort(owners, kind="stable")
    lines, firsts, symbols = np.unique(
        np.concatenate([outer[covered], inlines])[order], return_index=True, return_inverse=True
    )
    chain_of_offset, chains = Ragged.of(np.bincount(owners, minlength=len(offsets)), symbols).distinct()
    names = _joined(chains, _names(text, lines))
    if not with_places or not (source := SourcePlaces(text, outline)):
        return Resolved(chain_of_offset, names, pa.nulls(len(names), pa.large_string()))

    # What follows a symbol in its chain is the inline that it called, or else another offset's function.
    call_of_next = np.append(np.concatenate([np.full(len(covered), NONE), calls])[order], NONE)[firsts + 1]
    rows = owners[order[firsts]]
    places = source.of(offsets[rows], function_of_offset[rows], call_of_next)
    return Resolved(chain_of_offset, names, _joined(chains, places), source.revision())


def _names(text: SymbolText, lines: Ints) -> pa.Array:
    names = text.fields(lines, _NAME)[1]["name"]
    # Nearly all names are plain ASCII, and need only cutting.
    is_unusual = numbers(pc.match_substring_regex(names, r"^[-\d ]|[^ -~]| $|^$"))
    cleaned = []
    for line, name in zip(lines[is_unusual].tolist(), names.filter(is_unusual).to_pylist(), strict=True):
        if (numbered := _FILE_BEFORE_NAME.match(name)) and text.bytes[line] == ord("I"):
            name = name[numbered.end() :]
        cleaned.append(clean_name(name.strip().decode(errors="replace")[:MAX_NAME_LENGTH]) or NO_NAME)
    cut = pc.binary_slice(names, 0, MAX_NAME_LENGTH)
    return pc.replace_with_mask(cut, is_unusual, pa.array(cleaned, cut.type)).view(pa.large_string())


def _joined(chains: Ragged, texts: pa.Array) -> pa.Array:
    lists = pa.LargeListArray.from_arrays(chains.offsets, texts.take(chains.values))
    return pc.binary_join(lists, pa.scalar(FRAME_SEPARATOR, pa.large_string()))
