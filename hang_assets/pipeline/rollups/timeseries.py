"""`timeseries`: each thread's `hangs_timeseries_<tag>.json`."""

import datetime as dt

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.clock import dates_between
from hang_assets.mozilla.timeseries import choose_signatures, timeseries_content
from hang_assets.stacks.columns import whole
from hang_assets.stacks.daily.writing import Json, json_with_uuid
from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.workspace import Dataset


def publish_timeseries(dataset: Dataset) -> list[str]:
    """The names of the files. Like the daily files, they are only for datasets that are measured in time."""
    history, site = History(dataset), dataset.store.published
    threads = history.threads if dataset.unit == "ms" else {}
    names = {thread: f"hangs_timeseries_{tag}.json" for thread, tag in threads.items()}
    with locked(dataset.store.lock_file("publishing")):
        for thread, name in names.items():
            with replacing_file(site / name) as file:
                file.writelines(json_with_uuid(_content(history, thread)))
        for path in site.glob("hangs_timeseries_*.json"):
            if path.name not in names.values():
                path.unlink()
    return list(names.values())


def _content(history: History, thread: str) -> Json:
    last = history.newest()
    dates = dates_between(last - dt.timedelta(days=history.dataset.workspace.settings.timeseries_days - 1), last)
    known = [date for date in dates if date in history.days]
    hung = [date for date in known if history.summary(date, thread)]
    heaviest: dict[dt.date, pa.Table] = {
        date: history.table(date, thread, tables.HEAVIEST, ["key", "weight"]) for date in hung
    }
    keys = choose_signatures(heaviest, last)

    frames: dict[int, list[list[str]]] = {}
    for date in reversed(hung):
        wanted = pc.is_in(heaviest[date]["key"], pa.array(set(keys.tolist()) - frames.keys(), pa.uint64()))
        if pc.any(wanted).as_py() and (table := history.table(date, thread, tables.HEAVIEST)) is not None:
            for row in table.filter(wanted).to_pylist():
                frames[row["key"]] = [[name, lib] for name, lib in zip(row["names"], row["libs"], strict=True)]

    client_tables = {
        date: history.table(date, thread, tables.CLIENTS) for date in known if history.days[date].raw.clients
    }
    clients = {
        date: pa.array([], pa.uint64()) if table is None else whole(table["client"])
        for date, table in client_tables.items()
    }
    indexes = {date: history.table(date, thread, tables.SIGNATURE_INDEX) for date in known}
    return timeseries_content(dates, keys, frames, indexes, clients)
