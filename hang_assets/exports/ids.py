"""Number the things that a binary format defines once and then refers to."""

from collections.abc import Hashable
from typing import TypeVar

_Key = TypeVar("_Key", bound=Hashable)


class Ids(dict[_Key, int]):
    """Looking up a new key gives it the next number. Iteration is in order of number."""

    def __init__(self, first: int = 1) -> None:
        self._first = first

    def __missing__(self, key: _Key) -> int:
        self[key] = self._first + len(self)
        return self[key]
