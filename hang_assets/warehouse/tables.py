"""Every table in the warehouse, with its columns. A table is written and read only through its declaration here.

A `weight` is a whole number: microseconds where the dataset measures time, and otherwise its own unit.
"""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from hang_assets.sources import tables as ingested
from hang_assets.sources.tables import TEXT
from hang_assets.storage.files import WritePiece, map_table, read_table, writing_mappable_table, writing_table
from hang_assets.warehouse.paths import DatasetStore


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    schema: pa.Schema
    is_index: bool = False
    """An index is mapped rather than read, since a few of its rows are looked up on each of many days."""
    is_derived: bool = True
    """Writing a derived table does not wait for the disk. If a power cut shortens it, its record shows that."""

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.{'arrow' if self.is_index else 'parquet'}"

    def write(self, folder: Path, rows: pa.Table) -> None:
        with self.writing(folder, rows.schema.metadata) as write_piece:
            write_piece(rows)

    @contextmanager
    def writing(self, folder: Path, metadata: Mapping[Any, Any] | None = None) -> Iterator[WritePiece]:
        schema = self.schema.with_metadata(metadata or {})
        writing = writing_mappable_table if self.is_index else writing_table
        with writing(self.path(folder), schema, durable=not self.is_derived) as write_piece:
            yield lambda rows: write_piece(rows.select(schema.names).cast(schema))

    def read(self, folder: Path, columns: Sequence[str] | None = None, piece: int | None = None) -> pa.Table:
        return self._read(self.path(folder), columns, piece)

    def read_part(
        self, store: DatasetStore, date: dt.date, part: str, columns: Sequence[str] | None = None
    ) -> pa.Table:
        return self._read(store.part_file(date, part, self.name), columns)

    def _read(self, path: Path, columns: Sequence[str] | None, piece: int | None = None) -> pa.Table:
        """A column that was declared after the file was written is null."""
        names = list(columns or self.schema.names)
        rows = map_table(path) if self.is_index else read_table(path, names, piece)
        for name in set(names) - set(rows.column_names):
            rows = rows.append_column(name, pa.nulls(len(rows), self.schema.field(name).type))
        return rows.select(names)


def _table(name: str, is_index: bool = False, /, **columns: pa.DataType) -> Table:
    return Table(name, pa.schema(columns), is_index)


_ROW, _ID, _HASH, _NAME = pa.int32(), pa.int64(), pa.uint64(), pa.large_string()
_AMOUNTS = {"weight": pa.int64(), "count": pa.float64()}

# ingested_input

INGESTED_PINGS = Table("pings", ingested.PINGS, is_derived=False)
INGESTED_HANGS = Table("hangs", ingested.HANGS, is_derived=False)
INGESTED_FRAMES = Table("frames", ingested.FRAMES, is_derived=False)

# raw_pings

_KEPT = [field for field in ingested.PINGS if field.name not in ("version", "source")]
PINGS = Table("pings", pa.schema([*_KEPT, ("part", TEXT)]))
"""A ping's hangs stay in the ingested `part`, whose pings are here in their order."""
INCREASES = _table("increases", part=TEXT, **_AMOUNTS)
"""These replace the amounts of a part's hangs, row for row, where those are totals since a process started."""

# processed_profile

SYMBOLS = replace(
    _table("symbols", debug_name=TEXT, debug_id=TEXT, offset=pa.int64(), functions=TEXT, places=TEXT, revision=TEXT),
    is_derived=False,
)
MAPPED_FRAMES = replace(_table("mapped_frames", frame=_NAME, functions=_NAME, places=_NAME), is_derived=False)
"""Source maps and ProGuard mappings said this of each frame. It is kept beside `SYMBOLS`, and spelled alike."""
SYMBOL_FILES = _table("symbol_files", name=_NAME)
"""These files answered for the day. The list shows whether lost answers can still be had."""
FUNCTIONS = _table(
    "functions", function=_ROW, name=_NAME, lib=_NAME, file=_NAME, line=pa.int32(), noise_class=pa.int16()
)
"""A `noise_class` is a row of the rules' `noise_class_names`, or NONE."""
SIGNATURES = _table(
    "signatures",
    signature=_ROW,
    functions=pa.large_list(_ROW),
    node=_ROW,
    leaf_function=_ROW,
    key_digest=_HASH,
    **_AMOUNTS,
)
NODES = _table("nodes", prefix=_ROW, function=_ROW, inline_depth=pa.int16(), inline_ratio=pa.float64())
HANGS = _table(
    "hangs",
    signature=_ROW,
    **dict.fromkeys(("process", "remote_type", "runnable", "annotations", "platform", "labels"), TEXT),
    **_AMOUNTS,
    client=_HASH,
    ping_key=_HASH,
)
PIECES = _table(
    "pieces",
    **dict.fromkeys(("signatures", "nodes", "hangs"), pa.int64()),
    **dict.fromkeys(("shared_nodes", "shared_functions"), pa.list_(_ROW)),
)
"""It counts each piece's rows of those three tables. `pieces.py` has the rest."""
HEAVIEST = _table("heaviest", key=_HASH, weight=pa.int64(), clients=pa.int64(), functions=pa.large_list(_ROW))
"""These are the heaviest signatures, in order, with the number of their clients."""
CLIENTS = _table("clients", True, client=_HASH)

# leaf_groups

MEMBERS = _table(
    "members",
    **dict.fromkeys(("group", "leaf_function", "branch_function", "signature"), _ROW),
    variant=pa.int64(),
    key_digest=_HASH,
)

# hotspot_history, which also keeps a copy of the tables of processed_profile

_SUMS = {
    "clients": pa.int64(),
    "senders": pa.int64(),
    **_AMOUNTS,
    "weight_squares": pa.float32(),
    "count_squares": pa.float32(),
    "top_sender_weight": pa.int64(),
    "top_sender_count": pa.float64(),
    "histogram": pa.list_(pa.int32()),
}
HOTSPOTS = _table("hotspots", hotspot=_ID, name=_NAME, function=_NAME, lib=_NAME, **_SUMS)
HOTSPOT_PLATFORMS = _table("hotspot_platforms", hotspot=_ID, platform=TEXT, **_SUMS)
INCLUSIVE = _table("inclusive", function_id=_ID, platform=TEXT, **_AMOUNTS)
FUNCTION_IDS = _table("function_ids", function_id=_ID, name=_NAME, is_noise=pa.bool_(), is_dependency=pa.bool_())
SIGNATURE_HOTSPOTS = _table(
    "signature_hotspots", hotspot=_ID, leaf_function=_ROW, **_AMOUNTS, loud_weight=pa.int64(), loud_count=pa.float64()
)
LOUD_HANGS = _table("loud_hangs", row=pa.int64())
TIMESERIES_CANDIDATES = _table(
    "timeseries_candidates", key=_HASH, weight=pa.int64(), names=pa.large_list(_NAME), libs=pa.large_list(_NAME)
)
_SCATTER = dict.fromkeys(("scatter", "usual_scatter", "scattered"), pa.float32())
HOTSPOT_INDEX = _table(
    "hotspot_index",
    True,
    hotspot=_ID,
    platform=TEXT,
    **dict.fromkeys(("count", "weight", "count_squares", "weight_squares", "clients"), pa.float32()),
    **dict.fromkeys(
        ("loud_count", "loud_weight", "loud_clients", "timed", "log_duration", "log_duration_squares"), pa.float32()
    ),
)
FUNCTION_INDEX = _table("function_index", True, function_id=_ID, platform=TEXT, **_AMOUNTS)
HOTSPOT_SCATTER = _table("hotspot_scatter", True, **_SCATTER)
FUNCTION_SCATTER = _table("function_scatter", True, **_SCATTER)
"""These two run parallel to the indexes. They have no rows, except for profiles of sums."""
LABEL_SETS = _table(
    "label_sets",
    labels=pa.string(),
    **dict.fromkeys(("recordings", "clients"), pa.int64()),
    **dict.fromkeys(("usage_ms", "work", "count", "weight"), pa.float64()),
)
"""It is the whole day's, and stands beside the threads' folders."""
SIGNATURE_INDEX = _table("signature_index", True, key=_HASH, **_AMOUNTS, clients=pa.large_list(_HASH))
"""Each piece of it is sorted by `key`."""
