"""What changed between two dates or ranges, by hotspot."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.history.denominators import Per, denominators
from hang_assets.history.diff import split_change
from hang_assets.stacks.columns import Floats, encode, numbers
from hang_assets.stacks.naming import id_text
from hang_assets.stacks.units import Unit, weight_per_unit
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

DateRange = tuple[dt.date, dt.date]
"""Both ends are included."""


class Change(Struct):
    """Rates, as `split_change` defines them."""

    before: float
    after: float
    change: float
    more_hangs: float
    longer_hangs: float


class HotspotChange(Change):
    thread: str
    id: str
    function: str


class Diff(Struct):
    unit: Unit
    per: Per
    before_dates: list[dt.date]
    after_dates: list[dt.date]
    total: Change
    hotspots: list[HotspotChange]
    """The largest changes first, up or down."""
    others: Change
    """The hotspots that are not listed. With those that are, they sum to `total`."""
    warnings: list[str]


def parse_range(text: str) -> DateRange:
    """`2026-04-01`, or `2026-04-01..2026-04-07`."""
    first, separator, last = text.replace("...", "..").replace(":", "..").partition("..")
    start, end = parse_date(first), parse_date(last if separator else first)
    if end < start:
        raise UsageError(f"{text!r} ends before it starts.")
    return start, end


def diff(dataset: Dataset, a: DateRange, b: DateRange, thread: str | None = None, limit: int | None = None) -> Diff:
    """Of every thread, or the one named. Days that have not been built are left out of a range."""
    history = History(dataset)
    sides = [_built_dates(history, span) for span in (a, b)]
    days = [history.bases[date] for side in sides for date in side]
    if odd := next((day for day in days if not day.is_comparable(days[0])), None):
        cause = "with different rules" if odd.kind == days[0].kind else f"from {days[0].kind} and from {odd.kind}"
        raise UsageError(f"{days[0].date} and {odd.date} were built {cause}, so their rates cannot be compared.")
    per, amounts = denominators(days)
    totals = np.array([[sum(amounts[: len(sides[0])])], [sum(amounts[len(sides[0]) :])]])

    threads = [history.thread_named(thread)] if thread else list(history.threads)
    sums = [_sums(history, name, sides) for name in threads]
    ids, seen_on, weights, counts = (np.concatenate(column, axis=-1) for column in zip(*sums, strict=True))
    thread_of_row = np.repeat(np.arange(len(threads)), [len(own[0]) for own in sums])
    weights = weights / totals / weight_per_unit(dataset.unit)
    parts = np.stack([*weights, weights[1] - weights[0], *split_change(weights, counts / totals)], axis=1)
    order = np.lexsort((ids, -np.abs(parts[:, 2])))
    listed = order[:limit]

    names: dict[int, str] = {}
    for position, day in set(zip(thread_of_row[listed].tolist(), seen_on[listed].tolist(), strict=True)):
        own = ids[listed[(thread_of_row[listed] == position) & (seen_on[listed] == day)]]
        names |= _names(history, days[day].date, threads[position], own)
    hotspots = [
        HotspotChange(*_floats(parts[row]), threads[thread_of_row[row]], id_text(ids[row]), names[int(ids[row])])
        for row in listed
    ]
    total, others = (Change(*_floats(rows.sum(axis=0))) for rows in (parts, parts[order[len(listed) :]]))
    return Diff(dataset.unit, per, sides[0], sides[1], total, hotspots, others, _warnings(history, sides))


def _warnings(history: History, sides: list[list[dt.date]]) -> list[str]:
    """A diff takes the days as they are, so it names what findings leave out."""
    shared = len(set(sides[0]) & set(sides[1]))
    return [f"A and B share {shared} of their build dates, which makes each change look smaller."] * bool(shared) + [
        f"{notice.onset}: {f'{notice.function}: ' * bool(notice.function)}{notice.summary.rpartition('. ')[0]}."
        for notice in read_findings(history.dataset)
        if notice.pattern in ("symbols", "loud_client")
        and any(notice.onset <= date < (notice.recovered or dt.date.max) for side in sides for date in side)
    ]


def _built_dates(history: History, span: DateRange) -> list[dt.date]:
    newest = history.newest()
    if dates := [date for date in history.days if span[0] <= date <= span[1]]:
        return dates
    wanted = f"{span[0]} has not" if span[0] == span[1] else f"No day from {span[0]} to {span[1]} has"
    raise UsageError(f"{wanted} been built. The days run from {min(history.days)} to {newest}.")


def _sums(history: History, thread: str, sides: list[list[dt.date]]) -> tuple[np.ndarray, ...]:
    """Each hotspot's id, the position of a day that has it, and its weight and count on each side."""
    days = [(side, date) for side, dates in enumerate(sides) for date in dates]

    def read(day: tuple[int, dt.date]) -> pa.Table | None:
        return history.table(day[1], thread, tables.HOTSPOTS, ["hotspot", "weight", "count"])

    read_tables = enumerate(map_in_threads(read, days, history.dataset.workspace.workers))
    by_day = {position: table for position, table in read_tables if table is not None}
    rows, ids = encode(np.concatenate([np.empty(0, np.int64), *(numbers(t["hotspot"]) for t in by_day.values())]))
    seen_on, weights, counts = np.zeros(len(ids), np.int64), np.zeros((2, len(ids))), np.zeros((2, len(ids)))
    for position, table in by_day.items():
        own, rows = rows[: len(table)].astype(np.intp), rows[len(table) :]
        seen_on[own] = position
        weights[days[position][0], own] += numbers(table["weight"])
        counts[days[position][0], own] += numbers(table["count"])
    return numbers(ids), seen_on, weights, counts


def _names(history: History, date: dt.date, thread: str, ids: np.ndarray) -> dict[int, str]:
    table = history.table(date, thread, tables.HOTSPOTS, ["hotspot", "name"])
    assert table is not None
    table = table.filter(pc.is_in(table["hotspot"], pa.array(ids)))
    return dict(zip(table["hotspot"].to_pylist(), table["name"].to_pylist(), strict=True))


def _floats(parts: Floats) -> tuple[float, float, float, float, float]:
    before, after, change, more, longer = parts.tolist()
    return before, after, change, more, longer
