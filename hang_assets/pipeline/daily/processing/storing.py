"""Merge a thread's pieces side by side, and write them end to end as its tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from hang_assets.leaf_grouping.groups import leaf_functions
from hang_assets.mozilla.timeseries import TOP_COUNT
from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.pipeline.daily.processing.threads import CutThread
from hang_assets.spill import Spill, SpilledRows
from hang_assets.stacks.call_tree import ROOT, CallTree
from hang_assets.stacks.columns import NONE, Digests, Ints, Mask, distinct_by, encode, numbers
from hang_assets.stacks.daily.writing import AFFECTED_SIGNATURES
from hang_assets.stacks.functions import key_digests
from hang_assets.stacks.interning import distinct_numbers
from hang_assets.stacks.thread_profile import MergedStacks, ThreadProfile
from hang_assets.warehouse import tables
from hang_assets.workers import map_in_threads

_HEAVIEST = max(TOP_COUNT + 1, AFFECTED_SIGNATURES)
"""The timeseries leaves out the empty signature, so it may need one more."""


@dataclass(frozen=True)
class _MergedPiece:
    """Its signatures and nodes are numbered as if it were the whole thread."""

    profile: ThreadProfile
    tree: CallTree
    signature_nodes: Ints
    signatures: pa.Table
    heaviest: pa.Table
    clients: Digests


def store_thread(job: Job, name: str, thread: CutThread, folder: Path) -> int:
    """Return the number of its signatures."""
    functions = thread.calls.functions
    noise_classes = job.rules.noise_classes(functions)
    tables.FUNCTIONS.write(folder, functions.to_table().append_column("noise_class", pa.array(noise_classes)))
    joiner, signature_count, heaviest = _TreeJoiner(job.spill), 0, tables.HEAVIEST.schema.empty_table()
    pieces: list[dict[str, object]] = []

    def write(piece: _MergedPiece) -> Digests:
        nonlocal signature_count, heaviest
        profile, first = piece.profile, np.int32(signature_count)
        nodes, described = joiner.add(piece.tree, piece.profile)
        rows = np.arange(first, first + len(profile.signatures), dtype=np.int32)
        write_signatures(
            piece.signatures.append_column("signature", [rows]).append_column("node", [nodes[piece.signature_nodes]])
        )
        write_hangs(profile.hangs.set_column(0, "signature", [profile.signature_of_hang + first]))
        pieces.append(described | {"signatures": len(rows), "hangs": len(profile.hangs)})
        heaviest = _heaviest(pa.concat_tables([heaviest, piece.heaviest]))
        signature_count += len(rows)
        return piece.clients

    merged = map_in_threads(
        lambda n: _merge(name, thread.piece(n), noise_classes != NONE), range(len(thread)), job.workers
    )
    with tables.SIGNATURES.writing(folder) as write_signatures, tables.HANGS.writing(folder) as write_hangs:
        clients = distinct_numbers(map(write, merged), np.uint64)
    with tables.NODES.writing(folder) as write_nodes:
        for tree in joiner.trees():
            write_nodes(tree.to_table())
    tables.PIECES.write(folder, pa.Table.from_pylist(pieces))
    tables.HEAVIEST.write(folder, heaviest)
    tables.CLIENTS.write(folder, pa.table({"client": clients}))
    return signature_count


def _merge(name: str, stacks: MergedStacks, is_noise: Mask) -> _MergedPiece:
    profile = stacks.profile(name)
    signatures = pa.table(
        {
            "functions": profile.signatures.to_arrow(),
            "leaf_function": leaf_functions(profile.signatures, is_noise),
            "key_digest": key_digests(profile.signatures, profile.functions),
            "weight": profile.weights,
            "count": profile.counts,
        }
    )
    client_of_hang, clients = encode(profile.hangs["client"])
    client_counts = distinct_by(profile.signature_of_hang, client_of_hang, len(signatures))
    listed = [signatures["key_digest"], signatures["weight"], client_counts, signatures["functions"]]
    heaviest = _heaviest(pa.table(listed, schema=tables.HEAVIEST.schema))
    return _MergedPiece(profile, *stacks.tree(), signatures, heaviest, numbers(clients))


def _heaviest(signatures: pa.Table) -> pa.Table:
    """Ties keep their order, which is that of the signatures."""
    return signatures.take(np.argsort(-numbers(signatures["weight"]), kind="stable")[:_HEAVIEST])


class _TreeJoiner:
    """It joins the trees of a thread's pieces, in order, into one."""

    def __init__(self, spill: Spill) -> None:
        self._spill, self._node_count = spill, 0
        self._last_nodes = self._last_functions = np.empty(0, np.int32)
        self._own: list[SpilledRows] = []
        self._shared: list[tuple[Ints, CallTree]] = []

    def add(self, tree: CallTree, profile: ThreadProfile) -> tuple[Ints, dict[str, object]]:
        """Return the whole tree's node for each of this one's, and what the table of pieces says of its nodes."""
        first = profile.signatures.values[: profile.signatures.lengths[0]]
        common = min(len(first), len(self._last_functions))
        depth = int(np.argmax(np.append(first[:common] != self._last_functions[:common], True)))
        # The first signature's nodes come first, so the shared ones are the root and the next few.
        shared = np.append(ROOT, self._last_nodes[:depth]) if self._own else np.empty(0, np.int32)
        own_count = len(tree.prefix) - len(shared)
        nodes = np.append(shared, self._node_count + np.arange(own_count)).astype(np.int32)
        columns = vars(replace(tree, prefix=np.append(nodes, np.int32(NONE))[tree.prefix]))
        self._own.append(self._spill.keep({name: column[len(shared) :] for name, column in columns.items()}))
        self._shared.append((shared, CallTree(**{name: own[: len(shared)].copy() for name, own in columns.items()})))
        self._node_count += own_count

        # The last signature ends at the last node.
        path = [len(tree.prefix) - 1]
        while path[-1] != ROOT:
            path.append(int(tree.prefix[path[-1]]))
        self._last_nodes, self._last_functions = nodes[path[-2::-1]], tree.function[path[-2::-1]]
        return nodes, {
            "nodes": own_count,
            "shared_nodes": shared[1:].tolist(),
            "shared_functions": first[:depth].tolist(),
        }

    def trees(self) -> Iterator[CallTree]:
        """Yield each piece's own nodes, with what later pieces added to them."""
        nodes = np.concatenate([shared for shared, _ in self._shared])
        later = {
            name: np.concatenate([getattr(tree, name) for _, tree in self._shared])
            for name in ("count", "inlined_count", "inline_depth")
        }
        first = 0
        for own in self._own:
            tree, mine = CallTree(**own.read()), (nodes >= first) & (nodes < first + len(own))
            for name, combine in (("count", np.add), ("inlined_count", np.add), ("inline_depth", np.maximum)):
                combine.at(getattr(tree, name), nodes[mine] - first, later[name][mine])
            first += len(own)
            yield tree
