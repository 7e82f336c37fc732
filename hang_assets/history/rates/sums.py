"""One thread's daily sums by id and platform, in the form in which a few ids are looked up on many days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import Ints, Numbers, index_ranges, numbers, whole


class SubjectSum(NamedTuple):
    """Of one hotspot, function or bug on one day."""

    thread: str
    platform: str
    weight: float
    hangs: float


@dataclass(frozen=True)
class DaySums:
    ids: Ints
    """Sorted. An id has a row for each platform."""
    platform_of_row: Ints
    platforms: list[str]
    columns: Mapping[str, Numbers]

    @staticmethod
    def of(table: pa.Table) -> "DaySums":
        """From a table whose columns are the id, `platform`, and then sums."""
        ids, platform, *_ = table.columns
        platform = whole(platform)
        columns = {name: numbers(table[name]) for name in table.column_names[2:]}
        return DaySums(numbers(ids), numbers(platform.indices), platform.dictionary.to_pylist(), columns)

    @staticmethod
    def of_subject(rows: Sequence[SubjectSum]) -> "DaySums":
        """Under the id 0."""
        columns = {"weight": np.array([row.weight for row in rows]), "count": np.array([row.hangs for row in rows])}
        return DaySums(np.zeros(len(rows), np.int64), np.arange(len(rows)), [row.platform for row in rows], columns)

    def subject(self, thread: str, id: int) -> list[SubjectSum]:
        weights, counts = self.columns["weight"], self.columns["count"]
        return [
            SubjectSum(thread, self.platforms[self.platform_of_row[row]], float(weights[row]), float(counts[row]))
            for row in self.find(np.array([id]))[0]
        ]

    def find(self, ids: Ints) -> tuple[Ints, Ints]:
        """The rows of these ids, and for each row its id's position."""
        starts = self.ids.searchsorted(ids)
        lengths = self.ids.searchsorted(ids, side="right") - starts
        return index_ranges(starts, lengths), np.repeat(np.arange(len(ids)), lengths)
