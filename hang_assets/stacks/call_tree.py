"""Merge signatures into a tree in which stacks share their callers.

Signatures are in dictionary order, and nodes are numbered as the signatures first reach them, which is depth first:

    main              1 main
    main load         2 ├─ load
    main load parse   3 │  └─ parse
    main save         4 └─ save

So a tree can be built for one range of signatures at a time. Two ranges share only the path along which they meet.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.columns import NONE, Floats, Ints, run_starts
from hang_assets.stacks.ragged import Ragged

ROOT = 0
MAX_DEPTH = 65_536
MAX_FRAMES = 500_000_000


@dataclass(frozen=True)
class CallTree:
    """Each row is a node, and row 0 is the root."""

    prefix: Ints
    function: Ints
    inline_depth: Ints
    """This is the greatest depth seen at the node."""
    count: Floats
    inlined_count: Floats
    """So many hangs pass through the node, and in so many of them it was inlined."""

    def to_table(self) -> pa.Table:
        ratio = np.divide(self.inlined_count, self.count, out=np.zeros(len(self.count)), where=self.count > 0)
        columns = {"prefix": self.prefix, "function": self.function, "inline_depth": self.inline_depth}
        return pa.table(columns | {"inline_ratio": ratio.round(2)})


def merge_into_tree(signatures: Ragged) -> tuple[Ints, Ints, Ragged]:
    """Return the nodes' prefixes and functions, and each signature as its path of nodes."""
    # A node is at first known by the position at which it begins. Signatures that share it are neighbours.
    values = signatures.values
    beginnings, begins = np.empty(len(values), np.int32), np.zeros(len(values), np.bool_)
    positions, ends = signatures.starts, signatures.ends
    nodes = np.full(len(signatures), NONE)
    while (going := positions < ends).any():
        positions, ends = positions[going], ends[going]
        new = run_starts(nodes[going]) | run_starts(values.take(positions))
        nodes = np.maximum.accumulate(positions * new)
        beginnings[positions] = nodes
        positions = positions + 1
    begins[beginnings] = True
    paths = np.cumsum(begins, dtype=np.int32).take(beginnings)
    callers = np.append(np.int32(ROOT), paths)
    callers[signatures.starts] = ROOT
    firsts, none = np.flatnonzero(begins), np.int32(NONE)
    return np.append(none, callers[firsts]), np.append(none, values[firsts]), Ragged(signatures.offsets, paths)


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
