"""One thread's daily sums by id and platform, in the form in which a few ids are looked up on many days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import Floats, Ints, Mask, Numbers, index_ranges, numbers, whole

LOUD_SIGMAS = 3
FEWEST_LOUD_HANGS = 10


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


def index_hotspots(cells: pa.Table, by_sender: bool) -> pa.Table:
    """From `hotspot_platforms`. A loud sender is left out of the sums, and what it sent stands in `loud_*`.

    `octaves` sums the logarithms of `timed` durations, which unlike their mean no single long hang can move.
    """
    top = numbers(cells["top_sender_count"])
    rest = np.sqrt(np.maximum(numbers(cells["count_squares"]) - top**2, 0))
    loud: Mask = by_sender & (top >= FEWEST_LOUD_HANGS) & (top > LOUD_SIGMAS * rest)
    columns: dict[str, Floats] = {"clients": numbers(cells["clients"])}
    for name in ("count", "weight"):
        left_out = numbers(cells[f"top_sender_{name}"]) * loud.astype(np.float64)
        columns[f"loud_{name}"], columns[name] = left_out, numbers(cells[name]) - left_out
        # Subtraction may lose the others' squares to rounding; they are at least those of equal senders.
        least = columns[name] ** 2 / np.maximum(numbers(cells["senders"]) - loud, 1)
        columns[f"{name}_squares"] = np.maximum(numbers(cells[f"{name}_squares"]) - left_out**2, least)
    buckets = numbers(whole(cells["histogram"]).flatten()).reshape(len(cells), -1) * ~loud[:, None]
    octaves = 1 + np.arange(buckets.shape[1]) / 2
    columns |= {"timed": buckets.sum(axis=1), "octaves": buckets @ octaves, "octave_squares": buckets @ octaves**2}
    singles = {name: column.astype(np.float32) for name, column in columns.items()}
    return pa.table({"hotspot": cells["hotspot"], "platform": cells["platform"]} | singles)
