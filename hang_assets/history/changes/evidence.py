"""What findings need to know of one thread's past. The pipeline reads it, as it is asked for."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from hang_assets.history.rates.sums import DaySums
from hang_assets.stacks.columns import NONE, Floats, Ints
from hang_assets.stacks.naming import NO_STACK
from hang_assets.stacks.ragged import Ragged


@dataclass(frozen=True)
class DayStacks:
    signatures: Ragged
    """Rows of `function_ids` and `names`, root first."""
    function_ids: Ints
    names: pa.Array
    hotspots: Ints
    leaves: Ints
    counts: Floats
    """These three are parallel to the signatures. A leaf is the row of the hotspot's function, or NONE."""

    def callers(self, hotspot: int) -> list[tuple[float, list[str]]]:
        """For each of its signatures: the count, and the names from the hotspot outwards."""
        rows = np.flatnonzero(self.hotspots == hotspot)
        stacks = self.signatures.take(rows)
        used = np.unique(stacks.values)
        names = dict(zip(used.tolist(), self.names.take(used).to_pylist(), strict=True))
        chains = []
        for count, leaf, stack in zip(self.counts[rows].tolist(), self.leaves[rows], stacks.to_lists(), strict=True):
            stack.reverse()
            chains.append((count, [NO_STACK] if leaf == NONE else [names[row] for row in stack[stack.index(leaf) :]]))
        return chains

    def hotspots_under(self, function: int) -> dict[int, str]:
        """With their names: those that have most of their count in stacks that hold the function."""
        holds = self.signatures.row_sums((self.function_ids == function).take(self.signatures.values)) > 0
        ids, firsts = np.unique(self.hotspots[holds], return_index=True)
        theirs = np.flatnonzero(np.isin(self.hotspots, ids))
        votes = np.bincount(ids.searchsorted(self.hotspots[theirs]), self.counts[theirs] * (holds[theirs] - 0.5))
        leaves = self.leaves[holds][firsts][votes >= 0]
        return dict(zip(ids[votes >= 0].tolist(), self.names.take(leaves).to_pylist(), strict=True))


class Evidence(Protocol):
    """None, or nothing, stands for a day on which the thread did not hang."""

    def hotspots(self, date: dt.date) -> DaySums | None: ...

    def functions(self, date: dt.date) -> DaySums | None:
        """Inclusive `weight` and `count`."""

    def name(self, date: dt.date, hotspot: int) -> str:
        """Of a hotspot that hung on that day."""

    def stacks(self, date: dt.date) -> DayStacks | None: ...

    def annotations(self, date: dt.date, hotspot: int) -> Counter[str]:
        """Its hangs by their annotations, as `annotations_text` gives them."""
