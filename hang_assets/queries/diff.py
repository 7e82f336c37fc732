"""Finds what changed between two groups of recordings."""

import datetime as dt
from collections.abc import Collection, Sequence

import pyarrow as pa
from msgspec import Struct

from hang_assets.history.denominators import Per, denominators
from hang_assets.history.finding import Finding
from hang_assets.queries.hotspot_changes import COLUMNS, HotspotChange, RateChange, ThreadSides, hotspot_changes
from hang_assets.queries.sides import StoredSide, Wanted, stored_sides
from hang_assets.stacks.labels import PLATFORM
from hang_assets.stacks.units import Unit
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


class Diff(Struct):
    unit: Unit
    per: Per
    before_dates: list[dt.date]
    after_dates: list[dt.date]
    total: RateChange
    hotspots: list[HotspotChange]
    """The largest changes come first, up or down."""
    others: RateChange
    """These are the hotspots that are not listed. With those that are, they sum to `total`."""
    warnings: list[str]


def diff(
    dataset: Dataset,
    a: Wanted,
    b: Wanted,
    thread: str | None = None,
    limit: int | None = None,
    where: Sequence[str] = (),
) -> Diff:
    """Compare every thread, or the one that is named."""
    history = History(dataset)
    sides = stored_sides(history, [a, b], where)
    threads = [history.thread_named(thread)] if thread else list(history.threads)
    per, amounts = denominators([side.history.bases[date] for side in sides for date in side.dates])
    exposures = [sum(amounts[: len(sides[0].dates)]), sum(amounts[len(sides[0].dates) :])]
    by_thread = [ThreadSides(name, [_hotspots(side, name) for side in sides], exposures) for name in threads]
    changes = hotspot_changes([own for own in by_thread if any(own.hotspots)], dataset.unit, limit)
    return Diff(dataset.unit, per, sides[0].dates, sides[1].dates, *changes, _warnings(dataset, sides, threads))


def _hotspots(side: StoredSide, thread: str) -> list[pa.Table]:
    def read(date: dt.date) -> pa.Table | None:
        return side.history.table(date, thread, tables.HOTSPOTS, COLUMNS)

    return list(filter(None, map_in_threads(read, side.dates, side.history.dataset.workspace.workers)))


def _warnings(dataset: Dataset, sides: Sequence[StoredSide], threads: Collection[str]) -> list[str]:
    """A diff takes the days as they are, so it names what findings leave out of the threads and platforms shown."""
    warnings = [
        f"{notice.onset}: {notice.function + ': ' if notice.function else ''}{notice.summary.rpartition('. ')[0]}."
        for notice in read_findings(dataset)
        if notice.pattern in ("symbols", "loud_client") and notice.thread in ("", *threads)
        if any(_concerns(notice, side) for side in sides)
    ]
    are_apart = not all((sides[0].where & sides[-1].where).values.values())
    if len(sides) == 2 and not are_apart and (shared := len(set(sides[0].dates) & set(sides[1].dates))):
        warnings.insert(0, f"A and B share {shared} of their build dates, which makes each change look smaller.")
    return warnings


def _concerns(notice: Finding, side: StoredSide) -> bool:
    platforms = side.where.values.get(PLATFORM)
    if notice.platform and platforms and notice.platform not in platforms:
        return False
    return any(notice.onset <= date < (notice.recovered or dt.date.max) for date in side.dates)
