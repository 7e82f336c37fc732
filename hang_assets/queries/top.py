"""List a day's heaviest hotspots."""

import datetime as dt
from collections.abc import Sequence

from msgspec import Struct

from hang_assets.queries.label_filter import label_filter
from hang_assets.queries.narrowing import narrowed_day
from hang_assets.stacks.margin import three_sigma_margin
from hang_assets.stacks.naming import id_text
from hang_assets.stacks.units import Unit, weight_per_unit
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.workspace import Dataset


class TopHotspot(Struct):
    date: dt.date
    thread: str
    id: str
    function: str
    lib: str
    total: float
    unit: Unit
    margin: float | None
    """This is three sigma, where the total is a sampling heap profiler's estimate."""
    share: float
    """It is a share of the thread's total."""
    hangs: float
    clients: int | None


def top_hotspots(
    dataset: Dataset, date: dt.date | None, thread: str | None, limit: int, where: Sequence[str] = ()
) -> list[TopHotspot]:
    """List up to `limit` for each thread, or for the one named. The default day is the newest with enough to show."""
    history = History(dataset)
    history, date = narrowed_day(history, label_filter(history, where), date)
    raw, rows = history.days[date].raw, []
    for name in [history.thread_named(thread)] if thread else history.threads:
        summary = history.summary(date, name)
        table = history.table(date, name, tables.HOTSPOTS, ["hotspot", "name", "lib", "weight", "count", "clients"])
        if summary and table is not None:
            rows += [
                TopHotspot(
                    date,
                    name,
                    id_text(row["hotspot"]),
                    row["name"],
                    row["lib"],
                    row["weight"] / weight_per_unit(dataset.unit),
                    dataset.unit,
                    three_sigma_margin(row["weight"], raw.sampling_interval) if raw.sampling_interval else None,
                    row["weight"] / (summary.totals.weight or 1),
                    row["count"],
                    row["clients"] if raw.clients else None,
                )
                for row in table.sort_by([("weight", "descending")])[:limit].to_pylist()
            ]
    return rows
