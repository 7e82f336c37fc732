"""Set columns aside between two passes over a day, on disk once they are many, and read them back in another order.

The first pass *deals* each of its pieces into buckets, and the second *gathers* one bucket from all the pieces:

    piece 0 -> a a | b | c c          bucket a <- a a a
    piece 1 -> a | b b | c            bucket b <- b b b
"""

import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

MEMORY_BYTES = 256 * 2**20
"""A spill holds this much in memory, so that a small day never waits for the disk."""

Columns = Mapping[str, NDArray[Any]]


class Spill:
    """Any thread may use it. One without a file holds everything in memory."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file, self._lock, self._bytes = file, threading.Lock(), 0

    def keep(self, columns: Columns) -> "SpilledRows":
        """Set aside columns of one length."""
        rows = range(len(next(iter(columns.values()))))
        with self._lock:
            self._bytes += sum(column.nbytes for column in columns.values())
            if self._file is None or self._bytes <= MEMORY_BYTES:
                return SpilledRows(dict(columns), rows)
            stored = {}
            for name, column in columns.items():
                stored[name] = _StoredColumn(self._file, self._file.tell(), column.dtype)
                self._file.write(np.ascontiguousarray(column).data)
            self._file.flush()
        return SpilledRows(stored, rows)

    def deal(self, columns: Columns, bucket_of_row: NDArray[Any], buckets: int) -> list["SpilledRows"]:
        """Set the columns aside, and return each bucket's rows, in the order that they had."""
        order, bounds = order_by_bucket(bucket_of_row, buckets)
        return self.keep({name: column.take(order) for name, column in columns.items()}).split(bounds)


@contextmanager
def spilling(folder: Path) -> Iterator[Spill]:
    """The file has no name, so nothing is left of it after a kill. It is in the store, since /tmp may be memory."""
    with tempfile.TemporaryFile(dir=folder) as file:
        yield Spill(file)


@dataclass(frozen=True)
class _StoredColumn:
    file: IO[bytes]
    position: int
    dtype: np.dtype[Any]

    def read_into(self, target: NDArray[Any], first_row: int) -> None:
        """Read without moving the file's position, so that no reader waits for another."""
        rest, position = target.data.cast("B"), self.position + first_row * self.dtype.itemsize
        while rest:
            if not (size := os.preadv(self.file.fileno(), [rest], position)):
                raise EOFError("a scratch file was cut short")
            rest, position = rest[size:], position + size


@dataclass(frozen=True)
class SpilledRows:
    columns: Mapping[str, NDArray[Any] | _StoredColumn]
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    def split(self, bounds: NDArray[Any]) -> list["SpilledRows"]:
        """Return the rows between each two bounds, without reading them."""
        return [SpilledRows(self.columns, self.rows[start:end]) for start, end in pairwise(bounds.tolist())]

    def read(self) -> Columns:
        return gather([self])


def gather(spilled: Sequence[SpilledRows]) -> Columns:
    """Read one or more runs of rows that have the same columns, end to end."""
    length = sum(map(len, spilled))
    gathered = {name: np.empty(length, column.dtype) for name, column in spilled[0].columns.items()}
    start = 0
    for own in filter(None, spilled):
        for name, column in own.columns.items():
            target = gathered[name][start : start + len(own)]
            if isinstance(column, _StoredColumn):
                column.read_into(target, own.rows.start)
            else:
                target[:] = column[own.rows.start : own.rows.stop]
        start += len(own)
    return gathered


def order_by_bucket(bucket_of_row: NDArray[Any], buckets: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows in order of bucket, and the bounds of the buckets in that order."""
    # Keys of up to 16 bits get a radix sort.
    order = np.argsort(bucket_of_row.astype(np.min_scalar_type(buckets)), kind="stable")
    return order, np.append(0, np.cumsum(np.bincount(bucket_of_row, minlength=buckets)))
