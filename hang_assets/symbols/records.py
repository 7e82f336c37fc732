"""Finding and splitting the records of a mapped Breakpad file, without a Python object for each line."""

import mmap
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import Ints, binary_values, numbers

HEX = "[0-9a-fA-F]{1,16}"

_BLOCK_BYTES = 2**20
_UNDERSCORE_AT = len("INLINE")


@dataclass(frozen=True)
class RecordStarts:
    """Where lines start, by their first letters alone. Line and STACK records, the bulk of a file, are not here."""

    functions: Ints
    publics: Ints
    origins: Ints
    inlines: Ints


class SymbolText:
    def __init__(self, content: mmap.mmap) -> None:
        self._content = content

    def scan(self) -> RecordStarts:
        text = np.frombuffer(self._content, np.uint8)
        found: list[list[Ints]] = [[], [], [], []]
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
            )
            for positions, is_kind in zip(found, kinds, strict=True):
                positions.append(starts[is_kind])
        return RecordStarts(*map(np.concatenate, found))

    def fields(self, starts: Ints, pattern: str) -> tuple[Ints, dict[str, pa.Array]]:
        """Which of the lines at these ascending positions match, and their named groups. Malformed ones drop out."""
        # Each value runs on to the next, but an anchored pattern reads only the start.
        groups = pc.extract_regex(binary_values(np.append(starts, len(self._content)), self._content), f"^{pattern}")
        matched = np.flatnonzero(numbers(groups.is_valid()))
        if groups.null_count:
            groups = groups.take(matched)
        return matched, {field.name: groups.field(field.name) for field in groups.type}
