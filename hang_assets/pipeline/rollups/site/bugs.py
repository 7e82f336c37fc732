"""List the known bugs as the site shows them, each with where its tags match."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from hang_assets.bugs.watching import read_bugs
from hang_assets.dashboard.files.keyed_sums import KeyedSums, RunningSums
from hang_assets.history.known_bugs import KnownBug
from hang_assets.stacks.columns import Mask, numbers
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables
from hang_assets.warehouse.findings.tag_sums import spelled_names, tag_matches
from hang_assets.warehouse.history import History
from hang_assets.warehouse.pieces import StoredPiece
from hang_assets.workers import map_in_threads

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
    names = spelled_names(history, date, thread)
    matches = {bug.id: match for bug in bugs if (match := tag_matches(names, tuple(bug.tags))).any()}
    if not matches:
        return
    by_hotspot = {id: RunningSums() for id in matches}
    pieces, workers = history.pieces(date, thread), history.dataset.workspace.workers
    for piece in map_in_threads(partial(_tagged_hotspots, matches), pieces, workers):
        for id, sums in piece.items():
            by_hotspot[id].add(sums)
    for id, running in by_hotspot.items():
        hotspots, amounts = running.total()
        if len(hotspots):
            heaviest = hotspots[np.argsort(-amounts["weight"], kind="stable")[:_MOST_HOTSPOTS]]
            yield id, _Sighting(int(amounts["weight"].sum()), date, history.threads[thread], heaviest.tolist())


def _tagged_hotspots(matches: Mapping[str, Mask], piece: StoredPiece) -> dict[str, KeyedSums]:
    """For each bug, sum by hotspot the stacks that hold a function which it matches."""
    stacks = Ragged.from_arrow(piece.read(tables.SIGNATURES, ["functions"])["functions"])
    stacks = stacks.filter(np.logical_or.reduce(list(matches.values())).take(stacks.values))
    hotspots, weights = map(numbers, piece.read(tables.SIGNATURE_HOTSPOTS, ["hotspot", "weight"]).columns)
    holds = {id: stacks.row_sums(match.take(stacks.values)) > 0 for id, match in matches.items()}
    return {id: KeyedSums(hotspots[own], {"weight": weights[own]}).summed() for id, own in holds.items()}
