"""Finds what a day's profiles of running totals add to their processes' earlier ones, which may be of earlier days."""

import datetime as dt

import numpy as np
import pyarrow as pa

from hang_assets.sources.running_totals import Snapshot, predecessors, stack_digests
from hang_assets.stacks.columns import NONE, constant, numbers
from hang_assets.warehouse import tables
from hang_assets.warehouse.manifest import Manifest
from hang_assets.warehouse.parts import PartSummary
from hang_assets.warehouse.paths import DatasetStore


def find_increases(store: DatasetStore, manifest: Manifest, date: dt.date) -> dict[str, pa.Table]:
    """Return each hang's `ping` and its row of INCREASES, for the parts whose amounts change."""
    parts = [_PartTotals(store, part) for part in manifest.days.get(date, ()) if part.processes]
    earlier = [_PartTotals(store, part) for part in manifest.earlier_totals(date)]
    previous = predecessors([snapshot for part in (*earlier, *parts) for snapshot in part.rows_by_snapshot])
    return {part.name: part.increases(previous) for part in parts if previous.keys() & part.rows_by_snapshot.keys()}


class _PartTotals:
    def __init__(self, store: DatasetStore, part: PartSummary) -> None:
        self.name = part.name
        where = store, part.date, part.name
        pings = tables.INGESTED_PINGS.read_part(*where, ["totals_of_process", "labels", "recorded"])
        hangs = tables.INGESTED_HANGS.read_part(*where, ["ping", "annotations", "stack", "weight", "count"])
        self._pings, self._weights, self._counts = (numbers(hangs[name]) for name in ("ping", "weight", "count"))
        digests = stack_digests(hangs, tables.INGESTED_FRAMES.read_part(*where))
        # A profile's hangs are next to each other.
        bounds = np.searchsorted(self._pings, np.arange(len(pings) + 1))
        processes, moments = numbers(pings["totals_of_process"]), numbers(pings["recorded"].cast(pa.int64()))
        self.rows_by_snapshot: dict[Snapshot, slice] = {}
        for ping, labels in enumerate(pings["labels"].to_pylist()):
            if processes[ping] != NONE:
                rows, moment = slice(bounds[ping], bounds[ping + 1]), (part.date, int(moments[ping]))
                amounts = digests[rows], self._weights[rows], self._counts[rows]
                self.rows_by_snapshot[Snapshot(int(processes[ping]), labels or "", moment, *amounts)] = rows

    def increases(self, previous: dict[Snapshot, Snapshot]) -> pa.Table:
        weights, counts = self._weights.copy(), self._counts.copy()
        for snapshot, rows in self.rows_by_snapshot.items():
            if snapshot in previous:
                weights[rows], counts[rows] = snapshot.increase_over(previous[snapshot])
        return pa.table(
            {"ping": self._pings, "part": constant(self.name, len(weights)), "weight": weights, "count": counts}
        )
