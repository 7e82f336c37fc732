"""Publish the files that Mozilla's dashboards open first, which are `current` and each thread's timeseries.

Those dashboards plot raw totals, in which a day that is still filling looks like a drop. So both end on a settled day.
"""

import datetime as dt
import filecmp
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.clock import dates_between
from hang_assets.mozilla.timeseries import choose_signatures, timeseries_content
from hang_assets.stacks.columns import whole
from hang_assets.stacks.daily import current_file_name, daily_file_name
from hang_assets.stacks.daily.streaming import Json, write_with_uuid
from hang_assets.storage.atomic import copy_files, replacing_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.workspace import Dataset


def publish_timeseries(dataset: Dataset) -> list[Path]:
    """Return the files. Like the daily files, they are only for datasets that are measured in time."""
    history, store = History(dataset), dataset.store
    threads = history.threads if dataset.unit == "ms" else {}
    paths = {thread: store.timeseries_file(tag) for thread, tag in threads.items()}
    with locked(store.lock_file("publishing")):
        for thread, path in paths.items():
            with replacing_file(path) as file:
                write_with_uuid(file, _content(history, thread))
        for path in set(store.timeseries_files()).difference(paths.values()):
            path.unlink()
        return [*paths.values(), *publish_current(history)]


def publish_current(history: History) -> list[Path]:
    """Copy each thread's last daily file up to the current day, and return the copies."""
    store, sources = history.dataset.store, {}
    last = history.current_day() if history.days else dt.date.min
    for date in (date for date in history.days if date <= last):
        for thread in history.days[date].threads:
            if (source := store.published_file(daily_file_name(thread.tag, date))).exists():
                sources[store.published_file(current_file_name(thread.tag))] = source
    with locked(store.lock_file("publishing")):
        changed = {
            current: source
            for current, source in sources.items()
            if not current.exists() or not filecmp.cmp(source, current, shallow=False)
        }
        copy_files(changed, history.dataset.workspace.workers)
        for path in set(store.current_files()).difference(sources):
            path.unlink()
    return list(sources)


def _content(history: History, thread: str) -> Json:
    last = history.current_day()
    dates = dates_between(last - dt.timedelta(days=history.dataset.workspace.settings.timeseries_days - 1), last)
    known = [date for date in dates if date in history.days]
    hung = [date for date in known if history.summary(date, thread)]
    heaviest: dict[dt.date, pa.Table] = {
        date: history.table(date, thread, tables.TIMESERIES_CANDIDATES, ["key", "weight"]) for date in hung
    }
    keys = choose_signatures(heaviest, last)

    frames: dict[int, list[list[str]]] = {}
    for date in reversed(hung):
        wanted = pc.is_in(heaviest[date]["key"], pa.array(set(keys.tolist()) - frames.keys(), pa.uint64()))
        if pc.any(wanted).as_py() and (table := history.table(date, thread, tables.TIMESERIES_CANDIDATES)) is not None:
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
