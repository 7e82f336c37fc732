"""Find what was inlined at each offset. Only the records of the functions that were hit are read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import (
    NONE,
    Ints,
    binary_values,
    decimal_numbers,
    encode_rows,
    hex_numbers,
    index_ranges,
    numbers,
)
from hang_assets.symbols.breakpad.outline import Outline, next_line
from hang_assets.symbols.breakpad.text import HEX, WORD_ENDS, SymbolText, matches

_INLINE = rf"INLINE (?P<depth>\d{{1,3}}) -?\d+ (?P<rest>\d{{1,16}}(?: {HEX})+) *\r?(?:\n|$)"
_ORIGIN = b"INLINE_ORIGIN "
_NO_ROWS = np.empty(0, np.int64)


def find_inlines(
    text: SymbolText, outline: Outline, offsets: Ints, function_of_offset: Ints
) -> tuple[Ints, Ints, Ints]:
    """Return each inline's offset (as a row), its origin's line and its own line, by offset and then depth."""
    hit = np.unique(function_of_offset[function_of_offset != NONE])
    if not len(hit):
        return _NO_ROWS, _NO_ROWS, _NO_ROWS
    ends = next_line(outline.functions, hit, len(text))

    def read_section(start: int, end: int) -> tuple[Ints, ...]:
        own = slice(np.searchsorted(ends, start, side="right"), np.searchsorted(hit, end))
        lines = _inline_lines(text, np.maximum(hit[own], start), np.minimum(ends[own], end))
        if not len(lines):
            return (_NO_ROWS,) * 4
        rows, depths, origin_ids, lines = _covered_offsets(text, lines, offsets)
        is_own = function_of_offset[rows] == hit[np.searchsorted(hit, lines) - 1]
        return rows[is_own], depths[is_own], origin_ids[is_own], lines[is_own]

    sections = text.by_section(read_section, int(hit[0]), int(ends[-1]))
    rows, depths, origin_ids, lines = map(np.concatenate, zip(*sections, strict=True))
    if not len(rows):  # Most of a day's modules are the system's, and have no inlines.
        return _NO_ROWS, _NO_ROWS, _NO_ROWS
    origins = _origin_lines(text, origin_ids, 0, outline.header_end)
    unknown = origins == NONE
    origins[unknown] = _origin_lines(text, origin_ids[unknown], outline.header_end, len(text))
    known = np.flatnonzero(origins != NONE)
    # One inline for each offset and depth: the file's first.
    chosen = known[encode_rows(rows[known], depths[known])[1]]
    return rows[chosen], origins[chosen], lines[chosen]


def _inline_lines(text: SymbolText, starts: Ints, ends: Ints) -> Ints:
    """Find the lines in these ranges whose third letter is the L of INLINE, which no line record has."""
    bounds = np.append(np.column_stack([starts, ends]).ravel(), len(text))
    _, joined_bounds, joined = binary_values(bounds, text.bytes).take(np.arange(0, 2 * len(starts), 2)).buffers()
    firsts = np.frombuffer(joined_bounds, np.int64, len(starts) + 1)
    letters = np.flatnonzero(np.frombuffer(joined, np.uint8, firsts[-1]) == ord("L"))
    lines: Ints = letters + np.repeat(starts - firsts[:-1] - 2, np.diff(np.searchsorted(letters, firsts)))
    return lines.compress(text.at(lines - 1) == ord("\n"))


def _covered_offsets(text: SymbolText, lines: Ints, offsets: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """For each offset that an INLINE record covers, return its row, and the record's depth, origin id and line."""
    matched, fields = matches(text.groups(lines, _INLINE))
    # The rest is `file origin (address size)+`, and an older form has no file.
    split = pc.split_pattern(fields["rest"], " ")
    words, lengths = split.flatten(), numbers(split.value_lengths())
    origin_at = np.cumsum(lengths) - lengths + (lengths + 1) % 2
    range_counts = (lengths - 1) // 2
    record = np.repeat(np.arange(len(lengths)), range_counts)
    address_at = origin_at[record] + 1 + 2 * index_ranges(np.zeros(len(lengths), np.int64), range_counts)
    low = hex_numbers(words.take(address_at))
    first = np.searchsorted(offsets, low)
    covered = np.searchsorted(offsets, low + hex_numbers(words.take(address_at + 1))) - first
    record = np.repeat(record, covered)
    ids = words.take(origin_at[record]).view(pa.large_string())
    ids = pc.if_else(pc.ascii_is_decimal(ids), ids, str(NONE))
    depths = decimal_numbers(fields["depth"].take(record))
    return index_ranges(first, covered), depths, decimal_numbers(ids), lines[matched[record]]


def _origin_lines(text: SymbolText, ids: Ints, start: int, end: int) -> Ints:
    """Return the line of the first INLINE_ORIGIN in the range that has each id, or NONE."""
    if not len(wanted := np.unique(ids[ids != NONE])):
        return np.full(len(ids), NONE)

    def read_section(first: int, last: int) -> tuple[Ints, Ints]:
        lines = text.lines_with(b"G", _ORIGIN.index(b"G"), first, last)
        records = text.cursors(lines)
        records.expect(_ORIGIN)
        known = records.number(10)
        records.expect_one_of(WORD_ENDS, or_the_end=True)
        used = records.sound & np.isin(known, wanted)
        return known[used], lines[used]

    known, lines = map(np.concatenate, zip(*text.by_section(read_section, start, end), strict=True))
    found: Ints = np.append(lines, NONE)[numbers(pc.index_in(ids, pa.array(known)))]
    return found
