"""Column types, and the few operations on whole columns that the model is built from."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Digests: TypeAlias = NDArray[np.uint64]
Numbers: TypeAlias = NDArray[Any]

NONE = -1
"""In a column of row numbers: no row."""


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def numbers(column: pa.Array | pa.ChunkedArray, null: float = NONE) -> Numbers:
    """An Arrow column as numpy's, with `null` for its nulls."""
    filled = column.fill_null(pa.scalar(null).cast(column.type)) if column.null_count else column
    result: Numbers = whole(filled).to_numpy(zero_copy_only=False)
    return result


def encode(column: pa.Array | pa.ChunkedArray | Numbers) -> tuple[Ints, pa.Array]:
    """Each value's row among the distinct values (NONE for a null), and those values."""
    encoded = whole(pc.dictionary_encode(pa.array(column) if isinstance(column, np.ndarray) else column))
    return numbers(encoded.indices), encoded.dictionary


def encode_sorted(column: pa.Array | pa.ChunkedArray | Numbers) -> tuple[Ints, pa.Array]:
    """As `encode`, for a column without nulls. The values are those in use, sorted, whatever order they came in."""
    codes, values = encode(column)
    used = np.flatnonzero(np.bincount(codes, minlength=len(values)))
    order = used[numbers(pc.sort_indices(values.take(used)))]
    rank = np.zeros(len(values), np.int32)
    rank[order] = np.arange(len(order))
    return rank[codes], values.take(order)


def encode_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of non-negative columns in sorted order. Also gives one input row for each."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        span = int(column.max(initial=0)) + 1
        if (int(key.max(initial=0)) + 1) * span >= 2**63:
            key = encode_sorted(key)[0].astype(np.int64)
        key = key * span + column
    order = np.argsort(key)
    starts = run_starts(key[order])
    codes = np.empty(len(key), np.int32)
    codes[order] = np.cumsum(starts, dtype=np.int32) - 1
    return codes, order[starts]


def decode(codes: Ints, values: pa.Array) -> pa.Array:
    """The Arrow column that `encode` would take apart."""
    return pa.DictionaryArray.from_arrays(pa.array(codes.astype(np.int32, copy=False), mask=codes == NONE), values)


def constant(text: str, length: int) -> pa.Array:
    return decode(np.zeros(length, np.int32), pa.array([text]))


def map_distinct(column: pa.Array, change: Callable[[Any], str | None]) -> pa.Array:
    """A text column made by calling `change` once for each distinct value."""
    codes, values = encode(column)
    changed, texts = encode(pa.array([change(value) for value in values.to_pylist()], pa.string()))
    return decode(np.append(changed, NONE)[codes], texts)


def sum_by(groups: Ints, values: Numbers, group_count: int) -> Numbers:
    """Sums in the values' own type, so whole numbers stay exact."""
    sums = np.zeros(group_count, values.dtype)
    np.add.at(sums, groups, values)
    return sums


def distinct_by(groups: Ints, values: Ints, group_count: int) -> Ints:
    """How many distinct values each group has. NONE is no value."""
    known = values != NONE
    span = int(values.max(initial=0)) + 1
    pairs = np.sort(groups[known].astype(np.int64) * span + values[known])
    return np.bincount(pairs[run_starts(pairs)] // span, minlength=group_count)


def run_starts(values: Numbers) -> Mask:
    """Where a value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def index_ranges(starts: Ints, lengths: Ints) -> Ints:
    """`start, start + 1, ...` for each start and length, end to end."""
    ends = np.cumsum(lengths)
    indices: Ints = np.repeat(starts - (ends - lengths), lengths)
    indices += np.arange(len(indices))
    return indices
