"""`detail-N.json`: everything about one day of a few hundred hotspots, but for the names of their functions."""

from collections.abc import Iterator

import numpy as np

from hang_assets.dashboard.breakdowns import Breakdown
from hang_assets.dashboard.encoding import SiteFile, compact, json_file, shard_count, shard_slices
from hang_assets.dashboard.thread_day import ThreadDay
from hang_assets.stacks.columns import Numbers
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables

_FRAMES_PER_SHARD = 40_000
_MOST_SHARDS = 64
_MOSTLY = 0.5
_PERCENTILES = (50, 95)


def detail_files(day: ThreadDay, breakdowns: dict[str, Breakdown]) -> Iterator[SiteFile]:
    members, added = day.signatures_of_hotspot, day.stacks.added
    # A frame is twice its function, plus one if it was mostly inlined there.
    frame_of_node = day.column(tables.NODES, "function") * 2 + (day.column(tables.NODES, "inline_ratio") >= _MOSTLY)
    hotspots = {
        "id": day.ids,
        "weight": day.column(tables.HOTSPOTS, "weight"),
        "count": compact(day.column(tables.HOTSPOTS, "count")),
        "clients": day.column(tables.HOTSPOTS, "clients"),
        "top_sender_weight": day.column(tables.HOTSPOTS, "top_sender_weight"),
        "signatures": members.lengths,
    } | (_durations(day) if day.has_durations else {})
    stacks = {
        "weight": day.column(tables.SIGNATURE_HOTSPOTS, "weight").take(members.values),
        "shared": day.stacks.shared,
        "added": added.lengths,
    }
    for shard, rows in enumerate(
        shard_slices(day.ids, shard_count(len(added.values), _FRAMES_PER_SHARD, _MOST_SHARDS))
    ):
        first, end = members.offsets[[rows.start, rows.stop]]
        yield json_file(
            f"detail-{shard}",
            **{name: column[rows] for name, column in hotspots.items()},
            **{name: day.rows[tables.HOTSPOTS][name][rows].to_pylist() for name in ("name", "lib")},
            **{name: breakdown.part(rows) for name, breakdown in breakdowns.items()},
            stacks={name: column[first:end] for name, column in stacks.items()},
            frames=frame_of_node.take(added.values[added.offsets[first] : added.offsets[end]]),
        )


def _durations(day: ThreadDay) -> dict[str, Numbers]:
    """Percentiles are by nearest rank, so each is a hang that happened."""
    durations = day.column(tables.HANGS, "weight")
    span = int(durations.max()) + 1
    ordered = np.ravel_multi_index((day.hotspot_of_hang, durations), (len(day.ids), span))
    ordered.sort()
    sizes = np.bincount(day.hotspot_of_hang)
    starts = np.cumsum(sizes) - sizes
    histograms = Ragged.from_arrow(day.rows[tables.HOTSPOTS]["histogram"])
    percentiles = {f"p{rank}": ordered[starts + (sizes * rank - 1) // 100] % span for rank in _PERCENTILES}
    return percentiles | {"histogram": histograms.values.reshape(len(day.ids), -1)}
