"""The table of functions that stacks point into, and the keys that name a stack outside it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from hang_assets.stacks.columns import Digests, Ints, encode_rows, encode_sorted, whole
from hang_assets.stacks.ragged import Ragged

FRAME_SEPARATOR = "\x1e"
LIB_SEPARATOR = "\x1f"
UNSYMBOLICATED = "<unsymbolicated>"

NameAndLib = tuple[str, str]


def clean_name(name: str) -> str:
    """Without the separators, so that a canonical key can be read in only one way."""
    return name.replace(FRAME_SEPARATOR, "\ufffd").replace(LIB_SEPARATOR, "\ufffd")


def canonical_key(frames: Iterable[Sequence[str]]) -> str:
    """The key that dashboards join on. Frames are `[name, lib]`, leaf first."""
    return FRAME_SEPARATOR.join(f"{clean_name(name)}{LIB_SEPARATOR}{clean_name(lib)}" for name, lib in frames)


@dataclass(frozen=True)
class Functions:
    """Distinct (name, lib) pairs, sorted by name and then lib."""

    names: pa.Array
    libs: pa.Array

    @staticmethod
    def intern(names: pa.Array, libs: pa.Array) -> tuple[Ints, "Functions"]:
        """The row of each given pair, and the table."""
        (name_codes, distinct_names), (lib_codes, distinct_libs) = encode_sorted(names), encode_sorted(libs)
        rows, examples = encode_rows(name_codes, lib_codes)
        return rows, Functions(
            distinct_names.take(name_codes[examples]).cast(pa.large_string()),
            distinct_libs.take(lib_codes[examples]).cast(pa.large_string()),
        )

    @staticmethod
    def from_frames(frames: Sequence[NameAndLib]) -> tuple[Ints, "Functions"]:
        names, libs = (pa.array([clean_name(frame[n]) for frame in frames], pa.large_string()) for n in (0, 1))
        return Functions.intern(names, libs)

    @staticmethod
    def from_table(table: pa.Table) -> "Functions":
        return Functions(whole(table["name"]), whole(table["lib"]))

    def to_table(self) -> pa.Table:
        return pa.table({"function": np.arange(len(self), dtype=np.int32), "name": self.names, "lib": self.libs})

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: Ints) -> "Functions":
        return Functions(self.names.take(rows), self.libs.take(rows))

    def frames(self) -> list[NameAndLib]:
        return list(zip(self.names.to_pylist(), self.libs.to_pylist(), strict=True))

    def spell(self, stacks: Ragged) -> list[list[NameAndLib]]:
        frames = self.take(stacks.values).frames()
        return [frames[start:end] for start, end in zip(stacks.starts, stacks.ends, strict=True)]

    def digests(self) -> Digests:
        """A hash of each function's part of a canonical key."""
        keys = pc.binary_join_element_wise(self.names, self.libs, pa.scalar(LIB_SEPARATOR, pa.large_string()))
        return text_digests(keys)


def text_digests(texts: pa.Array) -> Digests:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, texts.cast(pa.large_binary()).to_pylist()), np.uint64, len(texts))


def placed_digests(function_digests: Digests, steps_from_leaf: Ints) -> Digests:
    """What a frame adds to its stack's digest. The digest of a key is the sum over its frames, modulo 2**64."""
    mixed = steps_from_leaf.astype(np.uint64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed += function_digests
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(29)
    return mixed


def key_digests(signatures: Ragged, functions: Functions) -> Digests:
    """A 64-bit hash of each signature's canonical key. It is the same on any day and in any table."""
    function_digests = functions.digests()
    digests = np.zeros(len(signatures), np.uint64)
    for rows, slab in signatures.slabs():
        steps = slab.spread(slab.ends - 1) - np.arange(len(slab.values))
        placed = placed_digests(function_digests.take(slab.values), steps)
        digests[rows] = slab.row_sums(placed.view(np.int64)).view(np.uint64)
    return digests
