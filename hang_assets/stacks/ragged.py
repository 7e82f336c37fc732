"""Stacks are held as many lists of integers in two flat arrays, so that no frame becomes a Python object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import NONE, Ints, Mask, Numbers, binary_values, encode, numbers, whole

SLAB_VALUES = 1 << 18
"""Work on this many values at once stays in the processor's cache, and bounds temporary arrays."""

_VALUE_BYTES = 4


@dataclass(frozen=True)
class Ragged:
    """Row i is `values[offsets[i]:offsets[i + 1]]`. A *position* is an index into `values`."""

    offsets: Ints
    """They are int64, and start at 0."""
    values: Ints
    """They are int32."""

    @staticmethod
    def of(lengths: Ints, values: Ints) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return Ragged(offsets, np.ascontiguousarray(values, np.int32))

    @staticmethod
    def from_lists(rows: Sequence[Sequence[int]]) -> "Ragged":
        return Ragged.of(np.fromiter(map(len, rows), np.int64), np.fromiter(chain.from_iterable(rows), np.int32))

    @staticmethod
    def from_arrow(column: pa.Array | pa.ChunkedArray) -> "Ragged":
        lists = whole(column)
        return Ragged.of(numbers(lists.value_lengths()), numbers(lists.flatten()))

    @staticmethod
    def from_packed(column: pa.Array | pa.ChunkedArray) -> "Ragged":
        packed = whole(column)
        _, offset_buffer, data = packed.buffers()
        bounds = np.frombuffer(offset_buffer, np.int64, len(packed) + 1, packed.offset * 8) // _VALUE_BYTES
        values = np.frombuffer(data or b"", np.int32, bounds[-1])
        return Ragged(bounds - bounds[0], values[bounds[0] :])

    @staticmethod
    def concat(parts: Sequence["Ragged"]) -> "Ragged":
        parts = parts or [Ragged.from_lists([])]
        return Ragged.of(np.concatenate([p.lengths for p in parts]), np.concatenate([p.values for p in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def starts(self) -> Ints:
        return self.offsets[:-1]

    @property
    def ends(self) -> Ints:
        return self.offsets[1:]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def to_lists(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_arrow(self) -> pa.Array:
        return pa.LargeListArray.from_arrays(self.offsets, self.values)

    def packed(self) -> pa.Array:
        """View each row as one binary value. Arrow can then hash, sort and gather whole rows."""
        return _packed(self.offsets, self.values)

    def take(self, rows: Ints) -> "Ragged":
        return Ragged.from_packed(self.packed().take(rows))

    def narrowed(self, starts: Ints, ends: Ints) -> "Ragged":
        """Cut each row to the positions given for it."""
        bounds = np.append(np.column_stack([starts, ends]).ravel(), len(self.values))
        return Ragged.from_packed(_packed(bounds, self.values).take(np.arange(0, 2 * len(self), 2)))

    def filter(self, keep: Mask) -> "Ragged":
        """Return the same rows, with only the values that `keep` marks."""
        return Ragged.of(self.row_sums(keep), self.values[keep])

    def map(self, table: Ints) -> "Ragged":
        return Ragged(self.offsets, table.astype(np.int32, copy=False).take(self.values))

    def expand(self, table: "Ragged") -> "Ragged":
        """Replace each value by the whole row of `table` that it names."""
        pieces = table.take(self.values)
        return Ragged(pieces.offsets[self.offsets], pieces.values)

    def reversed(self) -> "Ragged":
        """Turn each row backwards."""
        return Ragged.of(self.lengths[::-1], self.values[::-1]).take(np.arange(len(self))[::-1])

    def distinct(self) -> tuple[Ints, "Ragged"]:
        """Return each row's number among the distinct rows, and those rows."""
        codes, rows = encode(self.packed())
        return codes, Ragged.from_packed(rows)

    def distinct_sorted(self) -> tuple[Ints, "Ragged"]:
        """Do as `distinct` does, with the rows in dictionary order."""
        codes, rows = self.distinct()
        order = rows.order()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        return ranks[codes], rows.take(order)

    def order(self) -> Ints:
        """Return the rows in dictionary order."""
        # Big-endian bytes sort as the numbers do.
        return numbers(pc.sort_indices(_packed(self.offsets, self.values.byteswap()))).astype(np.intp)

    def spread(self, per_row: Numbers) -> Numbers:
        """Repeat a column that has one entry a row, so that it has one a value."""
        return np.repeat(per_row, self.lengths)

    def row_sums(self, per_value: Numbers) -> Ints:
        sums = np.zeros(len(self), np.int64)
        filled = self.lengths > 0
        sums[filled] = np.add.reduceat(per_value, self.starts[filled], dtype=np.int64)
        return sums

    def last_where(self, marks: Mask) -> Ints:
        """Return the last marked position in each row, or NONE."""
        marked = np.flatnonzero(marks)
        last = marked[np.searchsorted(marked, self.ends) - 1] if len(marked) else np.full(len(self), NONE)
        return np.where((last >= self.starts) & (last < self.ends), last, NONE)

    def slabs(self) -> Iterator[tuple[slice, "Ragged"]]:
        """Yield runs of rows of about SLAB_VALUES values, without a copy."""
        cuts = np.searchsorted(self.offsets, np.arange(SLAB_VALUES, len(self.values), SLAB_VALUES))
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            offsets = self.offsets[first : last + 1]
            yield slice(first, last), Ragged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])


def _packed(offsets: Ints, values: Ints) -> pa.Array:
    return binary_values(offsets * _VALUE_BYTES, values)
