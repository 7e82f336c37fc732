"""`leaf_groups`: each thread's groups, and the daily files that carry them, staged for the blocking checks.

One pass over a thread's pieces encodes their columns, and deals their signatures into buckets of whole groups. The
buckets are in the order of the file, so a second pass groups each and writes it straight out.
"""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from hang_assets.errors import HangAssetsError
from hang_assets.leaf_grouping.content import groups_content
from hang_assets.leaf_grouping.groups import LeafGroups, event_loop_marks, group_by_leaf
from hang_assets.spill import Columns, Spill, SpilledRows, gather, order_by_bucket, spilling
from hang_assets.stacks.columns import Ints, constant, numbers
from hang_assets.stacks.daily import daily_file_name
from hang_assets.stacks.daily.streaming import Json, LongArray, to_json, write_with_uuid
from hang_assets.stacks.daily.writing import FIRST_FUNCTION, EncodedPiece, SampleTexts, ThreadLayout, affected_clients
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.units import weight_per_unit
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.pieces import list_pieces, open_thread
from hang_assets.warehouse.records import (
    GroupsRecord,
    ProcessedRecord,
    ThreadSummary,
    TopGroup,
    Totals,
    require_record,
    write_record,
)
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_overlapping

TOP_GROUPS = 10
_MEMBER_COLUMNS = ("signature", "node", "key_digest", "weight", "count")


def build_leaf_groups(dataset: Dataset, date: dt.date) -> GroupsRecord:
    processed = require_record(dataset.store, ProcessedRecord, date)
    if processed.rules != dataset.rules_fingerprint:
        raise HangAssetsError(f"processed_profile for {date} was built with other rules. Materialize it again.")
    record = GroupsRecord(processed, {}, [], built_from=processed.built_from)
    with replacing_folder(dataset.store.day(record.asset, date)) as folder, spilling(folder) as spill:

        def stage(thread: ThreadSummary) -> _Staged:
            return _Stager(dataset, date, thread, spill).stage(folder, processed.debug_names)

        staged = map_overlapping(stage, processed.threads, dataset.workspace.workers)
        for thread, own in zip(processed.threads, staged, strict=True):
            record.groups[thread.name] = own.groups
            record.members += own.members
            record.top += own.top
            dataset.workspace.progress("Grouping", len(record.groups), len(processed.threads))
        write_record(folder, record)
    return record


@dataclass
class _Staged:
    groups: int = 0
    members: int = 0
    top: list[TopGroup] = field(default_factory=list)


@dataclass(frozen=True)
class _DealtPiece:
    encoded: EncodedPiece
    samples: int
    signatures: list[SpilledRows]
    frames: list[SpilledRows]
    """These two have the piece's rows for each bucket."""


class _Stager:
    """It stages one thread. There are as many buckets as pieces."""

    def __init__(self, dataset: Dataset, date: dt.date, thread: ThreadSummary, spill: Spill) -> None:
        self._source = thread_folder(dataset.store.day(ProcessedRecord.asset, date), thread.tag)
        self._pieces = list_pieces(self._source)
        self._thread = open_thread(self._source, thread.name, dataset.workspace.workers)
        self._tag, self._date, self._spill, self._scale = thread.tag, date, spill, weight_per_unit(dataset.unit)
        self._is_event_loop = event_loop_marks(self._thread.functions, dataset.rules)
        self._staged = _Staged()

    def stage(self, folder: Path, debug_names: dict[str, str]) -> _Staged:
        thread, day = self._thread, f"{self._date:%Y%m%d}"
        texts = SampleTexts(
            thread.distinct("annotations"), thread.distinct("platform"), pa.array([""]), pa.array([day])
        )
        layout, bucket_of_leaf = ThreadLayout(thread.name, thread.functions, texts, self._scale), self._buckets()
        dealt = list(thread.map(lambda piece: self._deal(piece, layout, bucket_of_leaf)))

        encoded, samples = [piece.encoded for piece in dealt], sum(piece.samples for piece in dealt)
        content: Json = {
            "usageHoursByDate": {day: 1.0},
            "threads": [layout.content(encoded, self._pieces[-1].nodes.stop, samples, debug_names)],
            "leafGroups": {thread.name: LongArray(self._groups(dealt, thread_folder(folder, self._tag)))},
        }
        if clients := len(tables.CLIENTS.read(self._source)):
            content["affectedClients"] = affected_clients(tables.HEAVIEST.read(self._source), thread.functions, clients)
        with (folder / daily_file_name(self._tag, self._date)).open("wb") as file:
            write_with_uuid(file, content)
        return self._staged

    def _buckets(self) -> Ints:
        """Give each function the bucket of its group. The empty signature, whose leaf is NONE, finds the last entry."""
        sizes, weights = np.zeros((2, len(self._thread.functions) + 1), np.int64)
        for rows in self._thread.map(lambda n: self._pieces[n].read(tables.SIGNATURES, ["leaf_function", "weight"])):
            np.add.at(sizes, numbers(rows["leaf_function"]), 1)
            np.add.at(weights, numbers(rows["leaf_function"]), numbers(rows["weight"]))
        order = np.argsort(-weights, kind="stable")
        buckets = np.empty(len(order), np.int64)
        buckets[order] = (np.cumsum(sizes[order]) - sizes[order]) * self._thread.count // (sizes.sum() + 1)
        return buckets

    def _deal(self, piece: int, layout: ThreadLayout, bucket_of_leaf: Ints) -> _DealtPiece:
        signatures = self._pieces[piece].read(tables.SIGNATURES)
        hangs = self._thread.read_hangs(piece, ["signature", "annotations", "platform", "weight", "count"])
        hangs = hangs.append_column("runnable", constant("", len(hangs)))
        hangs = hangs.append_column("date", constant(f"{self._date:%Y%m%d}", len(hangs)))
        node_of_hang = numbers(signatures["node"]).take(numbers(hangs["signature"]))
        encoded, samples = layout.encode(hangs, node_of_hang, self._pieces[piece].read(tables.NODES), self._spill)

        order, bounds = order_by_bucket(bucket_of_leaf[numbers(signatures["leaf_function"])], self._thread.count)
        stacks = Ragged.from_arrow(signatures["functions"]).take(order)
        columns = {name: numbers(signatures[name]).take(order) for name in _MEMBER_COLUMNS}
        return _DealtPiece(
            encoded,
            samples,
            self._spill.keep(columns | {"length": stacks.lengths}).split(bounds),
            self._spill.keep({"function": stacks.values}).split(stacks.offsets[bounds]),
        )

    def _groups(self, dealt: list[_DealtPiece], folder: Path) -> Iterator[bytes]:
        """Yield each bucket's groups as JSON, and store their members."""
        staged = self._staged
        with tables.MEMBERS.writing(folder) as write_members:
            for text, groups, signatures, top in self._thread.map(lambda bucket: self._group(dealt, bucket)):
                write_members(_members(groups, signatures, staged.groups))
                staged.groups += len(groups.leaf)
                staged.members += len(groups.members.values)
                staged.top = [*staged.top, *top][:TOP_GROUPS]
                yield text

    def _group(self, dealt: list[_DealtPiece], bucket: int) -> tuple[bytes, LeafGroups, Columns, list[TopGroup]]:
        thread, signatures = self._thread, gather([piece.signatures[bucket] for piece in dealt])
        stacks = Ragged.of(signatures["length"], gather([piece.frames[bucket] for piece in dealt])["function"])
        groups = group_by_leaf(stacks, signatures["weight"], signatures["count"], thread.is_noise, self._is_event_loop)
        listed = groups_content(
            groups,
            thread.functions,
            stacks=signatures["node"],
            weights=signatures["weight"],
            counts=signatures["count"],
            first_unique=groups.first_unique + FIRST_FUNCTION,
            weight_per_unit=self._scale,
        )
        top = [
            TopGroup(thread.name, group["displayName"], group["memberCount"], Totals(group["totalCount"], int(weight)))
            for group, weight in zip(listed[:TOP_GROUPS], groups.weight, strict=False)
        ]
        return to_json(listed), groups, signatures, top


def _members(groups: LeafGroups, signatures: Columns, first_group: int) -> pa.Table:
    """List what was grouped. The round-trip check holds the staged file to these keys."""
    members = groups.members
    return pa.table(
        {
            "group": members.spread(first_group + np.arange(len(members), dtype=np.int32)),
            "leaf_function": members.spread(groups.leaf),
            "branch_function": members.spread(groups.branch),
            "signature": signatures["signature"][members.values],
            "variant": groups.variant,
            "key_digest": signatures["key_digest"][members.values],
        }
    )
