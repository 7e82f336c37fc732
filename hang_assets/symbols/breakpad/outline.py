"""Scan a Breakpad file for its symbols, and find the one that covers each offset."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hang_assets.stacks.columns import NONE, Ints, Mask
from hang_assets.symbols.breakpad.text import WORD_ENDS, SymbolText


class Symbols(NamedTuple):
    lines: Ints
    addresses: Ints
    sizes: Ints

    def take(self, rows: Ints | Mask) -> "Symbols":
        return Symbols(*(column[rows] for column in self))

    def by_address(self) -> "Symbols":
        """Sort them, with the file's first last among equals, where a search from the right finds it."""
        return self.take(np.argsort(-self.addresses, kind="stable")[::-1])


@dataclass(frozen=True)
class Outline:
    functions: Ints
    publics: Ints
    """These two list the lines of each kind."""
    near_functions: Symbols
    """Only the symbols that could decide the answer for an offset keep their addresses."""
    near_publics: Symbols

    @property
    def header_end(self) -> int:
        """FILE and INLINE_ORIGIN records usually all stand before this position, that of the first function."""
        return int(self.functions[0]) if len(self.functions) else 0

    def symbols_at(self, offsets: Ints) -> tuple[Ints, Ints]:
        """Return the line of the FUNC that covers each offset, and that line or else a PUBLIC's. Either may be NONE."""
        # A sentinel in front covers nothing.
        lines, addresses, sizes = (np.append(NONE, column) for column in self.near_functions.by_address())
        ends = addresses + sizes
        nearest = np.searchsorted(addresses, offsets, side="right") - 1
        furthest = np.maximum.accumulate(np.where(ends == np.maximum.accumulate(ends), np.arange(len(ends)), 0))
        candidate = np.where(offsets < ends[nearest], nearest, furthest[nearest])
        functions = np.where(offsets < ends[candidate], lines[candidate], NONE)

        public_lines, public_addresses, _ = (np.append(NONE, column) for column in self.near_publics.by_address())
        public = np.searchsorted(public_addresses, offsets, side="right") - 1
        in_public = (functions == NONE) & (public_addresses[public] > addresses[nearest])
        return functions, np.where(in_public, public_lines[public], functions)


def scan(text: SymbolText, offsets: Ints) -> Outline:
    def scan_section(start: int, end: int) -> tuple[Ints, ...]:
        # Only FUNC and PUBLIC have a U, so the bulk of the file is passed over with one comparison.
        lines = text.lines_with(b"U", 1, start, end)
        initials = text.at(lines)
        functions, publics = lines[initials == ord("F")], lines[initials == ord("P")]
        return (
            functions,
            publics,
            *_near(_symbols(text, functions, b"FUNC ", has_size=True), offsets),
            *_near(_symbols(text, publics, b"PUBLIC ", has_size=False), offsets),
        )

    functions, publics, *near = map(np.concatenate, zip(*text.by_section(scan_section, 0, len(text)), strict=True))
    return Outline(functions, publics, Symbols(*near[:3]), Symbols(*near[3:]))


def next_line(lines: Ints, positions: Ints, end: int) -> Ints:
    """Return the first of the lines after each position, or `end`."""
    return np.append(lines, end)[np.searchsorted(lines, positions, side="right")]


def _symbols(text: SymbolText, lines: Ints, keyword: bytes, has_size: bool) -> Symbols:
    """Read `KEYWORD [m] address [size] parameter_size`. Malformed lines drop out."""
    if not len(lines):
        return Symbols(lines, lines, lines)
    records = text.cursors(lines)
    records.expect(keyword)
    records.allow(b"m ")
    addresses, sizes = records.number(16), np.zeros_like(lines)
    if has_size:
        records.expect(b" ")
        sizes = records.number(16)
    records.expect(b" ")
    records.number(16)
    records.expect_one_of(WORD_ENDS, or_the_end=True)
    return Symbols(lines, addresses, sizes).take(records.sound)


def _near(symbols: Symbols, offsets: Ints) -> Symbols:
    """Keep the symbols that cover an offset, or are the last before one."""
    if not len(symbols.lines):
        return symbols
    _, addresses, sizes = ordered = symbols.by_address()
    reach = np.maximum(addresses + sizes, np.append(addresses[1:], 2**63 - 1))
    kept = ordered.take(np.searchsorted(offsets, addresses) < np.searchsorted(offsets, reach))
    return kept.take(np.argsort(kept.lines))
