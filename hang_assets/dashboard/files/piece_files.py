"""Turn one piece of a day into a block of the day's tree, a block of its hangs, and some sums.

From the tree and the hangs the page works out any figure under any filters. No hang says who sent it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.files.blocks import block
from hang_assets.dashboard.files.hang_texts import MOST_ANNOTATIONS, HangTexts
from hang_assets.dashboard.files.keyed_sums import KeyedSums
from hang_assets.dashboard.files.outline import TreeOutline, WeighedNodes
from hang_assets.dashboard.files.tree_sums import TreeSums
from hang_assets.dashboard.files.whole_tables import WholeTables
from hang_assets.spill import Spill, SpilledRows
from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import NONE, Ints, Numbers, numbers, sum_by
from hang_assets.warehouse import tables
from hang_assets.warehouse.pieces import StoredPiece

_HANG_COLUMNS = ["signature", "runnable", "annotations", "labels", "weight", "count", "client"]
_MOSTLY = 0.5
_INLINED, _OUTERMOST = np.uint8(1), np.uint8(2)


class SetSums(NamedTuple):
    label_set: int
    inclusive: KeyedSums
    """A key is an id times the number of label sets, plus the set."""
    heavy: WeighedNodes


class PieceFiles(NamedTuple):
    tree: bytes
    hangs: bytes
    cells: KeyedSums
    """A cell is a hotspot in one label set. Its key is the hotspot times the number of sets, plus the set."""
    annotated: KeyedSums
    """A key is a cell's times MOST_ANNOTATIONS, plus an annotation. A hang counts under each that it has."""
    by_set: list[SetSums]
    senders: list[SpilledRows]
    """These are each hang's cell and client, dealt by client into as many buckets as there are pieces."""


@dataclass(frozen=True)
class PieceReader:
    whole: WholeTables
    texts: HangTexts
    outline: TreeOutline
    shared_nodes: Ints
    """More than one piece has these."""
    spill: Spill
    buckets: int

    def read(self, piece: StoredPiece) -> PieceFiles:
        whole, hangs = self.whole, piece.read(tables.HANGS, _HANG_COLUMNS)
        nodes = piece.read(tables.NODES, ["prefix", "function", "inline_ratio"])
        tree, thread_rows = self._own_tree(piece, nodes)
        signature = numbers(hangs["signature"]) - np.intp(piece.signatures.start)
        hotspot = whole.hotspot_of(piece.read(tables.SIGNATURE_HOTSPOTS, ["hotspot"])["hotspot"])
        label_set = whole.label_set_of(hangs["labels"])
        annotation_set = self.texts.annotation_set_of(hangs["annotations"])
        amounts = {name: numbers(hangs[name]) for name in ("weight", "count")}
        cell = (hotspot * len(whole.label_sets)).take(signature) + label_set
        hangs_block = block(
            rows=np.bincount(signature, minlength=len(hotspot)),
            hotspot=hotspot,
            leaf=whole.leaves_of(tree.node_of_signature, tree.prefix, tree.function),
            label_set=label_set,
            annotation_set=annotation_set,
            runnable=self.texts.runnable_of(hangs["runnable"]),
            **amounts,
        )
        return PieceFiles(
            _tree_block(tree, nodes),
            hangs_block,
            *self._cell_sums(cell, annotation_set, amounts),
            list(self._set_sums(tree, thread_rows, signature, label_set, amounts)),
            self._senders(cell, hangs["client"]),
        )

    def _own_tree(self, piece: StoredPiece, nodes: pa.Table) -> tuple[TreeSums, Ints]:
        """Make a tree of the piece's nodes and of the path that leads to them. Also give their rows in the thread."""
        is_first = piece.nodes.start == ROOT
        path = np.empty(0, np.int64) if is_first else np.append(ROOT, piece.shared_nodes)
        path_functions = np.empty(0, np.int64) if is_first else np.append(NONE, piece.shared_functions)

        def renumbered(rows: Ints) -> Ints:
            own = rows + np.int64(len(path) - piece.nodes.start)
            on_path = np.flatnonzero(rows < piece.nodes.start)
            own[on_path] = path.searchsorted(rows[on_path])
            return own

        tree = TreeSums(
            np.append(np.arange(len(path)) - 1, renumbered(numbers(nodes["prefix"]))),
            np.append(path_functions, numbers(nodes["function"])),
            renumbered(numbers(piece.read(tables.SIGNATURES, ["node"])["node"])),
            self.whole.id_of_function,
        )
        return tree, np.append(path, np.arange(piece.nodes.start, piece.nodes.stop))

    def _cell_sums(self, cell: Ints, annotation_set: Ints, amounts: dict[str, Numbers]) -> tuple[KeyedSums, KeyedSums]:
        sets = self.texts.annotation_sets
        finest = KeyedSums(cell * len(sets) + annotation_set, amounts).summed()
        cell, held = finest.keys // len(sets), sets.take(finest.keys % len(sets))
        keys, weights = held.spread(cell) * MOST_ANNOTATIONS + held.values, held.spread(finest.amounts["weight"])
        return KeyedSums(cell, finest.amounts).summed(), KeyedSums(keys, {"weight": weights}).summed()

    def _set_sums(
        self, tree: TreeSums, thread_rows: Ints, signature: Ints, label_set: Ints, amounts: dict[str, Numbers]
    ) -> Iterator[SetSums]:
        prefix, is_shared = thread_rows.take(np.maximum(tree.prefix, ROOT)), np.isin(thread_rows, self.shared_nodes)
        for own in np.flatnonzero(np.bincount(label_set)).tolist():
            hangs = np.flatnonzero(label_set == own)
            signatures, size = signature.take(hangs), len(tree.node_of_signature)
            sums = {name: sum_by(signatures, column.take(hangs), size) for name, column in amounts.items()}
            by_id = {name: tree.by_id(column) for name, column in sums.items()}
            seen = np.flatnonzero((by_id["weight"] > 0) | (by_id["count"] > 0))
            keys = tree.ids.take(seen) * len(self.whole.label_sets) + own
            nodes = WeighedNodes(thread_rows, prefix, tree.function, tree.by_node(sums["weight"]), is_shared)
            inclusive = KeyedSums(keys, {name: column.take(seen) for name, column in by_id.items()})
            yield SetSums(own, inclusive, self.outline.candidates(nodes))

    def _senders(self, cell: Ints, clients: pa.ChunkedArray) -> list[SpilledRows]:
        if clients.null_count:
            cell, clients = cell[numbers(clients.is_valid())], clients.drop_null()
        client = numbers(clients)
        buckets = (client % np.uint64(self.buckets)).astype(np.intp)
        return self.spill.deal({"cell": cell, "client": client}, buckets, self.buckets)


def _tree_block(tree: TreeSums, nodes: pa.Table) -> bytes:
    """A signature keeps some frames of the one before it, and adds the next few nodes."""
    first = len(tree.prefix) - len(nodes)
    added = np.diff(tree.node_of_signature, prepend=max(first - 1, ROOT))
    return block(
        function=np.maximum(tree.function[first:], 0),
        flags=(numbers(nodes["inline_ratio"]) >= _MOSTLY) * _INLINED + tree.is_outermost[first:] * _OUTERMOST,
        kept=tree.depths().take(tree.node_of_signature) - added,
        added=added,
    )
