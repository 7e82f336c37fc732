"""Look up many offsets in one Breakpad file. Only the functions that were hit have their inlines parsed."""

import mmap
import os
import re
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.stacks.columns import (
    NONE,
    Ints,
    decimal_numbers,
    encode_rows,
    hex_numbers,
    index_ranges,
    numbers,
)
from hang_assets.stacks.functions import FRAME_SEPARATOR, clean_name
from hang_assets.stacks.ragged import Ragged
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES
from hang_assets.symbols.places import SourcePlaces
from hang_assets.symbols.records import HEX, RecordStarts, SymbolText

MAX_NAME_LENGTH = 200
NO_NAME = "(no symbol)"

_FUNC = rf"FUNC (?:m )?(?P<address>{HEX}) (?P<size>{HEX}) [0-9a-fA-F]+(?:[ \r\n]|$)"
_PUBLIC = rf"PUBLIC (?:m )?(?P<address>{HEX}) [0-9a-fA-F]+(?:[ \r\n]|$)"
_ORIGIN = r"INLINE_ORIGIN (?P<id>\d{1,18})(?:[ \r\n]|$)"
_INLINE = rf"INLINE (?P<depth>\d{{1,3}}) -?\d+ (?P<rest>\d{{1,16}}(?: {HEX})+) *\r?(?:\n|$)"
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


def look_up(file: BinaryIO, offsets: Ints, with_places: bool = True) -> Resolved | None:
    """Resolve ascending offsets. Return None if the file holds no symbols at all.

    A symbol's place is the line that was running at the first of these offsets that is in it.
    """
    size = os.fstat(file.fileno()).st_size
    if size > MAX_SYMBOL_FILE_BYTES:
        raise HangAssetsError(f"{file.name} is past the size limit of 8 GiB for a symbol file")
    if not size:
        return None
    text = SymbolText(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    starts = text.scan()
    if not len(starts.functions) and not len(starts.publics):
        return None

    # A symbol is known by the position of its line until its name is needed.
    function_of_offset, outer = _outer_symbols(text, starts, offsets)
    inlined_at, inlines, calls = _inlines(text, starts, offsets, function_of_offset)
    covered = np.flatnonzero(outer != NONE)
    owners = np.concatenate([covered, inlined_at])
    order = np.argsort(owners, kind="stable")
    lines, firsts, symbols = np.unique(
        np.concatenate([outer[covered], inlines])[order], return_index=True, return_inverse=True
    )
    chain_of_offset, chains = Ragged.of(np.bincount(owners, minlength=len(offsets)), symbols).distinct()
    names = _joined(chains, _names(text, lines))
    if not with_places or not len(starts.files):
        return Resolved(chain_of_offset, names, pa.nulls(len(names), pa.large_string()))

    # What follows a symbol in its chain is the inline that it called, or else another offset's function.
    call_of_next = np.append(np.concatenate([np.full(len(covered), NONE), calls])[order], NONE)[firsts + 1]
    rows, source = owners[order[firsts]], SourcePlaces(text, starts)
    places = source.of(offsets[rows], function_of_offset[rows], call_of_next)
    return Resolved(chain_of_offset, names, _joined(chains, places), source.revision())


def _names(text: SymbolText, lines: Ints) -> pa.Array:
    names = text.fields(lines, _NAME)[1]["name"]
    # Nearly all names are plain ASCII, and need only cutting.
    is_unusual = numbers(pc.match_substring_regex(names, r"^[-\d ]|[^ -~]| $|^$"))
    cleaned = []
    for line, name in zip(lines[is_unusual].tolist(), names.filter(is_unusual).to_pylist(), strict=True):
        if (numbered := _FILE_BEFORE_NAME.match(name)) and text.is_origin(line):
            name = name[numbered.end() :]
        cleaned.append(clean_name(name.strip().decode(errors="replace")[:MAX_NAME_LENGTH]) or NO_NAME)
    cut = pc.binary_slice(names, 0, MAX_NAME_LENGTH)
    return pc.replace_with_mask(cut, is_unusual, pa.array(cleaned, cut.type)).view(pa.large_string())


def _joined(chains: Ragged, texts: pa.Array) -> pa.Array:
    lists = pa.LargeListArray.from_arrays(chains.offsets, texts.take(chains.values))
    return pc.binary_join(lists, pa.scalar(FRAME_SEPARATOR, pa.large_string()))


def _outer_symbols(text: SymbolText, starts: RecordStarts, offsets: Ints) -> tuple[Ints, Ints]:
    """Return the row in `starts.functions` that covers each offset, and the line of that FUNC or else of a PUBLIC."""
    rows, fields = text.fields(starts.functions, _FUNC)
    addresses, sizes = hex_numbers(fields["address"]), hex_numbers(fields["size"])
    order = _by_address(addresses)
    # A sentinel in front covers nothing.
    rows, addresses, sizes = (np.append(NONE, column[order]) for column in (rows, addresses, sizes))
    ends = addresses + sizes
    nearest = np.searchsorted(addresses, offsets, side="right") - 1
    reaching_furthest = np.maximum.accumulate(np.where(ends == np.maximum.accumulate(ends), np.arange(len(ends)), 0))
    candidate = np.where(offsets < ends[nearest], nearest, reaching_furthest[nearest])
    functions = np.where(offsets < ends[candidate], rows[candidate], NONE)
    lines = np.append(starts.functions, NONE)[functions]

    if len(starts.publics):
        public_rows, fields = text.fields(starts.publics, _PUBLIC)
        public_addresses = hex_numbers(fields["address"])
        order = _by_address(public_addresses)
        public_lines = np.append(NONE, starts.publics[public_rows[order]])
        public_addresses = np.append(NONE, public_addresses[order])
        public = np.searchsorted(public_addresses, offsets, side="right") - 1
        in_public = (functions == NONE) & (public_addresses[public] > addresses[nearest])
        lines = np.where(in_public, public_lines[public], lines)
    return functions, lines


def _by_address(addresses: Ints) -> Ints:
    """Sort ascending, with the file's first last among equals, where a search from the right finds it."""
    return np.argsort(-addresses, kind="stable")[::-1]


def _inlines(
    text: SymbolText, starts: RecordStarts, offsets: Ints, function_of_offset: Ints
) -> tuple[Ints, Ints, Ints]:
    """Return each inline's offset (as a row), its origin's line and its own line, by offset and then depth."""
    hit = np.unique(function_of_offset[function_of_offset != NONE])
    bounds = np.searchsorted(starts.inlines, starts.functions[hit])
    counts = np.searchsorted(starts.inlines, np.append(starts.functions, 2**62)[hit + 1]) - bounds
    if not counts.sum():
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    lines = starts.inlines[index_ranges(bounds, counts)]
    matched, fields = text.fields(lines, _INLINE)
    owners, depths = np.repeat(hit, counts)[matched], decimal_numbers(fields["depth"])

    # The rest is `file origin (address size)+`, and an older form has no file.
    split = pc.split_pattern(fields["rest"], " ")
    words, lengths = split.flatten(), numbers(split.value_lengths())
    origin_at = np.cumsum(lengths) - lengths + (lengths + 1) % 2
    origins = _origin_lines(text, starts.origins, words.take(origin_at))
    range_counts = np.where(origins == NONE, 0, (lengths - 1) // 2)
    record = np.repeat(np.arange(len(lengths)), range_counts)
    address_at = origin_at[record] + 1 + 2 * index_ranges(np.zeros(len(lengths), np.int64), range_counts)
    low = hex_numbers(words.take(address_at))
    first = np.searchsorted(offsets, low)
    covered = np.searchsorted(offsets, low + hex_numbers(words.take(address_at + 1))) - first

    rows, record = index_ranges(first, covered), np.repeat(record, covered)
    own = function_of_offset[rows] == owners[record]
    rows, record = rows[own], record[own]
    # One inline for each offset and depth: the file's first.
    _, firsts = encode_rows(rows, depths[record])
    return rows[firsts], origins[record[firsts]], lines[matched[record[firsts]]]


def _origin_lines(text: SymbolText, origin_starts: Ints, ids: pa.Array) -> Ints:
    matched, fields = text.fields(origin_starts, _ORIGIN)
    wanted, known = (column.cast(pa.large_string()) for column in (ids, fields["id"]))
    distinct = pc.unique(wanted)
    used = np.flatnonzero(numbers(pc.is_in(known, distinct)))
    lines: Ints = np.append(origin_starts[matched[used]], NONE)[numbers(pc.index_in(wanted, known.take(used)))]
    return lines
