"""One thread's day is its signatures, and the hangs charged to each. It is worked on in pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.call_tree import CallTree, merge_into_tree, path_ends
from hang_assets.stacks.columns import Floats, Ints, Mask, Numbers, encode_sorted, numbers, stable_order, sum_by
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.workers import map_in_threads

Result = TypeVar("Result")


@dataclass(frozen=True)
class Calls:
    """A value of a symbolicated stack stands for a function, and how deeply it was inlined there."""

    functions: Functions
    function: Ints
    inline_depth: Ints

    def only(self, used: Mask) -> "Calls":
        """Keep the functions of the marked calls, in their order. The other calls are then of no use."""
        kept = np.zeros(len(self.functions), np.bool_)
        kept[self.function[used]] = True
        rows = np.cumsum(kept, dtype=np.int32) - 1
        return Calls(self.functions.take(np.flatnonzero(kept)), rows[self.function], self.inline_depth)


@dataclass(frozen=True)
class ThreadProfile:
    """This is a whole thread, or one piece of it. The same hangs give the same signatures in any order."""

    name: str
    functions: Functions
    signatures: Ragged
    """The values are rows of `functions`, root first. Signatures are distinct, and in dictionary order."""
    hangs: pa.Table
    """They are in order of `signature`, and have `weight`, `count`, `annotations` (JSON), `platform` and `client`."""

    @cached_property
    def signature_of_hang(self) -> Ints:
        return numbers(self.hangs["signature"])

    @cached_property
    def weights(self) -> Ints:
        return self._by_signature("weight")

    @cached_property
    def counts(self) -> Floats:
        return self._by_signature("count")

    def _by_signature(self, column: str) -> Numbers:
        return sum_by(self.signature_of_hang, numbers(self.hangs[column]), len(self.signatures))


@dataclass(frozen=True)
class ThreadPieces:
    """A piece is a range of a thread's signatures, with their hangs. Each is read only when it is worked on."""

    name: str
    functions: Functions
    is_noise: Mask
    """It marks the functions that the rules call noise."""
    count: int
    read_signatures: Callable[[int], Ragged]
    read_hangs: Callable[[int, Sequence[str]], pa.Table]
    """It reads some columns. A hang's `signature` is a row of its own piece."""
    workers: int = 1

    @staticmethod
    def of_one(profile: ThreadProfile, is_noise: Mask) -> "ThreadPieces":
        return ThreadPieces(
            profile.name,
            profile.functions,
            is_noise,
            1,
            lambda _: profile.signatures,
            lambda _, columns: profile.hangs.select(columns),
        )

    def profile(self, piece: int, columns: Sequence[str]) -> ThreadProfile:
        hangs = self.read_hangs(piece, ["signature", *columns])
        return ThreadProfile(self.name, self.functions, self.read_signatures(piece), hangs)

    def map(self, work: Callable[[int], Result]) -> Iterator[Result]:
        """Call `work` with each number from 0 to `count`, side by side, and yield the results in order."""
        return map_in_threads(work, range(self.count), self.workers)

    def distinct(self, column: str) -> pa.Array:
        """Return the sorted values that the hangs have in a column without nulls."""
        found = self.map(lambda piece: encode_sorted(self.read_hangs(piece, [column])[column])[1])
        return pc.unique(pa.chunked_array(found)).sort()


class MergedStacks:
    """It merges trimmed stacks that repeat, or differ only in their inlining. Each must have a hang."""

    def __init__(self, calls: Calls, stacks: Ragged, stack_of_hang: Ints, hangs: pa.Table) -> None:
        self._calls, self._stacks, self._stack_of_hang, self._hangs = calls, stacks, stack_of_hang, hangs
        self._signature_of_stack, self._signatures = stacks.map(calls.function).distinct_sorted()

    def profile(self, name: str) -> ThreadProfile:
        signature_of_hang = self._signature_of_stack[self._stack_of_hang]
        hangs = self._hangs.add_column(0, "signature", pa.array(signature_of_hang))
        return ThreadProfile(name, self._calls.functions, self._signatures, hangs.take(stable_order(signature_of_hang)))

    def tree(self) -> tuple[CallTree, Ints]:
        """Return the signatures' tree, and the node at which each of them ends."""
        prefix, function, paths = merge_into_tree(self._signatures)
        stack_counts = sum_by(self._stack_of_hang, numbers(self._hangs["count"]), len(self._stacks))
        signature_counts = sum_by(self._signature_of_stack, stack_counts, len(self._signatures))
        counts = sum_by(paths.values, paths.spread(signature_counts), len(prefix))

        inlined_counts, greatest_depths = np.zeros(len(prefix)), np.zeros(len(prefix), np.int16)
        depths = self._calls.inline_depth.astype(np.int16)
        for rows, slab in self._stacks.slabs():
            depth = depths.take(slab.values)
            inlined = np.flatnonzero(depth)
            nodes = paths.take(self._signature_of_stack[rows]).values.take(inlined).astype(np.intp)
            np.add.at(inlined_counts, nodes, slab.spread(stack_counts[rows]).take(inlined))
            np.maximum.at(greatest_depths, nodes, depth.take(inlined))
        return CallTree(prefix, function, greatest_depths, counts, inlined_counts), path_ends(paths)
