"""Find what a day's profiles of running totals add to their processes' earlier ones, which may be of earlier days."""

import datetime as dt
from typing import NamedTuple

import pyarrow as pa

from hang_assets.sources.running_totals import RunningTotals, Snapshot, predecessors
from hang_assets.sources.tables import DayTables
from hang_assets.stacks.columns import constant, sum_by
from hang_assets.stacks.traits import Traits
from hang_assets.warehouse import tables
from hang_assets.warehouse.ingested.manifest import Manifest
from hang_assets.warehouse.ingested.parts import PartSummary
from hang_assets.warehouse.paths import DatasetStore


class Increases(NamedTuple):
    """These stand in place of one part's amounts."""

    hangs: pa.Table
    """These are its rows of INCREASES."""
    ping_columns: dict[str, pa.Array]


def find_increases(store: DatasetStore, manifest: Manifest, date: dt.date) -> dict[str, Increases]:
    """Return them by the part's name, for the parts whose amounts change."""
    traits = manifest.traits(date)
    parts = {part.name: _totals(store, part, traits) for part in manifest.days.get(date, ()) if part.may_repeat}
    earlier = [_totals(store, part, traits) for part in manifest.earlier_totals(date)]
    previous = predecessors([snapshot for part in (*earlier, *parts.values()) for snapshot in part.snapshots])
    return {
        name: _increases(name, part, previous)
        for name, part in parts.items()
        if any(snapshot in previous for snapshot in part.snapshots)
    }


def _totals(store: DatasetStore, part: PartSummary, traits: Traits) -> RunningTotals:
    where = store, part.date, part.name
    pings = tables.INGESTED_PINGS.read_part(*where, ["totals_of_process", "chunks", "labels", "recorded", "usage_ms"])
    hangs = tables.INGESTED_HANGS.read_part(*where, ["ping", "annotations", "stack", "weight", "count"])
    return RunningTotals(DayTables(pings, hangs, tables.INGESTED_FRAMES.read_part(*where)), part.date, traits)


def _increases(name: str, part: RunningTotals, previous: dict[Snapshot, Snapshot]) -> Increases:
    weights, counts, durations = part.increases(previous)
    amounts = {"weight": weights, "count": counts}
    totals = {column: pa.array(sum_by(part.ping_of_hang, values, len(durations))) for column, values in amounts.items()}
    hangs = pa.table({"part": constant(name, len(weights)), **amounts})
    return Increases(hangs, totals | {"usage_ms": pa.array(durations, pa.float64())})
