"""Find where a Breakpad file's symbols are in the source, and which revision it was built from."""

import re
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import NONE, Ints, decimal_numbers, hex_numbers, numbers
from hang_assets.stacks.functions import LIB_SEPARATOR, clean_name
from hang_assets.symbols.breakpad.outline import Outline, next_line
from hang_assets.symbols.breakpad.text import HEX, SymbolText

_FILE = r"FILE (?P<id>\d{1,9}) (?P<path>[^\r\n]*)"
_LINE = rf"(?P<address>{HEX}) (?P<size>{HEX}) (?P<line>\d{{1,9}}) (?P<file>\d{{1,9}})"
# An older form has no file, and so an odd number of words after the line.
_CALL = rf"INLINE \d+ (?P<line>\d{{1,9}}) (?P<file>\d{{1,9}}) \d+(?: {HEX} {HEX})+ *\r?(?:\n|$)"
_IN_REPOSITORY = r"(?P<repository>(?:hg|git):[\w.-]+(?:/[\w.-]+)*):(?P<path>[^:]+):(?P<revision>[0-9a-f]{7,64}) *$"
_TOOLCHAIN = "git:github.com/rust-lang/"
_GENERATED = re.compile(r"s3:[\w-]+:[0-9a-f]+/([^:]+):")


class SourcePlaces:
    def __init__(self, text: SymbolText, outline: Outline) -> None:
        self._text, self._outline = text, outline
        self._read_files(outline.header_end)
        if not self:
            self._read_files(len(text))

    def __bool__(self) -> bool:
        """Say whether the file names any source."""
        return bool(len(self._ids))

    def revision(self) -> str | None:
        """Return `hg:HOST/REPOSITORY:REVISION`, or the same with `git`, for the repository that has most files."""
        found = pc.extract_regex(self._paths, f"^{_IN_REPOSITORY}").drop_null()
        names = zip(found.field("repository").to_pylist(), found.field("revision").to_pylist(), strict=True)
        counted = (b":".join(name).decode() for name, _ in Counter(names).most_common())
        return next((name for name in counted if not name.startswith(_TOOLCHAIN)), None)

    def of(self, offsets: Ints, functions: Ints, calls: Ints) -> pa.Array:
        """Return the place that was running at each offset, or "".

        `functions` has the position of the FUNC around each offset. Where the symbol in question had called an
        inline there, `calls` has the position of that INLINE record, and otherwise NONE.
        """
        files, lines = np.full((2, len(offsets)), NONE)
        calling, running = np.flatnonzero(calls != NONE), np.flatnonzero((calls == NONE) & (functions != NONE))
        records, fields = self._read(calling, calls[calling], _CALL)
        files[records], lines[records] = decimal_numbers(fields["file"]), decimal_numbers(fields["line"])

        found = self._line_records(functions[running], offsets[running])
        records, fields = self._read(running[found != NONE], found[found != NONE], _LINE)
        covers = offsets[records] < hex_numbers(fields["address"]) + hex_numbers(fields["size"])
        files[records[covers]] = decimal_numbers(fields["file"])[covers]
        lines[records[covers]] = decimal_numbers(fields["line"])[covers]

        if not np.isin(files[files != NONE], self._ids).all():
            self._read_files(len(self._text))
        used, used_of_offset = np.unique(numbers(pc.index_in(files, pa.array(self._ids))), return_inverse=True)
        paths = [None if row == NONE else _plain_path(self._paths[row].as_py()) for row in used.tolist()]
        columns = pa.array(paths, pa.large_string()).take(used_of_offset), pa.array(lines).cast(pa.large_string())
        return pc.binary_join_element_wise(*columns, pa.scalar(LIB_SEPARATOR, pa.large_string())).fill_null("")

    def _read_files(self, end: int) -> None:
        lines = np.concatenate(self._text.by_section(partial(self._text.lines_with, b"F", 0), 0, end))
        _, fields = self._text.fields(lines[self._text.at(lines + 1) == ord("I")], _FILE)
        self._ids, self._paths = decimal_numbers(fields["id"]), fields["path"]

    def _line_records(self, functions: Ints, offsets: Ints) -> Ints:
        """A function's line records stand between its FUNC and the next symbol, or the first STACK record."""
        outline, order = self._outline, np.argsort(functions, kind="stable")
        firsts, offsets = functions[order], offsets[order]
        end = self._text.find(b"\nSTACK ", int(outline.functions[-1])) if len(functions) else 0
        ends = np.minimum(next_line(outline.functions, firsts, end), next_line(outline.publics, firsts, end))
        found = np.empty(len(order), np.int64)
        found[order] = np.concatenate(
            self._text.by_position(lambda own: self._text.line_records(firsts[own], ends[own], offsets[own]), firsts)
        )
        return found

    def _read(self, rows: Ints, positions: Ints, pattern: str) -> tuple[Ints, dict[str, pa.Array]]:
        """Do as `SymbolText.fields` does, for positions in any order. Return the `rows` whose records match."""
        distinct, distinct_of_row = np.unique(positions, return_inverse=True)
        matched, fields = self._text.fields(distinct, pattern)
        match_of_row = numbers(pc.index_in(distinct_of_row, pa.array(matched)))
        kept = match_of_row != NONE
        return rows[kept], {name: column.take(match_of_row[kept]) for name, column in fields.items()}


def _plain_path(record: bytes) -> str:
    path = clean_name(record.decode(errors="replace").strip())
    if match := re.match(_IN_REPOSITORY, path):
        return match["path"]
    return match[1] if (match := _GENERATED.match(path)) else path
