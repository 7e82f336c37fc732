"""The known bugs as the site shows them, each with where its tags match."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from hang_assets.bugs.watching import read_bugs
from hang_assets.history.known_bugs import KnownBug, tagged
from hang_assets.stacks.columns import Mask, numbers, whole
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History

_MOST_HOTSPOTS = 12


class _Sighting(NamedTuple):
    weight: int
    date: dt.date
    thread: str
    hotspots: list[int]


def site_bugs(history: History) -> list[dict[str, Any]]:
    bugs = read_bugs(history.dataset)
    by_date: dict[dt.date, list[KnownBug]] = defaultdict(list)
    for bug in bugs if history.days else ():
        before = [date for date in history.days if bug.fixed_in and date < bug.fixed_in]
        known = [date for date in before if date not in history.unknown_platforms]
        by_date[max(known or before, default=history.shown_day())].append(bug)
    sightings = [
        found
        for date, own in by_date.items()
        for thread in history.days[date].threads
        for found in _sightings(history, date, thread.name, own)
    ]
    # Of a bug's threads the heaviest comes last, and so is kept.
    seen = {id: found._asdict() for id, found in sorted(sightings, key=lambda item: item[1].weight)}
    return [msgspec.to_builtins(bug) | {"seen": seen.get(bug.id)} for bug in bugs]


def _sightings(
    history: History, date: dt.date, thread: str, bugs: Sequence[KnownBug]
) -> Iterator[tuple[str, _Sighting]]:
    def column(table: tables.Table, name: str) -> pa.Array:
        rows: pa.Table = history.table(date, thread, table, [name])
        return whole(rows[name])

    names = column(tables.FUNCTIONS, "name")
    nothing: Mask = np.zeros(len(names), np.bool_)
    matches = {bug.id: reduce(np.logical_or, (tagged(names, tag) for tag in bug.tags), nothing) for bug in bugs}
    any_match = reduce(np.logical_or, matches.values())
    if not any_match.any():
        return
    stacks = Ragged.from_arrow(column(tables.SIGNATURES, "functions"))
    stacks = stacks.filter(any_match.take(stacks.values))
    hotspots, weights = (numbers(column(tables.SIGNATURE_HOTSPOTS, name)) for name in ("hotspot", "weight"))
    for id, match in matches.items():
        if (holds := stacks.row_sums(match.take(stacks.values)) > 0).any():
            ids, rows = np.unique(hotspots[holds], return_inverse=True)
            heaviest = ids[np.argsort(-np.bincount(rows, weights[holds]), kind="stable")[:_MOST_HOTSPOTS]]
            yield id, _Sighting(int(weights[holds].sum()), date, history.threads[thread], heaviest.tolist())
