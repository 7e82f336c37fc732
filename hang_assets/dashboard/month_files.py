"""`history-N.json`: one month of a range of hotspots. A new day rewrites only its own month."""

import datetime as dt
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.encoding import SiteFile, compact, json_file, shard_count, shard_slices
from hang_assets.stacks.columns import encode_sorted, numbers, run_starts

MONTH_COLUMNS = ["hotspot", "platform", "weight", "count", "clients"]

_ROWS_PER_SHARD = 10_000
_MOST_SHARDS = 200


def month_files(cells: Mapping[dt.date, pa.Table]) -> Iterator[SiteFile]:
    """`cells` has each day's `hotspot_platforms`."""
    table = pa.concat_tables(cells.values()).combine_chunks()
    platform, platforms = encode_sorted(table["platform"])
    ids = numbers(table["hotspot"])
    order = np.argsort(ids, kind="stable")
    columns = {
        "day": np.repeat([date.day for date in cells], [len(day) for day in cells.values()]),
        "platform": platform,
        "weight": numbers(table["weight"]),
        "count": compact(numbers(table["count"])),
        "clients": numbers(table["clients"]),
    }
    ids = ids[order]
    for shard, rows in enumerate(shard_slices(ids, shard_count(len(ids), _ROWS_PER_SHARD, _MOST_SHARDS))):
        starts = np.flatnonzero(run_starts(ids[rows]))
        yield json_file(
            f"history-{shard}",
            id=ids[rows][starts],
            offsets=np.append(starts, rows.stop - rows.start),
            platforms=platforms.to_pylist(),
            **{name: column[order[rows]] for name, column in columns.items()},
        )
