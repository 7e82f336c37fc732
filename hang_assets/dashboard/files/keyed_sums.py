"""Add up sums by key, as the pieces of a day give them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hang_assets.stacks.columns import Ints, Numbers, encode_rows, sum_by


class KeyedSums(NamedTuple):
    keys: Ints
    amounts: Mapping[str, Numbers]

    def summed(self) -> "KeyedSums":
        """Return one row for each key, in order."""
        rows, examples = encode_rows(self.keys)
        amounts = {name: sum_by(rows, column, len(examples)) for name, column in self.amounts.items()}
        return KeyedSums(self.keys.take(examples), amounts)


class RunningSums:
    """Its memory follows the number of distinct keys, however many pieces repeat them."""

    def __init__(self) -> None:
        self._parts: list[KeyedSums] = []

    def add(self, sums: KeyedSums) -> None:
        self._parts.append(sums)
        if sum(len(part.keys) for part in self._parts[1:]) > 2 * len(self._parts[0].keys):
            self._parts = [self.total()]

    def total(self) -> KeyedSums:
        amounts = {
            name: np.concatenate([part.amounts[name] for part in self._parts]) for name in self._parts[0].amounts
        }
        return KeyedSums(np.concatenate([part.keys for part in self._parts]), amounts).summed()
