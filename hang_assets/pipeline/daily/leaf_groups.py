"""`leaf_groups`: each thread's groups, and the daily files that carry them, staged for the blocking checks."""

import datetime as dt
from pathlib import Path

import numpy as np
import pyarrow as pa

from hang_assets.errors import HangAssetsError
from hang_assets.leaf_grouping.content import groups_content
from hang_assets.leaf_grouping.groups import LeafGroups, group_by_leaf
from hang_assets.stacks.columns import constant
from hang_assets.stacks.daily import daily_file_name
from hang_assets.stacks.daily.writing import FIRST_FUNCTION, Json, affected_clients, json_with_uuid, thread_content
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.stacks.units import weight_per_unit
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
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
from hang_assets.workers import map_in_threads

TOP_GROUPS = 10


def build_leaf_groups(dataset: Dataset, date: dt.date) -> GroupsRecord:
    processed = require_record(dataset.store, ProcessedRecord, date)
    if processed.rules != dataset.rules_fingerprint:
        raise HangAssetsError(f"processed_profile for {date} was built with other rules. Materialize it again.")
    record = GroupsRecord(processed, {}, [], built_from=processed.built_from)
    with replacing_folder(dataset.store.day(record.asset, date)) as folder:

        def stage(thread: ThreadSummary) -> tuple[int, int, list[TopGroup]]:
            return _stage_thread(dataset, date, processed, thread, folder)

        staged = map_in_threads(stage, processed.threads, dataset.workspace.workers)
        for thread, (count, members, top) in zip(processed.threads, staged, strict=True):
            record.groups[thread.name] = count
            record.members += members
            record.top += top
            dataset.workspace.progress("Grouping", len(record.groups), len(processed.threads))
        write_record(folder, record)
    return record


def _stage_thread(
    dataset: Dataset, date: dt.date, processed: ProcessedRecord, thread: ThreadSummary, folder: Path
) -> tuple[int, int, list[TopGroup]]:
    profile = tables.read_thread_profile(
        thread_folder(dataset.store.day(processed.asset, date), thread.tag), thread.name
    )
    groups = group_by_leaf(profile.signatures, profile.functions, profile.weights, profile.counts, dataset.rules)
    tables.MEMBERS.write(thread_folder(folder, thread.tag), _members(profile, groups))

    scale, day, rows = weight_per_unit(dataset.unit), f"{date:%Y%m%d}", len(profile.hangs)
    listed = groups_content(
        groups,
        profile.functions,
        stacks=profile.signature_nodes,
        weights=profile.weights,
        counts=profile.counts,
        first_unique=groups.first_unique + FIRST_FUNCTION,
        weight_per_unit=scale,
    )
    stacks = thread_content(
        profile,
        dates=constant(day, rows),
        runnables=constant("", rows),
        debug_names=processed.debug_names,
        weight_per_unit=scale,
    )
    content: Json = {"usageHoursByDate": {day: 1.0}, "threads": [stacks], "leafGroups": {thread.name: listed}}
    if clients := affected_clients(profile):
        content["affectedClients"] = clients
    with (folder / daily_file_name(thread.tag, date)).open("wb") as file:
        file.writelines(json_with_uuid(content))
    top = [
        TopGroup(thread.name, group["displayName"], group["memberCount"], Totals(group["totalCount"], int(weight)))
        for group, weight in zip(listed[:TOP_GROUPS], groups.weight, strict=False)
    ]
    return len(listed), len(groups.members.values), top


def _members(profile: ThreadProfile, groups: LeafGroups) -> pa.Table:
    """List what was grouped. The round-trip check holds the staged file to these keys."""
    members = groups.members
    return pa.table(
        {
            "group": members.spread(np.arange(len(members), dtype=np.int32)),
            "leaf_function": members.spread(groups.leaf),
            "branch_function": members.spread(groups.branch),
            "signature": members.values,
            "variant": groups.variant,
            "key_digest": profile.keys[members.values],
        }
    )
