"""A day's outline is the heavy part of its call tree. It is light enough for a comparison to load weeks of them."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.files.blocks import block
from hang_assets.dashboard.files.tree_sums import TreeSums
from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import Ints, Numbers

NODES_IN_ALL = 30_000
FEWEST_NODES = 1000
"""The label sets share NODES_IN_ALL, and each keeps at least this many."""

HeavyNodes = tuple[Ints, Numbers, bool]
"""These are the nodes that are kept, their weights, and whether none was left out."""


def heavy_nodes(weights: Numbers, label_sets: int) -> HeavyNodes:
    """No node outweighs its caller, so those that are kept are a tree too."""
    most, used = max(NODES_IN_ALL // label_sets, FEWEST_NODES), weights[weights > 0]
    floor = np.partition(used, -most - 1)[-most - 1] if len(used) > most else 0
    kept = weights > floor
    kept[ROOT] = True
    return np.flatnonzero(kept), weights[kept], not floor


def outline_block(tree: TreeSums, names: pa.ChunkedArray, by_set: Mapping[int, HeavyNodes]) -> bytes:
    """The names are those of the tree's functions."""
    nodes, weights, are_whole = zip(*by_set.values(), strict=True)
    kept, rows = np.unique(np.concatenate(nodes), return_inverse=True)
    functions, function_of_node = np.unique(tree.function[kept[ROOT + 1 :]], return_inverse=True)
    return block(
        callees=np.bincount(kept.searchsorted(tree.prefix[kept[ROOT + 1 :]]), minlength=len(kept)),
        function=np.append(0, function_of_node),
        id=tree.function_ids[functions],
        name=names.take(functions).to_pylist(),
        node=rows,
        label_set=np.repeat(list(by_set), [len(own) for own in nodes]),
        weight=np.concatenate(weights),
        is_whole=all(are_whole),
    )
