"""What the site shows of one thread on one day, as it comes from the history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.stack_edits import StackEdits, stack_edits
from hang_assets.stacks.columns import Ints, Numbers, encode, numbers
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.warehouse import tables

_SUMS = ["hotspot", "weight", "count", "clients"]

DAY_COLUMNS = {
    tables.FUNCTIONS: ["name", "lib"],
    tables.FUNCTION_IDS: ["function_id"],
    tables.INCLUSIVE: ["function_id", "weight"],
    tables.NODES: ["prefix", "function", "inline_ratio"],
    tables.SIGNATURES: ["node"],
    tables.SIGNATURE_HOTSPOTS: ["hotspot", "weight"],
    tables.HANGS: ["signature", "runnable", "annotations", "platform", "weight", "count"],
    tables.HOTSPOTS: [*_SUMS, "name", "lib", "top_sender_weight", "histogram"],
    tables.HOTSPOT_PLATFORMS: [*_SUMS, "platform"],
}
"""All that is read of the history's tables. Who sent a hang is not among it."""


@dataclass(frozen=True)
class ThreadDay:
    """Here a hotspot is its row in the table `hotspots`."""

    rows: dict[tables.Table, pa.Table]
    """As DAY_COLUMNS has them."""
    rules: Rules
    has_durations: bool

    def column(self, table: tables.Table, name: str) -> Numbers:
        return numbers(self.rows[table][name])

    @cached_property
    def functions(self) -> Functions:
        return Functions.from_table(self.rows[tables.FUNCTIONS])

    @cached_property
    def ids(self) -> Ints:
        return self.column(tables.HOTSPOTS, "hotspot")

    @cached_property
    def hotspot_of_signature(self) -> Ints:
        return self.rows_of(self.rows[tables.SIGNATURE_HOTSPOTS]["hotspot"])

    @cached_property
    def hotspot_of_hang(self) -> Ints:
        return self.hotspot_of_signature.take(self.column(tables.HANGS, "signature"))

    @cached_property
    def signatures_of_hotspot(self) -> Ragged:
        return grouped(self.hotspot_of_signature, np.arange(len(self.hotspot_of_signature)), len(self.ids))

    @cached_property
    def stacks(self) -> StackEdits:
        """Parallel to the values of `signatures_of_hotspot`."""
        return stack_edits(
            self.column(tables.NODES, "prefix"), self.signatures_of_hotspot.map(self.column(tables.SIGNATURES, "node"))
        )

    @cached_property
    def noise_classes(self) -> Ints:
        return self.rules.noise_classes(self.functions)

    def rows_of(self, ids: pa.ChunkedArray) -> Ints:
        codes, distinct = encode(ids)
        rows: Ints = np.searchsorted(self.ids, numbers(distinct)).astype(np.int32)[codes]
        return rows


def grouped(groups: Ints, values: Ints, group_count: int) -> Ragged:
    """A row for each group, with its values in the order given. Keys of 16 bits get a radix sort."""
    order = np.lexsort((groups.astype(np.uint16), (groups >> 16).astype(np.uint16)))
    return Ragged.of(np.bincount(groups, minlength=group_count), values.take(order))
