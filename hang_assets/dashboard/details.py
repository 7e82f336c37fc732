"""`detail-N.json`: everything about one day of a few hundred hotspots, but for the names of their functions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.breakdowns import Breakdown
from hang_assets.dashboard.encoding import SiteFile, compact, json_file, shard_count, shard_slices
from hang_assets.dashboard.thread_day import ThreadDay
from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import NONE, Ints, Numbers, index_ranges, numbers
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import ThreadProfile

MOST_STACKS = 1000
"""Of one hotspot. Its totals and shares still count the rest."""

_FRAMES_PER_SHARD = 100_000
_MOST_SHARDS = 64
_MOSTLY = 0.5
_PERCENTILES = (50, 95)


@dataclass(frozen=True)
class _Stacks:
    """A row for each kept signature, and the tree that they end in. NONE is the root."""

    hotspot: Ints
    node: Ints
    weight: Ints
    count: Numbers
    prefix: Ints
    frame: Ints
    """For each node: twice its function, plus one if it was mostly inlined there."""


def detail_shards(signature_frames: int) -> int:
    return shard_count(signature_frames, _FRAMES_PER_SHARD, _MOST_SHARDS)


def detail_files(day: ThreadDay, breakdowns: dict[str, Breakdown], shards: int) -> Iterator[SiteFile]:
    hotspots, tree = day.tables.hotspots, day.profile.tree
    frame_of_node = tree.function * 2 + (tree.inline_ratio >= _MOSTLY)
    paths = _node_paths(day.profile).packed()
    columns = {
        "id": day.ids,
        "weight": numbers(hotspots["weight"]),
        "count": compact(numbers(hotspots["count"])),
        "clients": numbers(hotspots["clients"]),
        "top_sender_weight": numbers(hotspots["top_sender_weight"]),
        "signatures": day.signatures_of_hotspot.lengths,
    } | (_durations(day) if day.has_durations else {})
    for shard, rows in enumerate(shard_slices(day.ids, shards)):
        yield json_file(
            f"detail-{shard}",
            **{name: column[rows] for name, column in columns.items()},
            **{name: hotspots[name][rows].to_pylist() for name in ("name", "lib")},
            **{name: breakdown.part(rows) for name, breakdown in breakdowns.items()},
            stacks=_stacks(day, rows, paths, frame_of_node),
        )


def _durations(day: ThreadDay) -> dict[str, Numbers]:
    """Percentiles are by nearest rank, so each is a hang that happened."""
    durations = numbers(day.profile.hangs["weight"])
    span = int(durations.max()) + 1
    ordered = np.sort(np.ravel_multi_index((day.hotspot_of_hang, durations), (len(day.ids), span)))
    sizes = np.bincount(day.hotspot_of_hang)
    starts = np.cumsum(sizes) - sizes
    histograms = Ragged.from_arrow(day.tables.hotspots["histogram"])
    percentiles = {f"p{rank}": ordered[starts + (sizes * rank - 1) // 100] % span for rank in _PERCENTILES}
    return percentiles | {"histogram": histograms.values.reshape(len(day.ids), -1)}


def _node_paths(profile: ThreadProfile) -> Ragged:
    """Each signature as its nodes, root first."""
    signatures, prefix = profile.signatures, profile.tree.prefix
    paths = np.empty(len(signatures.values), np.int32)
    for rows, slab in signatures.slabs():
        # With the deepest first, those that have a further step are always the first so many.
        order = np.argsort(-slab.lengths)
        nodes, positions = profile.signature_nodes[rows][order], signatures.ends[rows][order]
        for going in (len(slab) - np.cumsum(np.bincount(slab.lengths))[:-1]).tolist():
            nodes, positions = nodes[:going], positions[:going] - 1
            paths[positions] = nodes
            nodes = prefix.take(nodes)
    return Ragged(signatures.offsets, paths)


def _stacks(day: ThreadDay, hotspots: slice, paths: pa.Array, frame_of_node: Ints) -> _Stacks:
    members, sums = day.signatures_of_hotspot, day.tables.signature_hotspots
    lengths = np.minimum(members.lengths[hotspots], MOST_STACKS)
    kept = members.values[index_ranges(members.starts[hotspots], lengths)]
    firsts = np.cumsum(lengths) - lengths
    for row in np.flatnonzero(members.lengths[hotspots] > MOST_STACKS).tolist():
        own = members.values[members.starts[hotspots][row] : members.ends[hotspots][row]]
        heaviest = np.argsort(-numbers(sums["weight"])[own], kind="stable")[:MOST_STACKS]
        kept[firsts[row] : firsts[row] + MOST_STACKS] = own[heaviest]
    visits = Ragged.from_packed(paths.take(kept)).values.astype(np.intp)
    # Only one visit to a node finds its own number there afterwards, which is quicker than a sort or a hash.
    local, turns = np.empty(len(frame_of_node), np.int32), np.arange(len(visits), dtype=np.int32)
    local[visits] = turns
    nodes = visits[local.take(visits) == turns]
    local[nodes], local[ROOT] = turns[: len(nodes)], NONE
    return _Stacks(
        hotspot=np.repeat(np.arange(len(lengths)), lengths),
        node=local[day.profile.signature_nodes[kept]],
        weight=numbers(sums["weight"])[kept],
        count=compact(numbers(sums["count"])[kept]),
        prefix=local[day.profile.tree.prefix[nodes]],
        frame=frame_of_node[nodes],
    )
