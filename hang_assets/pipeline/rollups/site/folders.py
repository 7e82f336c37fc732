"""Write the site's folders: one for each thread's day and month, one of label sets, and one of answers.

A folder is named for what it was made from, so it is written once, and no cache can mix two versions of it.
"""

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from hang_assets.dashboard.files.blocks import SITE_FORMAT, block
from hang_assets.dashboard.files.day_files import write_day_files
from hang_assets.dashboard.files.history_files import DAY_HISTORY, month_files
from hang_assets.dashboard.files.whole_tables import WHOLE_COLUMNS, WholeTables
from hang_assets.dashboard.questions import Answerer, PublishedAnswer
from hang_assets.pipeline.rollups.site.answers import published_answers
from hang_assets.pipeline.rollups.site.labels import LabelledDay
from hang_assets.spill import spilling
from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.files import fingerprint, read_derived_json, write_derived_json
from hang_assets.warehouse.history import History
from hang_assets.workers import map_overlapping

CONTENTS_FILE = "contents.json"
ANSWERS_FILE = "answers.json"


class Contents(Struct):
    sizes: dict[str, int]
    set_weights: list[int] = []
    """In a day's folder, these are the thread's weights by label set."""


@dataclass
class SiteFolders:
    """This writes the folders that are missing, and notes every one that the site needs."""

    history: History
    days: Mapping[dt.date, LabelledDay]

    def __post_init__(self) -> None:
        self.contents: dict[str, Contents] = {}
        self.written = 0

    def dates_of(self, thread: str) -> list[dt.date]:
        return [date for date in self.history.days if self.history.summary(date, thread)]

    def day_name(self, thread: str, date: dt.date) -> str:
        return self._name(thread, str(date), [date])

    def months_of(self, thread: str) -> dict[str, tuple[str, list[dt.date]]]:
        """Return each month's folder and dates."""
        months = {month: list(dates) for month, dates in groupby(self.dates_of(thread), lambda date: f"{date:%Y-%m}")}
        return {month: (self._name(thread, month, dates), dates) for month, dates in months.items()}

    def day_history(self, thread: str, date: dt.date) -> bytes:
        return (self._path(self.day_name(thread, date)) / DAY_HISTORY).read_bytes()

    def write_days(self) -> None:
        workspace = self.history.dataset.workspace
        wanted = [(thread, date) for thread in self.history.threads for date in self.dates_of(thread)]
        missing = [day for day in wanted if not self._keep(self.day_name(*day))]
        for done, _ in enumerate(map_overlapping(lambda day: self._write_day(*day), missing, workspace.workers), 1):
            self.written += 1
            workspace.progress("Publishing the site", done, len(missing))

    def write_months(self) -> None:
        for thread in self.history.threads:
            for name, dates in self.months_of(thread).values():
                if not self._keep(name):
                    self._write(name, month_files([self.day_history(thread, date) for date in dates]))
                    self.written += 1

    def write_label_sets(self) -> str:
        """Return the folder's name. The days must have been written."""
        for thread, tag in self.history.threads.items():
            for date in self.dates_of(thread):
                weights = self.contents[self.day_name(thread, date)].set_weights
                for own, weight in zip(self.days[date].sets, weights, strict=True):
                    own.weights[tag] = weight
        content = block(days={str(date): msgspec.to_builtins(day.sets) for date, day in self.days.items()})
        return self._write_single("labels", "label-sets.bin", content)

    def write_answers(self, answer: Answerer | None) -> str:
        """Return the folder's name. Without anything to give answers, it holds none."""
        files = sorted(self.history.dataset.store.dashboard.glob(f"answers.*/{ANSWERS_FILE}"))
        earlier = [own for file in files for own in read_derived_json(file, list[PublishedAnswer]) or []]
        answers = published_answers(self.history, answer, earlier) if answer else []
        return self._write_single("answers", ANSWERS_FILE, msgspec.json.encode(answers))

    def _write_single(self, kind: str, file: str, content: bytes) -> str:
        name = f"{kind}.{xxh3_64_hexdigest(content)}"
        if not self._keep(name):
            self._write(name, [(file, content)])
            self.written += 1
        return name

    def _name(self, thread: str, period: str, dates: list[dt.date]) -> str:
        version = fingerprint(SITE_FORMAT, [(date, self.history.days[date].fingerprint) for date in dates])
        return f"{self.history.threads[thread]}.{period}.{version}"

    def _path(self, name: str) -> Path:
        return self.history.dataset.store.dashboard_folder(name)

    def _keep(self, name: str) -> bool:
        """Keep a folder, unless any of its files is gone or has been cut short."""
        if not (contents := read_derived_json(self._path(name) / CONTENTS_FILE, Contents)):
            return False
        with os.scandir(self._path(name)) as entries:
            found = {entry.name: entry.stat().st_size for entry in entries}
        self.contents[name] = contents
        return contents.sizes.items() <= found.items()

    def _write_day(self, thread: str, date: dt.date) -> None:
        history, name = self.history, self.day_name(thread, date)
        rows = {table: history.table(date, thread, table, columns) for table, columns in WHOLE_COLUMNS.items()}
        has_same_rules = history.days[date].rules == history.dataset.rules_fingerprint
        whole = WholeTables(rows, history.dataset.rules, self.days[date].numbering, has_same_rules)
        # Clients' hashes are spilled, so that file is not in the site.
        with replacing_folder(self._path(name)) as draft, spilling(history.dataset.store.root) as spill:
            pieces, workers = history.pieces(date, thread), history.dataset.workspace.workers
            self._finish(name, draft, write_day_files(date, whole, pieces, partial(_append, draft), spill, workers))

    def _write(self, name: str, files: Iterable[tuple[str, bytes]]) -> None:
        with replacing_folder(self._path(name)) as draft:
            for file, content in files:
                _append(draft, file, content)
            self._finish(name, draft, [])

    def _finish(self, name: str, draft: Path, set_weights: list[int]) -> None:
        self.contents[name] = Contents(
            {path.name: path.stat().st_size for path in sorted(draft.iterdir())}, set_weights
        )
        write_derived_json(draft / CONTENTS_FILE, self.contents[name])


def _append(folder: Path, name: str, content: bytes) -> None:
    with (folder / name).open("ab") as file:
        file.write(content)
