"""Prove that a daily file's groups point at the stacks that were grouped.

The walk here goes up the file's own tables, and shares no code with what built them.
"""

import math
from itertools import chain

import numpy as np
import xxhash

from hang_assets.stacks.columns import Digests, Ints
from hang_assets.stacks.daily.reading import DailyThread, Group
from hang_assets.stacks.functions import LIB_SEPARATOR, placed_digests


def round_trip_faults(
    thread: DailyThread, groups: list[Group], recorded_keys: Digests, recorded_sizes: Ints
) -> list[str]:
    """`recorded_keys` are the digests of the members' canonical keys, in the order in which they were grouped.

    The thread's tables must be safe to walk.
    """
    if [len(group.members.stack) for group in groups] != recorded_sizes.tolist():
        return ["the groups do not have the members that were grouped"]
    if unsummed := sum(not _totals_hold(group) for group in groups):
        return [f"{unsummed} groups have totals that differ from their members' sums"]
    members = [group.members for group in groups]
    nodes = np.fromiter(chain.from_iterable(member.stack for member in members), np.int64)
    node_count = len(thread.stacks["func"])
    if ((nodes < 0) | (nodes >= node_count)).any():
        return ["a member points outside stackTable"]

    faults = []
    if strays := int((_walked_keys(thread, nodes) != recorded_keys).sum()):
        faults.append(f"{strays} members walk to a stack other than the one that was grouped")
    if shared := int((np.bincount(nodes) > 1).sum()):
        faults.append(f"{shared} stacks are members more than once")
    for name in ("ms", "count"):
        stated = np.fromiter(chain.from_iterable(getattr(member, name) for member in members), np.float64)
        sampled = np.zeros(node_count)
        for day in thread.dates:
            values = getattr(day, name)
            np.add.at(sampled, thread.samples["stack"][: len(values)], values)
        if unequal := int((~np.isclose(stated, sampled[nodes], rtol=1e-11, atol=1e-4)).sum()):
            faults.append(f"{unequal} members differ in {name} from the samples at their stack")
    return faults


def _totals_hold(group: Group) -> bool:
    members = group.members
    columns = (members.stack, members.ms, members.count, members.first_unique_func, members.variant)
    return (
        all(len(column) == group.member_count for column in columns)
        and math.isclose(math.fsum(members.ms), group.total_ms, rel_tol=1e-13, abs_tol=1e-4)
        and math.isclose(math.fsum(members.count), group.total_count, rel_tol=1e-13, abs_tol=1e-4)
    )


def _walked_keys(thread: DailyThread, nodes: Ints) -> Digests:
    libs = [*thread.libs, ""]
    function_digests = np.array(
        [
            xxhash.xxh3_64_intdigest(f"{thread.strings[name]}{LIB_SEPARATOR}{libs[lib]}".encode())
            for name, lib in zip(thread.functions["name"].tolist(), thread.functions["lib"].tolist(), strict=True)
        ],
        np.uint64,
    )
    node_digests = function_digests[thread.stacks["func"]]
    keys = np.zeros(len(nodes), np.uint64)
    walkers, steps = np.arange(len(nodes)), 0
    while (below_root := nodes > 0).any():
        walkers, nodes = walkers[below_root], nodes[below_root]
        keys[walkers] += placed_digests(node_digests[nodes], np.full(len(nodes), steps))
        nodes, steps = thread.stacks["prefix"][nodes], steps + 1
    return keys
