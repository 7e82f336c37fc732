"""What the site shows of one thread on one day, as it comes from the history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from hang_assets.history.summary import ThreadSummaryTables
from hang_assets.stacks.columns import Ints, encode, numbers
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile

HANG_COLUMNS = ["signature", "runnable", "annotations", "platform", "weight", "count"]
"""All that the site needs of the hangs. Clients are not among them."""


@dataclass(frozen=True)
class ThreadDay:
    """Here a hotspot is its row in `tables.hotspots`."""

    profile: ThreadProfile
    tables: ThreadSummaryTables
    rules: Rules
    has_durations: bool

    @cached_property
    def ids(self) -> Ints:
        return numbers(self.tables.hotspots["hotspot"])

    @cached_property
    def hotspot_of_signature(self) -> Ints:
        return self.rows_of(self.tables.signature_hotspots["hotspot"])

    @cached_property
    def hotspot_of_hang(self) -> Ints:
        return self.hotspot_of_signature[self.profile.signature_of_hang]

    @cached_property
    def signatures_of_hotspot(self) -> Ragged:
        return grouped(self.hotspot_of_signature, np.arange(len(self.profile.signatures)), len(self.ids))

    @cached_property
    def noise_classes(self) -> Ints:
        return self.rules.noise_classes(self.profile.functions)

    def rows_of(self, ids: pa.ChunkedArray) -> Ints:
        codes, distinct = encode(ids)
        rows: Ints = np.searchsorted(self.ids, numbers(distinct)).astype(np.int32)[codes]
        return rows


def grouped(groups: Ints, values: Ints, group_count: int) -> Ragged:
    """A row for each group, with its values in the order given. Keys of 16 bits get a radix sort."""
    order = np.lexsort((groups.astype(np.uint16), (groups >> 16).astype(np.uint16)))
    return Ragged.of(np.bincount(groups, minlength=group_count), values.take(order))
