"""Hold one thread's daily sums by id and platform, so that a few ids can be looked up on many days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import Floats, Ints, Numbers, index_ranges, numbers, run_starts, whole

ONLY_ID = 0
"""Sums of a single subject, such as a bug or a whole thread, stand under this id."""


class SubjectSum(NamedTuple):
    """This is what one hotspot, function or bug had on one day."""

    thread: str
    platform: str
    weight: float
    hangs: float


@dataclass(frozen=True)
class DaySums:
    ids: Ints
    """They are sorted. An id has a row for each platform."""
    platform_of_row: Ints
    platforms: list[str]
    columns: Mapping[str, Numbers]
    _heaviest: dict[tuple[str, int, str | None], Ints] = field(default_factory=dict, repr=False)

    @staticmethod
    def of(index: pa.Table, scatter: pa.Table) -> "DaySums":
        """Read a table of ids, platforms and sums, and a parallel one that may have no rows."""
        id_column = "hotspot" if "hotspot" in index.column_names else "function_id"
        ids, platform = index[id_column], whole(index["platform"])
        columns = {name: numbers(index[name]) for name in index.column_names if name not in (id_column, "platform")}
        columns |= {name: numbers(scatter[name]) for name in scatter.column_names if len(scatter)}
        return DaySums(numbers(ids), numbers(platform.indices), platform.dictionary.to_pylist(), columns)

    @staticmethod
    def of_subject(rows: Sequence[SubjectSum]) -> "DaySums":
        """Hold one subject's sums. Its id is ONLY_ID."""
        columns = {"weight": np.array([row.weight for row in rows]), "count": np.array([row.hangs for row in rows])}
        return DaySums(np.full(len(rows), ONLY_ID), np.arange(len(rows)), [row.platform for row in rows], columns)

    def subject(self, thread: str, id: int) -> list[SubjectSum]:
        weights, counts = self.columns["weight"], self.columns["count"]
        return [
            SubjectSum(thread, self.platforms[self.platform_of_row[row]], float(weights[row]), float(counts[row]))
            for row in self.find(np.array([id]))[0]
        ]

    @cached_property
    def total(self) -> "DaySums":
        """These are the sums over all ids, as one subject whose id is ONLY_ID."""
        count = len(self.platforms)
        columns = {name: np.bincount(self.platform_of_row, self.columns[name], count) for name in ("weight", "count")}
        return DaySums(np.full(count, ONLY_ID), np.arange(count), self.platforms, columns)

    def by_id(self, name: str) -> tuple[Ints, Floats]:
        """Return every id, and its sum over the platforms."""
        firsts = np.flatnonzero(run_starts(self.ids))
        return self.ids[firsts], np.add.reduceat(self.columns[name], firsts, dtype=np.float64)

    def amounts(self, name: str, ids: Ints, platform: str | None = None) -> Floats:
        rows, positions = self.find(ids)
        return np.asarray(np.bincount(positions, self.columns[name][rows] * self._is_on(platform, rows), len(ids)))

    def heaviest(self, name: str, count: int, platform: str | None = None) -> Ints:
        """Return, in order of id, those that have the largest rows."""
        if (key := (name, count, platform)) not in self._heaviest:
            values = self.columns[name] * self._is_on(platform, slice(None))
            least = np.partition(values, -count)[-count] if len(values) > count else 0
            self._heaviest[key] = np.unique(self.ids[values > least])
        return self._heaviest[key]

    def find(self, ids: Ints) -> tuple[Ints, Ints]:
        """Return the rows of these ids, and for each row its id's position."""
        starts = self.ids.searchsorted(ids)
        lengths = self.ids.searchsorted(ids, side="right") - starts
        return index_ranges(starts, lengths), np.repeat(np.arange(len(ids)), lengths)

    def _is_on(self, platform: str | None, rows: Ints | slice) -> Numbers:
        return np.array([platform in (None, name) for name in self.platforms], np.bool_)[self.platform_of_row[rows]]
