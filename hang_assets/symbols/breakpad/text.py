"""Read the records of a mapped Breakpad file a section at a time, without a Python object for each line."""

import mmap
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hang_assets.stacks.columns import NONE, Ints, Mask, binary_values, numbers, run_starts, whole
from hang_assets.stacks.cursors import Cursors

Result = TypeVar("Result")
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""A mapper does as `map` does, perhaps on several cores."""

HEX = "[0-9a-fA-F]{1,16}"
WORD_ENDS = b" \r\n"
SECTION_BYTES = 32 * 2**20
"""A core works on so much of a file at once, and then gives its pages back."""
BLOCK_BYTES = 2**20
"""So much text, and the mask made from it, stay in the processor's cache."""

_LONGEST_LINE_RECORD = 48


class SymbolText:
    """A *position* is an index into `bytes`, and a record is known by the position at which its line starts."""

    def __init__(self, content: mmap.mmap, mapper: Mapper) -> None:
        self._content = content
        self._map = mapper
        self.bytes = np.frombuffer(content, np.uint8)

    def __len__(self) -> int:
        return len(self.bytes)

    def by_section(self, work: Callable[[int, int], Result], start: int, end: int) -> list[Result]:
        """Call `work` with the bounds of each section between two positions, and at least once."""
        bounds = pairwise([start, *range(start + SECTION_BYTES, end, SECTION_BYTES), end])
        return self._each([(partial(work, first, last), first) for first, last in bounds])

    def by_position(self, work: Callable[[slice], Result], positions: Ints) -> list[Result]:
        """Call `work` with each slice of these ascending positions that is in one section, and at least once."""
        bounds = pairwise([*np.flatnonzero(run_starts(positions // SECTION_BYTES)).tolist(), len(positions)])
        tasks = [(partial(work, slice(first, last)), int(positions[first])) for first, last in bounds]
        return self._each(tasks) or [work(slice(0))]

    def lines_with(self, letter: bytes, place: int, start: int, end: int) -> Ints:
        """Find the lines that start in a range and have this letter in this place. A rare letter is found fastest."""
        found = [np.empty(0, np.int64)]
        for first in range(start, end, BLOCK_BYTES):
            block = self.bytes[first + place : min(first + BLOCK_BYTES, end) + place]
            lines = _rare_marks(block == ord(letter)) + first
            found.append(lines[(self.at(lines - 1) == ord("\n")) | (lines == 0)])
        return np.concatenate(found)

    def fields(self, lines: Ints, pattern: str) -> tuple[Ints, dict[str, pa.Array]]:
        """Return which of these ascending lines match, and their named groups. Malformed ones drop out."""
        groups = self.by_position(lambda rows: self.groups(lines[rows], pattern), lines)
        return matches(whole(pa.chunked_array(groups)))

    def groups(self, lines: Ints, pattern: str) -> pa.Array:
        # Each value runs on to the next, but an anchored pattern reads only the start.
        return pc.extract_regex(binary_values(np.append(lines, len(self)), self._content), f"^{pattern}")

    def at(self, positions: Ints) -> NDArray[np.uint8]:
        """Return the byte at each position. Past the end of the file, its last byte repeats."""
        return self.bytes.take(positions, mode="clip")

    def cursors(self, positions: Ints) -> Cursors:
        return Cursors(self.bytes, positions)

    def find(self, text: bytes, start: int) -> int:
        """Return the position of the text, or the file's length."""
        return self._content.find(text, start) % (len(self) + 1)

    def line_records(self, starts: Ints, ends: Ints, offsets: Ints) -> Ints:
        """Return where the last line record at or below each offset starts, or NONE.

        Line records ascend within a function, so the bytes between each start and end are bisected, and few are read.
        """
        found, low, high = np.full(len(offsets), NONE), starts.copy(), ends.copy()
        while len(rows := np.flatnonzero(low < high)):
            middle = (low[rows] + high[rows]) // 2
            window = self._windows(middle, _LONGEST_LINE_RECORD)
            is_line_end = (window[:, :-1] == ord("\n")) & (window[:, 1:] > ord(" "))  # Blank lines are passed over.
            line = middle + is_line_end.argmax(axis=1) + 1
            # Long lines and those that start with I are the FUNC and its INLINE records, which come first.
            has_line = is_line_end.any(axis=1)
            in_long_line = ~has_line & (middle + _LONGEST_LINE_RECORD < ends[rows])
            in_span = has_line & (line < ends[rows])
            record = self.cursors(line)
            addresses = record.number(16)
            record.expect(b" ")
            is_below = in_span & record.sound & (addresses <= offsets[rows])
            found[rows[is_below]] = line[is_below]
            is_early = in_long_line | is_below | (in_span & (self.at(line) == ord("I")))
            low[rows[is_early]], high[rows[~is_early]] = line[is_early], middle[~is_early]
        return found

    def _each(self, tasks: Sequence[tuple[Callable[[], Result], int]]) -> list[Result]:
        """Run tasks, each of which reads from a position on, for a section at most."""

        def run(task: tuple[Callable[[], Result], int]) -> Result:
            work, start = task
            result = work()
            self._content.madvise(
                mmap.MADV_DONTNEED, min(start, len(self) - 1) // mmap.PAGESIZE * mmap.PAGESIZE, SECTION_BYTES
            )
            return result

        return list(self._map(run, tasks))

    def _windows(self, starts: Ints, width: int) -> NDArray[np.uint8]:
        """Return the bytes from each start on, as `at` would."""
        if starts.max(initial=0) + width <= len(self):
            return sliding_window_view(self.bytes, width)[starts]
        return self.at(starts[:, None] + np.arange(width))


def _rare_marks(marks: Mask) -> Ints:
    """Do as `np.flatnonzero` does, but pass over 32 marks at a step."""
    packed = np.zeros(-(-len(marks) // 32), np.uint32)
    packed.view(np.uint8)[: -(-len(marks) // 8)] = np.packbits(marks)
    filled = np.flatnonzero(packed != 0)
    bits = np.flatnonzero(np.unpackbits(packed.take(filled).view(np.uint8)).view(np.bool_))
    positions: Ints = filled.take(bits >> 5) << 5 | bits & 31
    return positions


def matches(groups: pa.Array) -> tuple[Ints, dict[str, pa.Array]]:
    """Return the rows that matched a pattern, and a column for each of its groups."""
    matched = np.flatnonzero(numbers(groups.is_valid()))
    if groups.null_count:
        groups = groups.take(matched)
    return matched, {field.name: groups.field(field.name) for field in groups.type}
