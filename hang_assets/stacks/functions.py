"""Stacks point into a table of functions. Outside that table, a key names a stack."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from hang_assets.stacks.columns import (
    Digests,
    Ints,
    encode,
    encode_rows,
    encode_sorted,
    mixed,
    numbers,
    run_starts,
    whole,
)
from hang_assets.stacks.ragged import Ragged

FRAME_SEPARATOR = "\x1e"
LIB_SEPARATOR = "\x1f"
UNSYMBOLICATED = "<unsymbolicated>"

NameAndLib = tuple[str, str]


def clean_name(name: str) -> str:
    """Replace the separators, so that a canonical key can be read in only one way."""
    return name.replace(FRAME_SEPARATOR, "\ufffd").replace(LIB_SEPARATOR, "\ufffd")


def canonical_key(frames: Iterable[Sequence[str]]) -> str:
    """Return the key that dashboards join on. Frames are `[name, lib]`, leaf first."""
    return FRAME_SEPARATOR.join(f"{clean_name(name)}{LIB_SEPARATOR}{clean_name(lib)}" for name, lib in frames)


@dataclass(frozen=True)
class Functions:
    """Each row is a name and a lib. As `intern` makes them, rows are distinct, and sorted by name and then lib."""

    names: pa.Array
    libs: pa.Array
    files: pa.Array | None = None
    """With `lines`, this says where each function is in the source, or is null. Neither is part of a key."""
    lines: pa.Array | None = None

    @staticmethod
    def intern(
        names: pa.Array, libs: pa.Array, files: pa.Array | None = None, lines: pa.Array | None = None
    ) -> tuple[Ints, "Functions"]:
        """Return the row of each given pair, and the table. Of a function's several places, the first is kept."""
        (name_codes, distinct_names), (lib_codes, distinct_libs) = encode_sorted(names), encode_sorted(libs)
        rows, examples = encode_rows(name_codes, lib_codes)
        if files is not None and lines is not None:
            if len(examples) < len(rows):
                examples = _first_places(rows, files, lines)
            files, lines = files.take(examples).cast(pa.large_string()), lines.take(examples)
        return rows, Functions(
            distinct_names.take(name_codes[examples]).cast(pa.large_string()),
            distinct_libs.take(lib_codes[examples]).cast(pa.large_string()),
            files,
            lines,
        )

    @staticmethod
    def from_frames(frames: Sequence[NameAndLib]) -> tuple[Ints, "Functions"]:
        names, libs = (pa.array([clean_name(frame[n]) for frame in frames], pa.large_string()) for n in (0, 1))
        return Functions.intern(names, libs)

    @staticmethod
    def from_table(table: pa.Table) -> "Functions":
        return Functions(
            *(whole(table[name]) for name in ("name", "lib", "file", "line") if name in table.schema.names)
        )

    def to_table(self) -> pa.Table:
        files, lines = self.places()
        rows = np.arange(len(self), dtype=np.int32)
        return pa.table({"function": rows, "name": self.names, "lib": self.libs, "file": files, "line": lines})

    def __len__(self) -> int:
        return len(self.names)

    def places(self) -> tuple[pa.Array, pa.Array]:
        """Return the files and the lines, as nulls if the table has none."""
        if self.files is None or self.lines is None:
            return pa.nulls(len(self), pa.large_string()), pa.nulls(len(self), pa.int32())
        return self.files, self.lines

    def take(self, rows: Ints) -> "Functions":
        columns = (self.names, self.libs, self.files, self.lines)
        return Functions(*(column.take(rows) for column in columns if column is not None))

    def frames(self) -> list[NameAndLib]:
        return list(zip(self.names.to_pylist(), self.libs.to_pylist(), strict=True))

    def spell(self, stacks: Ragged) -> list[list[NameAndLib]]:
        frames = self.take(stacks.values).frames()
        return [frames[start:end] for start, end in zip(stacks.starts, stacks.ends, strict=True)]

    @cached_property
    def digests(self) -> Digests:
        """Hash each function's part of a canonical key."""
        keys = pc.binary_join_element_wise(self.names, self.libs, pa.scalar(LIB_SEPARATOR, pa.large_string()))
        return text_digests(keys)


def place_text(file: str, line: int) -> str:
    """Join a file and a line into one value for a column. "" and 0 mean unknown."""
    return f"{clean_name(file)}{LIB_SEPARATOR}{line}" if file or line else ""


def split_places(places: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the files and the lines, with nulls for what is unknown."""
    found = pc.extract_regex(places, rf"(?s)^(?P<file>.*){LIB_SEPARATOR}(?P<line>\d+)$")
    files, lines = pc.struct_field(found, "file"), pc.struct_field(found, "line").cast(pa.int32())
    return pc.if_else(pc.equal(files, ""), None, files), pc.if_else(pc.equal(lines, 0), None, lines)


def _first_places(rows: Ints, files: pa.Array, lines: pa.Array) -> Ints:
    """Pick for each function the frame with the least file and line, so that the order of the input does not matter."""
    file_rows, distinct = encode(files)
    ranks = np.append(numbers(pc.rank(distinct)).astype(np.int64), len(distinct) + 1)[file_rows]
    _, firsts = encode_rows(rows, ranks, numbers(lines, null=2**31 - 1))
    return firsts[run_starts(rows[firsts])]


def text_digests(texts: pa.Array) -> Digests:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, texts.cast(pa.large_binary()).to_pylist()), np.uint64, len(texts))


def placed_digests(function_digests: Digests, steps_from_leaf: Ints) -> Digests:
    """Return what a frame adds to its stack's digest, which is the sum over its frames, modulo 2**64."""
    placed = steps_from_leaf.astype(np.uint64)
    placed *= np.uint64(0x9E3779B97F4A7C15)
    placed += function_digests
    return mixed(placed)


def key_digests(signatures: Ragged, functions: Functions) -> Digests:
    """Hash each signature's canonical key to 64 bits. The hash is the same on any day and in any table."""
    function_digests = functions.digests
    digests = np.zeros(len(signatures), np.uint64)
    for rows, slab in signatures.slabs():
        steps = slab.spread(slab.ends - 1) - np.arange(len(slab.values))
        placed = placed_digests(function_digests.take(slab.values), steps)
        digests[rows] = slab.row_sums(placed.view(np.int64)).view(np.uint64)
    return digests
