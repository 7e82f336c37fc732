"""Every source yields these three tables for a build date.

A *ping* is whatever arrives as one piece and is counted once: a hang ping, a profile, or a thread of a daily file.
"""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct, structs

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.columns import Ints, numbers, sum_by, whole
from hang_assets.stacks.labels import UNKNOWN_PLATFORM
from hang_assets.stacks.ragged import Ragged

TEXT = pa.dictionary(pa.int32(), pa.string())
OFFSET_BITS = 40
"""A module and an offset into it share one 64-bit key. No module is near a terabyte."""


class PingRow(Struct, gc=False):
    key: int
    """It is a hash of the document id, or of the content where there is none. Pings with one key are copies."""
    version: int
    """This hash of the content tells a correction from a copy."""
    source: int
    """It names the file that the ping came from."""
    client: int | None
    platform: str = UNKNOWN_PLATFORM
    os_version: str | None = None
    architecture: str | None = None
    build_id: str | None = None
    document_id: str | None = None
    usage_ms: float | None = None
    labels: str | None = None
    """They are as `labels_text` gives them. The platform is not among them, since a daily file has one for each row."""
    recorded: dt.datetime | None = None
    """It says when the ping was recorded or, failing that, sent."""
    late: bool | None = False
    """A straggler is a ping that was sent too long after its build to make a day."""
    losses: str | None = None
    """This JSON list has what its profiler says that it lost."""
    sampling_interval: int | None = None
    totals_of_process: int | None = None
    """It is as in a Profile. The hangs of such a ping are stored as they were read, and `raw_pings` subtracts."""
    chunks: str | None = None
    """This JSON list has a Profile's chunks. `raw_pings` leaves out those that an earlier ping had."""


PINGS = pa.schema(
    {
        **dict.fromkeys(("key", "version", "source", "client"), pa.uint64()),
        **dict.fromkeys(("platform", "os_version", "architecture", "build_id"), TEXT),
        "document_id": pa.string(),
        "usage_ms": pa.float64(),
        "labels": TEXT,
        "recorded": pa.timestamp("us", "UTC"),
        "late": pa.bool_(),
        "losses": TEXT,
        **dict.fromkeys(("sampling_interval", "totals_of_process"), pa.int64()),
        "chunks": pa.string(),
        # The totals of all its hangs, rejected ones too.
        "count": pa.float64(),
        "weight": pa.int64(),
    }
)

HANGS = pa.schema(
    {
        "ping": pa.int32(),
        "thread": TEXT,
        "process": TEXT,
        "remote_type": TEXT,
        "runnable": TEXT,
        "annotations": TEXT,
        "platform": TEXT,
        "weight": pa.int64(),
        "count": pa.float64(),
        # The reason, or null for a hang that counts.
        "rejected": TEXT,
        # Rows of `frames`, root first, as packed 32-bit integers: Parquet reads those ten times faster than lists.
        "stack": pa.large_binary(),
    }
)

# A frame has either a name, or a debug id and an offset to look up. `module` is "" for a label.
# `file`, `line` and `column` say where a named frame is in the source, if known. They are no part of its identity.
FRAMES = pa.schema(
    {
        "name": pa.large_string(),
        "module": TEXT,
        "debug_id": TEXT,
        "offset": pa.int64(),
        "file": TEXT,
        "line": pa.int32(),
        "column": pa.int32(),
    }
)


@dataclass(frozen=True)
class DayTables:
    pings: pa.Table
    hangs: pa.Table
    frames: pa.Table

    @staticmethod
    def of(pings: Sequence[PingRow], hangs: Mapping[str, Any], frames: Mapping[str, Any]) -> "DayTables":
        """Columns that are left out are null. Each ping's totals are noted, for the conservation check."""
        hang_table = _table(hangs, HANGS)
        columns: dict[str, Any] = dict(
            zip(PingRow.__struct_fields__, zip(*map(structs.astuple, pings), strict=True), strict=True)
        )
        ping_of_hang: Ints = numbers(hang_table["ping"])
        for name in ("count", "weight"):
            columns[name] = sum_by(ping_of_hang, numbers(hang_table[name]), len(pings))
        tables = DayTables(_table(columns, PINGS), hang_table, _table(frames, FRAMES))
        tables.check()
        return tables

    def check(self) -> None:
        """Raise UnreadableInputError unless all that later steps rely on holds. Every source's tables pass here."""
        if fault := next(self._faults(), None):
            raise UnreadableInputError(f"its content is inconsistent: {fault}")

    def _faults(self) -> Iterator[str]:
        hangs, frames = self.hangs, self.frames
        for name in ("ping", "platform", "weight", "count", "stack"):
            if hangs[name].null_count:
                yield f"a hang has no {name}"
        if not _are_rows(numbers(hangs["ping"]), len(self.pings)):
            yield "a hang belongs to no recording"
        if not _are_rows(Ragged.from_packed(hangs["stack"]).values, len(frames)):
            yield "a stack names a frame that is not defined"
        counts = numbers(hangs["count"])
        is_sound = (numbers(hangs["weight"]) >= 0) & (counts >= 0) & np.isfinite(counts)
        is_sound &= numbers(hangs["thread"].is_valid())
        if not np.all(is_sound | numbers(hangs["rejected"].is_valid())):
            yield "a hang has no thread, or a weight or count below zero"
        is_address = numbers(frames["debug_id"].is_valid()) & numbers(frames["offset"].is_valid())
        if frames["module"].null_count or not np.all(is_address | numbers(frames["name"].is_valid())):
            yield "a frame has neither a name nor an address"
        if not _are_rows(numbers(frames["offset"])[is_address], 2**OFFSET_BITS):
            yield "a frame's address is out of range"


def _are_rows(values: Ints, length: int) -> bool:
    return not len(values) or bool(values.min() >= 0 and values.max() < length)


def _table(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    length = len(next(iter(columns.values())))

    def array(field: pa.Field) -> pa.Array:
        values = columns.get(field.name)
        if values is None:
            return pa.nulls(length, field.type)
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return whole(values).cast(field.type)
        return pa.array(values).cast(field.type) if isinstance(values, np.ndarray) else pa.array(values, field.type)

    return pa.table([array(field) for field in schema], schema=schema)
