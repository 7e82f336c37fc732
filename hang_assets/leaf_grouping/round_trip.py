"""Prove that a daily file's groups point at the stacks that were grouped.

The walk here goes up the file's own tables, and shares no code with what built them.
"""

import math
from array import array
from collections.abc import Iterable

import numpy as np
import xxhash

from hang_assets.stacks.columns import Digests, Ints, stable_order
from hang_assets.stacks.daily.reading import DailyThread, Group
from hang_assets.stacks.functions import LIB_SEPARATOR, placed_digests
from hang_assets.workers import map_in_threads

_WALKED_AT_ONCE = 2**16


def round_trip_faults(
    thread: DailyThread, groups: Iterable[Group], recorded_keys: Digests, recorded_sizes: Ints, workers: int = 1
) -> list[str]:
    """`recorded_keys` are the digests of the members' canonical keys, in the order in which they were grouped.

    The thread's tables must be safe to walk.
    """
    sizes, unsummed = [], 0
    stacks, ms, counts = array("i"), array("d"), array("d")
    for group in groups:
        sizes.append(len(group.members.stack))
        unsummed += not _totals_hold(group)
        stacks.fromlist(group.members.stack)
        ms.fromlist(group.members.ms)
        counts.fromlist(group.members.count)
    if sizes != recorded_sizes.tolist():
        return ["the groups do not have the members that were grouped"]
    if unsummed:
        return [f"{unsummed} groups have totals that differ from their members' sums"]
    nodes = np.asarray(stacks)
    node_count = len(thread.stacks["func"])
    if ((nodes < 0) | (nodes >= node_count)).any():
        return ["a member points outside stackTable"]

    faults = []
    if strays := int((_walked_keys(thread, nodes, workers) != recorded_keys).sum()):
        faults.append(f"{strays} members walk to a stack other than the one that was grouped")
    if shared := int((np.bincount(nodes) > 1).sum()):
        faults.append(f"{shared} stacks are members more than once")
    for name, stated in (("ms", ms), ("count", counts)):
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


def _walked_keys(thread: DailyThread, members: Ints, workers: int) -> Digests:
    libs = [*thread.libs, ""]
    function_digests = np.array(
        [
            xxhash.xxh3_64_intdigest(f"{thread.strings[name]}{LIB_SEPARATOR}{libs[lib]}".encode())
            for name, lib in zip(thread.functions["name"].tolist(), thread.functions["lib"].tolist(), strict=True)
        ],
        np.uint64,
    )

    def walk(nodes: Ints) -> Digests:
        keys = np.zeros(len(nodes), np.uint64)
        walkers, steps = np.arange(len(nodes)), 0
        while (below_root := nodes > 0).any():
            walkers, nodes = walkers[below_root], nodes[below_root].astype(np.intp)
            digests = function_digests.take(thread.stacks["func"].take(nodes))
            keys[walkers] += placed_digests(digests, np.full(len(nodes), steps))
            nodes, steps = thread.stacks["prefix"].take(nodes), steps + 1
        return keys

    # Members that are near each other in the table share most of their way up, which then stays in the cache.
    order = stable_order(members)
    batches = np.array_split(members[order], len(members) // _WALKED_AT_ONCE + 1)
    walked = np.empty(len(members), np.uint64)
    walked[order] = np.concatenate(list(map_in_threads(walk, batches, workers)))
    return walked
