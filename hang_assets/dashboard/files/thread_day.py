"""What the site shows of one thread on one day, as it comes from the history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.files.label_sets import LabelSets
from hang_assets.dashboard.files.tree_sums import TreeSums
from hang_assets.stacks.columns import Ints, Numbers, distinct_by, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.labels import labels_from_text
from hang_assets.stacks.rules import Rules
from hang_assets.warehouse import tables

DAY_COLUMNS = {
    tables.FUNCTIONS: ["name", "lib", "file", "line"],
    tables.FUNCTION_IDS: ["function_id", "name"],
    tables.NODES: ["prefix", "function", "inline_ratio"],
    tables.SIGNATURES: ["node"],
    tables.SIGNATURE_HOTSPOTS: ["hotspot"],
    tables.HANGS: ["signature", "runnable", "annotations", "labels", "weight", "count", "client"],
    tables.HOTSPOTS: ["hotspot", "name", "lib", "clients", "top_sender_weight"],
}
"""This is all that is read of the history's tables. Clients are only counted."""


@dataclass(frozen=True)
class HotspotCells:
    """There is a row for each hotspot in each label set that has it, in that order."""

    hotspot: Ints
    label_set: Ints
    weight: Numbers
    count: Numbers
    clients: Ints


@dataclass(frozen=True)
class ThreadDay:
    """Here a hotspot is its row in the table `hotspots`."""

    rows: dict[tables.Table, pa.Table]
    """They are as DAY_COLUMNS has them."""
    rules: Rules
    label_sets: LabelSets

    def column(self, table: tables.Table, name: str) -> Numbers:
        return numbers(self.rows[table][name])

    @cached_property
    def functions(self) -> Functions:
        return Functions.from_table(self.rows[tables.FUNCTIONS])

    @cached_property
    def noise_classes(self) -> Ints:
        return self.rules.noise_classes(self.functions)

    @cached_property
    def hotspot_ids(self) -> Ints:
        return self.column(tables.HOTSPOTS, "hotspot")

    @cached_property
    def hotspot_of_signature(self) -> Ints:
        codes, distinct = encode(self.rows[tables.SIGNATURE_HOTSPOTS]["hotspot"])
        rows: Ints = np.searchsorted(self.hotspot_ids, numbers(distinct)).astype(np.int32)[codes]
        return rows

    @cached_property
    def hotspot_of_hang(self) -> Ints:
        return self.hotspot_of_signature.take(self.column(tables.HANGS, "signature"))

    @cached_property
    def set_of_hang(self) -> Ints:
        codes, texts = encode(self.rows[tables.HANGS]["labels"].fill_null("{}"))
        sets = [self.label_sets.number_of(labels_from_text(text)) for text in texts.to_pylist()]
        return np.array(sets, np.int32).take(codes)

    @cached_property
    def cells(self) -> HotspotCells:
        cell, examples = encode_rows(self.hotspot_of_hang, self.set_of_hang)
        weight, count = (sum_by(cell, self.column(tables.HANGS, name), len(examples)) for name in ("weight", "count"))
        clients = distinct_by(cell, encode(self.rows[tables.HANGS]["client"])[0], len(examples))
        return HotspotCells(self.hotspot_of_hang[examples], self.set_of_hang[examples], weight, count, clients)

    @cached_property
    def tree(self) -> TreeSums:
        return TreeSums(
            self.column(tables.NODES, "prefix"),
            self.column(tables.NODES, "function"),
            self.column(tables.SIGNATURES, "node"),
            self.column(tables.FUNCTION_IDS, "function_id"),
        )

    def by_signature(self, name: str, label_set: int) -> Numbers:
        """Sum a column of the hangs that are in one label set."""
        hangs = np.flatnonzero(self.set_of_hang == label_set)
        signatures, values = (self.column(tables.HANGS, own).take(hangs) for own in ("signature", name))
        return sum_by(signatures, values, len(self.hotspot_of_signature))
