"""Find a day's distinct values as its pieces stream past, while holding each only about once."""

import threading
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import NONE, Ints, Numbers, decode, encode, mixed, run_starts

Key = TypeVar("Key", bound=Hashable)

_FEWEST_WAITING = 2**19


class Numbering(Generic[Key]):
    """It numbers keys in the order in which any thread first brings them."""

    def __init__(self, first: Iterable[Key] = ()) -> None:
        self._numbers: dict[Key, int] = {}
        self._lock = threading.Lock()
        self.numbers(first)

    def numbers(self, keys: Iterable[Key]) -> Ints:
        with self._lock:
            return np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys], np.int32)

    def keys(self) -> list[Key]:
        with self._lock:
            return list(self._numbers)


def number_texts(column: pa.Array | pa.ChunkedArray, numbering: Numbering[str]) -> Ints:
    """Return each text's number, or NONE for a null."""
    rows, texts = encode(column)
    return np.append(numbering.numbers(texts.to_pylist()), np.int32(NONE)).take(rows)


def numbered_texts(numbers: Ints, texts: pa.Array) -> pa.Array:
    """Undo `number_texts`. The column's dictionary has only the texts in use, since a file would store them all."""
    used = np.zeros(len(texts) + 1, np.bool_)
    used[numbers] = True
    rows = np.append(np.cumsum(used[:-1], dtype=np.int32) - 1, np.int32(NONE))
    return decode(rows.take(numbers), texts.filter(used[:-1]))


def distinct_numbers(batches: Iterable[Numbers], dtype: type) -> Numbers:
    """Return the distinct values of all the batches, sorted."""
    known: Numbers = np.empty(0, dtype)
    waiting: list[Numbers] = []
    waiting_count = 0
    for batch in batches:
        waiting.append(batch)
        waiting_count += len(batch)
        # Each merge sorts the known values again, so it waits until it has as many that are new.
        if waiting_count > max(_FEWEST_WAITING, len(known)):
            known, waiting, waiting_count = _merged(known, waiting), [], 0
    return _merged(known, waiting)


def _merged(known: Numbers, waiting: list[Numbers]) -> Numbers:
    values = np.concatenate([known, *waiting])
    values.sort()
    return values[run_starts(values)]


class KeyIndex:
    """It finds rows among distinct keys by their hash, which is several times faster than a binary search."""

    def __init__(self, keys: Ints) -> None:
        self._keys, self._bits = keys, (2 * len(keys) + 1).bit_length()
        self._rows = np.full(2**self._bits, NONE, np.int32)
        rows, slots = np.arange(len(keys), dtype=np.int32), self._slots(keys)
        while len(rows):
            is_free = self._rows[slots] == NONE
            self._rows[slots[is_free]] = rows[is_free]
            unplaced = self._rows[slots] != rows
            rows, slots = rows[unplaced], (slots[unplaced] + 1) % len(self._rows)

    def rows(self, keys: Ints) -> Ints:
        """Return the row of each key. Raise KeyError for one that is not among those indexed."""
        slots = self._slots(keys)
        rows = self._rows.take(slots).astype(np.intp)
        missed = np.flatnonzero(self._keys.take(rows) != keys)
        while len(missed):
            if (rows[missed] == NONE).any():
                raise KeyError("a key was not indexed")
            slots[missed] += 1
            rows[missed] = self._rows.take(slots[missed], mode="wrap")
            missed = missed[self._keys.take(rows[missed]) != keys[missed]]
        return rows

    def _slots(self, keys: Ints) -> Ints:
        return (mixed(keys.astype(np.uint64)) >> np.uint64(64 - self._bits)).view(np.int64)
