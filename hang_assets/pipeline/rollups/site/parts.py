"""The site's folders of data: one for each thread's day, and one for each thread's month.

A folder is named for what it was made from, so it is written once, and no cache can mix two versions of it.
"""

import datetime as dt
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import msgspec

from hang_assets.dashboard.day_files import day_files
from hang_assets.dashboard.encoding import SITE_FORMAT, SiteFile
from hang_assets.dashboard.month_files import MONTH_COLUMNS, month_files
from hang_assets.dashboard.thread_day import DAY_COLUMNS, ThreadDay
from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.files import fingerprint, write_json
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History

CONTENTS_FILE = "contents.json"


@dataclass(frozen=True)
class Part:
    name: str
    thread: str
    dates: tuple[dt.date, ...]
    is_month: bool


def wanted_parts(history: History) -> list[Part]:
    def part(thread: str, dates: tuple[dt.date, ...], is_month: bool) -> Part:
        version = fingerprint(SITE_FORMAT, [(date, history.days[date].fingerprint) for date in dates])
        period = f"{dates[0]:%Y-%m}" if is_month else dates[0]
        return Part(f"{history.threads[thread]}.{period}.{version}", thread, dates, is_month)

    parts = []
    for thread in history.threads:
        dates = [date for date in history.days if history.summary(date, thread)]
        parts += [part(thread, (date,), False) for date in dates]
        parts += [part(thread, tuple(month), True) for _, month in groupby(dates, lambda date: date.replace(day=1))]
    return parts


def whole_contents(folder: Path) -> list[str] | None:
    """The names of a part's files, or None if any is gone or has been cut short."""
    try:
        sizes = msgspec.json.decode((folder / CONTENTS_FILE).read_bytes(), type=dict[str, int])
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    with os.scandir(folder) as entries:
        found = {entry.name: entry.stat().st_size for entry in entries}
    return list(sizes) if sizes.items() <= found.items() else None


def write_part(history: History, part: Part, folder: Path) -> list[str]:
    """The names of its files."""
    with replacing_folder(folder) as draft:
        sizes = {file.name: (draft / file.name).write_bytes(file.content) for file in _files(history, part)}
        write_json(draft / CONTENTS_FILE, sizes)
    return list(sizes)


def shards_among(names: Iterable[str]) -> int:
    return sum(name.startswith(("detail-", "history-")) for name in names)


def _files(history: History, part: Part) -> Iterator[SiteFile]:
    if part.is_month:
        return month_files(
            {date: history.table(date, part.thread, tables.HOTSPOT_PLATFORMS, MONTH_COLUMNS) for date in part.dates}
        )
    (date,) = part.dates
    rows = {table: history.table(date, part.thread, table, columns) for table, columns in DAY_COLUMNS.items()}
    return day_files(ThreadDay(rows, history.dataset.rules, history.days[date].raw.traits.has_single_events))
