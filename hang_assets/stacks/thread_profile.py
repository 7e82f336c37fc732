"""One thread's day is its signatures, their tree, and the hangs charged to each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.stacks.call_tree import CallTree, merge_into_tree, path_ends
from hang_assets.stacks.columns import Digests, Floats, Ints, Numbers, encode, numbers, sum_by
from hang_assets.stacks.functions import Functions, key_digests
from hang_assets.stacks.ragged import Ragged


@dataclass(frozen=True)
class Calls:
    """A value of a symbolicated stack stands for a function, and how deeply it was inlined there."""

    functions: Functions
    function: Ints
    inline_depth: Ints


class ProfileTables(NamedTuple):
    functions: pa.Table
    signatures: pa.Table
    nodes: pa.Table
    hangs: pa.Table


@dataclass(frozen=True)
class ThreadProfile:
    """The same hangs give the same functions, signatures and tree, row for row, in whatever order they came."""

    name: str
    functions: Functions
    signatures: Ragged
    """The values are rows of `functions`, root first. Signatures are distinct, and in dictionary order."""
    signature_nodes: Ints
    tree: CallTree
    hangs: pa.Table
    """The columns include `signature`, `weight`, `count`, `annotations` (JSON), `platform` and `client`."""

    @cached_property
    def signature_of_hang(self) -> Ints:
        return numbers(self.hangs["signature"])

    @cached_property
    def weights(self) -> Ints:
        return self._by_signature("weight")

    @cached_property
    def counts(self) -> Floats:
        return self._by_signature("count")

    @cached_property
    def keys(self) -> Digests:
        return key_digests(self.signatures, self.functions)

    @cached_property
    def client_of_hang(self) -> Ints:
        """Number the clients from 0, with NONE for a hang without one."""
        return encode(self.hangs["client"])[0]

    def _by_signature(self, column: str) -> Numbers:
        return sum_by(self.signature_of_hang, numbers(self.hangs[column]), len(self.signatures))

    def to_tables(self) -> ProfileTables:
        signatures = {
            "signature": np.arange(len(self.signatures), dtype=np.int32),
            "functions": self.signatures.to_arrow(),
            "node": self.signature_nodes,
        }
        return ProfileTables(self.functions.to_table(), pa.table(signatures), self.tree.to_table(), self.hangs)

    @staticmethod
    def from_tables(name: str, tables: ProfileTables) -> "ThreadProfile":
        return ThreadProfile(
            name,
            Functions.from_table(tables.functions),
            Ragged.from_arrow(tables.signatures["functions"]),
            numbers(tables.signatures["node"]),
            CallTree.from_table(tables.nodes),
            tables.hangs,
        )


def build_thread_profile(
    name: str, calls: Calls, stacks: Ragged, stack_of_hang: Ints, hangs: pa.Table
) -> ThreadProfile:
    """Merge trimmed stacks that differ only in their inlining. Every stack has at least one hang."""
    signature_of_stack, signatures = stacks.map(calls.function).distinct_sorted()
    used = np.zeros(len(calls.functions), np.bool_)
    used[signatures.values] = True
    signatures = signatures.map(np.cumsum(used) - 1)
    prefix, function, paths = merge_into_tree(signatures)

    stack_counts = sum_by(stack_of_hang, numbers(hangs["count"]), len(stacks))
    through, inlined = np.zeros(len(prefix)), np.zeros(len(prefix))
    greatest_depth = np.zeros(len(prefix), np.int16)
    depths = calls.inline_depth.astype(np.int16)
    for rows, slab in stacks.slabs():
        nodes = paths.take(signature_of_stack[rows]).values.astype(np.intp)
        counts, depth = slab.spread(stack_counts[rows]), depths.take(slab.values)
        np.add.at(through, nodes, counts)
        np.add.at(inlined, nodes, counts * (depth > 0))
        np.maximum.at(greatest_depth, nodes, depth)
    ratio = np.divide(inlined, through, out=inlined, where=through > 0).round(2)

    return ThreadProfile(
        name,
        calls.functions.take(np.flatnonzero(used)),
        signatures,
        path_ends(paths),
        CallTree(prefix, function, greatest_depth, ratio),
        hangs.add_column(0, "signature", pa.array(signature_of_stack[stack_of_hang])),
    )
