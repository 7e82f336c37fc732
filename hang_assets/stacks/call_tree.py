"""Signatures as a tree in which stacks share their callers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import NONE, Floats, Ints, numbers, run_starts
from hang_assets.stacks.ragged import Ragged

ROOT = 0


@dataclass(frozen=True)
class CallTree:
    """One row a node. Row 0 is the root, and every node comes after its prefix."""

    prefix: Ints
    function: Ints
    inline_depth: Ints
    """The greatest seen at the node."""
    inline_ratio: Floats
    """The share of hangs through the node in which it was inlined."""

    @staticmethod
    def from_table(table: pa.Table) -> "CallTree":
        return CallTree(*(numbers(table[name]) for name in CallTree.__dataclass_fields__))

    def to_table(self) -> pa.Table:
        return pa.table(vars(self))


def merge_into_tree(signatures: Ragged) -> tuple[Ints, Ints, Ragged]:
    """The nodes' prefixes and functions, and each signature as its path of nodes.

    The signatures are in dictionary order, so those that share a node are neighbours at its level.
    """
    prefixes, functions = [np.array([NONE], np.int32)], [np.array([NONE], np.int32)]
    paths = np.empty(len(signatures.values), np.int32)
    positions, ends = signatures.starts, signatures.ends
    nodes = np.full(len(signatures), ROOT, np.int32)
    node_count = 1
    while (going := positions < ends).any():
        positions, ends, parents = positions[going], ends[going], nodes[going]
        callees = signatures.values.take(positions)
        new = run_starts(parents) | run_starts(callees)
        nodes = np.cumsum(new, dtype=np.int32) + np.int32(node_count - 1)
        paths[positions] = nodes
        prefixes.append(parents[new])
        functions.append(callees[new])
        node_count = int(nodes[-1]) + 1
        positions = positions + 1
    return np.concatenate(prefixes), np.concatenate(functions), Ragged(signatures.offsets, paths)


def path_ends(paths: Ragged) -> Ints:
    """The node at which each path ends; the root for an empty one."""
    nodes = np.full(len(paths), ROOT, np.int32)
    filled = paths.lengths > 0
    nodes[filled] = paths.values[paths.ends[filled] - 1]
    return nodes


def paths_to(nodes: Ints, prefix: Ints) -> Ragged:
    """The nodes from below the root down to each given one. Every prefix must come before its node."""
    levels = []
    rows = np.arange(len(nodes))
    lengths = np.zeros(len(nodes), np.int64)
    while (going := nodes > ROOT).any():
        rows, nodes = rows[going], nodes[going]
        levels.append((rows, nodes))
        lengths[rows] += 1
        nodes = prefix[nodes]
    paths = Ragged.of(lengths, np.empty(lengths.sum(), np.int32))
    for steps, (rows, nodes) in enumerate(levels, start=1):
        paths.values[paths.ends[rows] - steps] = nodes
    return paths
