"""Number stacks as they stream past, while holding each distinct one only about once."""

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import Ints, encode
from hang_assets.stacks.ragged import Ragged

_LEAST_WAITING_BYTES = 2**27


class StackInterner:
    def __init__(self) -> None:
        self._known = pa.array([], pa.large_binary())
        self._waiting: list[pa.Array] = []
        self._waiting_bytes = 0
        self._rows: list[Ints] = []

    def add(self, stacks: Ragged) -> None:
        self._waiting.append(stacks.packed())
        self._waiting_bytes += stacks.values.nbytes
        # Each merge hashes the known stacks again, so it waits until it has as much that is new.
        if self._waiting_bytes > max(_LEAST_WAITING_BYTES, self._known.nbytes):
            self._merge()

    def finish(self) -> tuple[Ints, Ragged]:
        """Return the row of each stack that was added, and the distinct stacks."""
        self._merge()
        return np.concatenate(self._rows), Ragged.from_packed(self._known)

    def _merge(self) -> None:
        # Values are numbered as they first appear, so the known ones keep their rows.
        known_count = len(self._known)
        rows, self._known = encode(pa.chunked_array([self._known, *self._waiting]))
        self._rows.append(rows[known_count:])
        self._waiting, self._waiting_bytes = [], 0
