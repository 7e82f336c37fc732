"""Find what a day's profiles of running totals add to their processes' earlier ones, which may be of earlier days."""

import datetime as dt
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.sources.running_totals import Snapshot, predecessors, stack_digests
from hang_assets.stacks.columns import NONE, constant, numbers, sum_by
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
    parts = [_PartTotals(store, part, traits) for part in manifest.days.get(date, ()) if part.processes]
    earlier = [_PartTotals(store, part, traits) for part in manifest.earlier_totals(date)]
    previous = predecessors([snapshot for part in (*earlier, *parts) for snapshot in part.ping_of_snapshot])
    return {part.name: part.increases(previous) for part in parts if previous.keys() & part.ping_of_snapshot.keys()}


class _PartTotals:
    def __init__(self, store: DatasetStore, part: PartSummary, traits: Traits) -> None:
        self.name = part.name
        where = store, part.date, part.name
        pings = tables.INGESTED_PINGS.read_part(*where, ["totals_of_process", "labels", "recorded", "usage_ms"])
        hangs = tables.INGESTED_HANGS.read_part(*where, ["ping", "annotations", "stack", "weight", "count"])
        self._pings, self._weights, self._counts = (numbers(hangs[name]) for name in ("ping", "weight", "count"))
        self._durations = pings["usage_ms"].to_pylist()
        # A profile's hangs are next to each other.
        self._rows = list(starmap(slice, pairwise(np.searchsorted(self._pings, np.arange(len(pings) + 1)))))
        digests = stack_digests(hangs, tables.INGESTED_FRAMES.read_part(*where), traits)
        processes, moments = numbers(pings["totals_of_process"]), numbers(pings["recorded"].cast(pa.int64()))
        self.ping_of_snapshot: dict[Snapshot, int] = {}
        for ping, (labels, rows) in enumerate(zip(pings["labels"].to_pylist(), self._rows, strict=True)):
            if processes[ping] != NONE:
                amounts = digests[rows], self._weights[rows], self._counts[rows], self._durations[ping]
                snapshot = Snapshot(int(processes[ping]), labels or "", (part.date, int(moments[ping])), *amounts)
                self.ping_of_snapshot[snapshot] = ping

    def increases(self, previous: dict[Snapshot, Snapshot]) -> Increases:
        weights, counts, durations = self._weights.copy(), self._counts.copy(), self._durations.copy()
        for snapshot, ping in self.ping_of_snapshot.items():
            if earlier := previous.get(snapshot):
                weights[self._rows[ping]], counts[self._rows[ping]] = snapshot.increase_over(earlier)
                durations[ping] = snapshot.duration_after(earlier)
        amounts = {"weight": weights, "count": counts}
        totals = {name: pa.array(sum_by(self._pings, values, len(durations))) for name, values in amounts.items()}
        hangs = pa.table({"part": constant(self.name, len(weights)), **amounts})
        return Increases(hangs, totals | {"usage_ms": pa.array(durations, pa.float64())})
