"""A day's outline is the heavy part of its call tree. It is light enough for a comparison to load weeks of them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.files.blocks import block
from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import Ints, Mask, encode_rows, sum_by

NODES_IN_ALL = 30_000
FEWEST_NODES = 1000
"""The label sets share NODES_IN_ALL, and each keeps at least this many."""


class WeighedNodes(NamedTuple):
    node: Ints
    prefix: Ints
    """Both are rows of the whole thread's tree."""
    function: Ints
    weight: Ints
    is_shared: Mask
    """Other pieces of the day add to its weight."""

    def take(self, rows: Ints) -> "WeighedNodes":
        return WeighedNodes._make(column.take(rows) for column in self)


class TreeOutline:
    """It takes a day's tree piece by piece, and holds only the nodes that may still turn out heavy."""

    def __init__(self, label_sets: int) -> None:
        self._most = max(NODES_IN_ALL // label_sets, FEWEST_NODES)
        self._by_set: dict[int, WeighedNodes] = {}

    def candidates(self, nodes: WeighedNodes) -> WeighedNodes:
        """Keep the shared nodes, and the heaviest others. One more than fits says how heavy the rest must be."""
        others = np.flatnonzero((nodes.weight > 0) & ~nodes.is_shared)
        if len(others) > self._most:
            others = others[np.argpartition(nodes.weight.take(others), -self._most - 1)[-self._most - 1 :]]
        return nodes.take(np.append(np.flatnonzero(nodes.is_shared), others))

    def add(self, label_set: int, nodes: WeighedNodes) -> None:
        if label_set in self._by_set:
            nodes = _joined([self._by_set[label_set], nodes])
        self._by_set[label_set] = self.candidates(nodes)

    def block(self, function_ids: Ints, names: pa.ChunkedArray) -> bytes:
        """The ids and names are those of the thread's functions."""
        label_sets = sorted(self._by_set)
        by_set, are_whole = zip(*(self._heavy(self._by_set[own]) for own in label_sets), strict=True)
        cells = _joined(list(by_set))
        node_of_cell, examples = encode_rows(cells.node)
        tree = cells.take(examples)
        functions, function_of_node = np.unique(tree.function[ROOT + 1 :], return_inverse=True)
        return block(
            caller=tree.node.searchsorted(tree.prefix),
            function=np.append(0, function_of_node),
            id=function_ids[functions],
            name=names.take(functions).to_pylist(),
            node=node_of_cell,
            label_set=np.repeat(label_sets, [len(own.node) for own in by_set]),
            weight=cells.weight,
            is_whole=all(are_whole),
        )

    def _heavy(self, candidates: WeighedNodes) -> tuple[WeighedNodes, bool]:
        """Also say whether none is left out. No node outweighs its caller, so those that are kept are a tree too."""
        rows, examples = encode_rows(candidates.node)
        nodes = candidates.take(examples)._replace(weight=sum_by(rows, candidates.weight, len(examples)))
        floor = np.sort(nodes.weight)[-self._most - 1] if len(examples) > self._most else 0
        return nodes.take(np.flatnonzero((nodes.weight > floor) | (nodes.node == ROOT))), not floor


def _joined(parts: list[WeighedNodes]) -> WeighedNodes:
    return WeighedNodes(*map(np.concatenate, zip(*parts, strict=True)))
