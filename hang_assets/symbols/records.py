"""Find and split the records of a mapped Breakpad file, without a Python object for each line."""

import mmap
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hang_assets.stacks.columns import NONE, Ints, binary_values, numbers

HEX = "[0-9a-fA-F]{1,16}"

_BLOCK_BYTES = 2**20
_UNDERSCORE_AT = len("INLINE")
_LONGEST_LINE_RECORD = 48
_DIGIT_VALUES = np.full(256, NONE, np.int8)
_DIGIT_VALUES[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@dataclass(frozen=True)
class RecordStarts:
    """Lines of each kind start here, going by their first letters. Line and STACK records, the bulk, are left out."""

    functions: Ints
    publics: Ints
    origins: Ints
    inlines: Ints
    files: Ints


class SymbolText:
    def __init__(self, content: mmap.mmap) -> None:
        self._content = content

    def scan(self) -> RecordStarts:
        text = np.frombuffer(self._content, np.uint8)
        found: list[list[Ints]] = [[], [], [], [], []]
        for block_start in range(0, len(text), _BLOCK_BYTES):
            # Hex digits and S for STACK are outside F to P, and so is a line end.
            block = text[block_start : block_start + _BLOCK_BYTES + 1]
            wanted = (block[1:] - np.uint8(ord("F"))) <= ord("P") - ord("F")
            wanted &= block[:-1] == ord("\n")
            starts = np.flatnonzero(wanted) + (block_start + 1)
            if not block_start:
                starts = np.append(0, starts)
            first, second, seventh = (text.take(starts + n, mode="clip") for n in (0, 1, _UNDERSCORE_AT))
            is_inline = (first == ord("I")) & (second == ord("N"))
            kinds = (
                (first == ord("F")) & (second == ord("U")),
                first == ord("P"),
                is_inline & (seventh == ord("_")),
                is_inline & (seventh == ord(" ")),
                (first == ord("F")) & (second == ord("I")),
            )
            for positions, is_kind in zip(found, kinds, strict=True):
                positions.append(starts[is_kind])
        return RecordStarts(*map(np.concatenate, found))

    def fields(self, starts: Ints, pattern: str) -> tuple[Ints, dict[str, pa.Array]]:
        """Return which lines at these ascending positions match, and their named groups. Malformed ones drop out."""
        # Each value runs on to the next, but an anchored pattern reads only the start.
        groups = pc.extract_regex(binary_values(np.append(starts, len(self._content)), self._content), f"^{pattern}")
        matched = np.flatnonzero(numbers(groups.is_valid()))
        if groups.null_count:
            groups = groups.take(matched)
        return matched, {field.name: groups.field(field.name) for field in groups.type}

    def is_origin(self, line: int) -> bool:
        return self._content[line + _UNDERSCORE_AT] == ord("_")

    def find(self, text: bytes, start: int) -> int:
        """Return the position of the text, or the file's length."""
        return self._content.find(text, start) % (len(self._content) + 1)

    def line_records(self, starts: Ints, ends: Ints, offsets: Ints) -> Ints:
        """Return where the last line record at or below each offset starts, or NONE.

        Line records ascend within a function, so the bytes between each start and end are bisected, and few are read.
        """
        text = np.frombuffer(self._content, np.uint8)
        found, low, high = np.full(len(offsets), NONE), starts.copy(), ends.copy()
        while len(rows := np.flatnonzero(low < high)):
            middle = (low[rows] + high[rows]) // 2
            window = _windows(text, middle, _LONGEST_LINE_RECORD)
            is_line_end = (window[:, :-1] == ord("\n")) & (window[:, 1:] > ord(" "))  # Blank lines are passed over.
            line = middle + is_line_end.argmax(axis=1) + 1
            # Long lines and those that start with I are the FUNC and its INLINE records, which come first.
            has_line = is_line_end.any(axis=1)
            in_long_line = ~has_line & (middle + _LONGEST_LINE_RECORD < ends[rows])
            in_span = has_line & (line < ends[rows])
            addresses = _leading_numbers(text, line)
            is_below = in_span & (addresses != NONE) & (addresses <= offsets[rows])
            found[rows[is_below]] = line[is_below]
            is_early = in_long_line | is_below | (in_span & (text.take(line, mode="clip") == ord("I")))
            low[rows[is_early]], high[rows[~is_early]] = line[is_early], middle[~is_early]
        return found


def _leading_numbers(text: NDArray[np.uint8], lines: Ints) -> Ints:
    """Read the hexadecimal word with which each line starts, or NONE."""
    values, ends = np.zeros(len(lines), np.int64), lines.copy()
    for _ in range(15):
        digits = _DIGIT_VALUES.take(text.take(ends, mode="clip"))
        if not (is_digit := digits != NONE).any():
            break
        values = np.where(is_digit, values * 16 + digits, values)
        ends += is_digit
    return np.where((ends > lines) & (text.take(ends, mode="clip") == ord(" ")), values, NONE)


def _windows(text: NDArray[np.uint8], starts: Ints, width: int) -> NDArray[np.uint8]:
    """Return the bytes from each start on. Past the end of the file, its last byte repeats."""
    if starts.max() + width <= len(text):
        return sliding_window_view(text, width)[starts]
    return text.take(starts[:, None] + np.arange(width), mode="clip")
