"""Merge signatures into a tree in which stacks share their callers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.columns import NONE, Floats, Ints, numbers, run_starts
from hang_assets.stacks.ragged import Ragged

ROOT = 0
MAX_DEPTH = 65_536
MAX_FRAMES = 500_000_000


@dataclass(frozen=True)
class CallTree:
    """Each row is a node. Row 0 is the root, and every node comes after its prefix."""

    prefix: Ints
    function: Ints
    inline_depth: Ints
    """This is the greatest depth seen at the node."""
    inline_ratio: Floats
    """This is the share of hangs through the node in which it was inlined."""

    @staticmethod
    def from_table(table: pa.Table) -> "CallTree":
        return CallTree(*(numbers(table[name]) for name in CallTree.__dataclass_fields__))

    def to_table(self) -> pa.Table:
        return pa.table(vars(self))


def merge_into_tree(signatures: Ragged) -> tuple[Ints, Ints, Ragged]:
    """Return the nodes' prefixes and functions, and each signature as its path of nodes.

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
    """Return the node at which each path ends, which is the root for an empty one."""
    nodes = np.full(len(paths), ROOT, np.int32)
    filled = paths.lengths > 0
    nodes[filled] = paths.values[paths.ends[filled] - 1]
    return nodes


def paths_to(nodes: Ints, prefix: Ints) -> Ragged:
    """Return the nodes from below the root down to each given one. Every prefix must come before its node."""
    nodes, prefix = np.maximum(nodes, ROOT), np.append(ROOT, np.maximum(prefix[1:], ROOT))
    lengths = _depths(prefix)[nodes]
    # A small tree can stand for stacks that are quadratically large.
    if lengths.max(initial=0) > MAX_DEPTH or lengths.sum() > MAX_FRAMES:
        raise UnreadableInputError(f"its stacks are past the limit of {MAX_DEPTH:,} frames, or {MAX_FRAMES:,} in all")
    paths = Ragged.of(lengths, np.empty(lengths.sum(), np.int32))
    positions = paths.ends
    while (going := nodes > ROOT).any():
        positions, nodes = positions[going] - 1, nodes[going]
        paths.values[positions] = nodes
        nodes = prefix[nodes]
    return paths


def _depths(prefix: Ints) -> Ints:
    """Each node's ancestor is twice as far on each pass."""
    depths: Ints = np.minimum(np.arange(len(prefix)), 1)
    while prefix.any():
        depths, prefix = depths + depths[prefix], prefix[prefix]
    return depths
