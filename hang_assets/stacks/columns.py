"""The model is built from these column types, and these few operations on whole columns."""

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
"""In a column of row numbers, this means no row."""


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def numbers(column: pa.Array | pa.ChunkedArray, null: float = NONE) -> Numbers:
    """Return an Arrow column as numpy's, with `null` for its nulls."""
    filled = column.fill_null(pa.scalar(null).cast(column.type)) if column.null_count else column
    result: Numbers = whole(filled).to_numpy(zero_copy_only=False)
    return result


def binary_values(bounds: Ints, content: Any) -> pa.Array:
    """View the bytes between each two bounds. Offsets have 64 bits, so that a column may pass 2 GB."""
    buffers = [None, pa.py_buffer(bounds.astype(np.int64, copy=False)), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)


def decimal_numbers(digits: pa.Array) -> Ints:
    return numbers(digits.view(pa.large_string()).cast(pa.int64()))


def hex_numbers(digits: pa.Array) -> Ints:
    """Values are capped far past any address, so that the sum of two cannot overflow."""
    values = numbers(pc.binary_replace_slice(digits, 0, 0, "0x").view(pa.large_string()).cast(pa.uint64()))
    return np.minimum(values, 2**61).astype(np.int64)


def encode(column: pa.Array | pa.ChunkedArray | Numbers) -> tuple[Ints, pa.Array]:
    """Return each value's row among the distinct values (NONE for a null), and those values."""
    encoded = whole(pc.dictionary_encode(pa.array(column) if isinstance(column, np.ndarray) else column))
    return numbers(encoded.indices), encoded.dictionary


def encode_sorted(column: pa.Array | pa.ChunkedArray | Numbers) -> tuple[Ints, pa.Array]:
    """Encode a column without nulls. The values are those in use, sorted, whatever order they came in."""
    codes, values = encode(column)
    used = np.zeros(len(values), np.bool_)
    used[codes] = True
    order = np.argsort(numbers(values)) if pa.types.is_integer(values.type) else numbers(pc.sort_indices(values))
    order = order[used[order]]
    rank = np.zeros(len(values), np.int32)
    rank[order] = np.arange(len(order))
    return rank[codes], values.take(order)


def rows_among(column: pa.Array | pa.ChunkedArray, values: pa.Array) -> Ints:
    """Return the row of each of a column's values among some distinct ones, which hold them all."""
    codes, own = encode(column)
    return numbers(pc.index_in(own, values)).take(codes)


def row_keys(*columns: Ints) -> tuple[Ints, int]:
    """Join non-negative columns into one that sorts as their rows do. Also return a number above all its values."""
    key, key_span = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        span = int(column.max(initial=0)) + 1
        if key_span * span >= 2**63:
            (key, key_span), (column, span) = _ranks(key), _ranks(column)
        key *= span
        key += column
        key_span *= span
    return key, key_span


def encode_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of non-negative columns in sorted order. Also give the first input row of each."""
    count, (key, key_span) = len(columns[0]), row_keys(*columns)
    if key_span <= count:
        firsts = np.full(key_span, NONE)
        firsts[key[::-1]] = np.arange(count)[::-1]
        return (np.cumsum(firsts != NONE, dtype=np.int32) - 1).take(key), firsts[firsts != NONE]
    order, key = _sorted_with_rows(key, key_span)
    starts = run_starts(key)
    codes = np.empty(count, np.int32)
    codes[order] = np.cumsum(starts, dtype=np.int32) - 1
    return codes, order[starts]


def stable_order(keys: Ints) -> Ints:
    """Return the rows in order of their keys, which are not negative. Equal keys keep their order."""
    return _sorted_with_rows(keys.astype(np.int64), int(keys.max(initial=0)) + 1)[0]


def _sorted_with_rows(keys: Ints, key_span: int) -> tuple[Ints, Ints]:
    """Return the order of 64-bit keys, and the sorted keys. The given array is overwritten."""
    row_bits = len(keys).bit_length()
    if key_span << row_bits >= 2**63:
        order = np.argsort(keys, kind="stable")
        return order, keys[order]
    # Sorting values is several times faster than sorting indices, so each key carries its row.
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & (2**row_bits - 1)
    keys >>= row_bits
    return order, keys


def _ranks(column: Ints) -> tuple[Ints, int]:
    codes, distinct = encode_sorted(column)
    return codes.astype(np.int64), len(distinct)


def decode(codes: Ints, values: pa.Array) -> pa.Array:
    """Return the Arrow column that `encode` would take apart."""
    return pa.DictionaryArray.from_arrays(pa.array(codes.astype(np.int32, copy=False), mask=codes == NONE), values)


def constant(text: str, length: int) -> pa.Array:
    return decode(np.zeros(length, np.int32), pa.array([text]))


def map_distinct(column: pa.Array | pa.ChunkedArray, change: Callable[[Any], str | None]) -> pa.Array:
    """Make a text column by calling `change` once for each distinct value."""
    codes, values = encode(column)
    changed, texts = encode(pa.array([change(value) for value in values.to_pylist()], pa.string()))
    return decode(np.append(changed, NONE)[codes], texts)


def sum_by(groups: Ints, values: Numbers, group_count: int) -> Numbers:
    """Sum in the values' own type, so whole numbers stay exact."""
    sums = np.zeros(group_count, values.dtype)
    np.add.at(sums, groups, values)
    return sums


def distinct_by(groups: Ints, values: Ints, group_count: int) -> Ints:
    """Count each group's distinct values. NONE is no value."""
    known = values != NONE
    span = int(values.max(initial=0)) + 1
    pairs = np.sort(groups[known].astype(np.int64) * span + values[known])
    return np.bincount(pairs[run_starts(pairs)] // span, minlength=group_count)


def mixed(values: Digests) -> Digests:
    """Spread each value's bits over all 64, in place."""
    values ^= values >> np.uint64(31)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(29)
    return values


def run_starts(values: Numbers) -> Mask:
    """Mark where a value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def index_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return `start, start + 1, ...` for each start and length, end to end."""
    ends = np.cumsum(lengths)
    indices: Ints = np.repeat(starts - (ends - lengths), lengths)
    indices += np.arange(len(indices))
    return indices
