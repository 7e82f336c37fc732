"""`functions.json` names a day's functions, and `reach-N.json` lists the hotspots whose stacks hold each of them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from hang_assets.dashboard.encoding import SiteFile, json_file, shard_count
from hang_assets.dashboard.thread_day import ThreadDay, grouped
from hang_assets.stacks.columns import Ints, encode_sorted, numbers, run_starts, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables

_PAIRS_PER_SHARD = 100_000
_MOST_SHARDS = 24


def search_files(day: ThreadDay) -> Iterator[SiteFile]:
    functions, reach = day.functions, _reach(day)
    shards = shard_count(len(reach.values), _PAIRS_PER_SHARD, _MOST_SHARDS)
    firsts = np.searchsorted(reach.offsets, np.arange(shards) * len(reach.values) // shards)
    lib, libs = encode_sorted(functions.libs)
    yield json_file(
        "functions",
        name=functions.names.to_pylist(),
        lib=lib,
        libs=libs.to_pylist(),
        noise=day.noise_classes,
        noise_classes=day.rules.noise_class_names(),
        inclusive=_inclusive(day),
        reach_firsts=firsts,
    )
    # A function's hotspots are in order, and the steps between them are shorter to write.
    steps = np.diff(reach.values, prepend=np.int32(0))
    steps[reach.starts] = reach.values[reach.starts]
    for shard, (first, end) in enumerate(pairwise([*firsts.tolist(), len(functions)])):
        offsets = reach.offsets[first : end + 1]
        yield json_file(f"reach-{shard}", offsets=offsets - offsets[0], steps=steps[offsets[0] : offsets[-1]])


def _reach(day: ThreadDay) -> Ragged:
    """For each function, the hotspots that have it in a stack."""
    added = day.stacks.added
    hotspot_of_frame = np.repeat(
        np.arange(len(day.ids), dtype=np.int32), np.diff(added.offsets[day.signatures_of_hotspot.offsets])
    )
    visits = grouped(day.column(tables.NODES, "function").take(added.values), hotspot_of_frame, len(day.functions))
    firsts = run_starts(visits.values)
    firsts[visits.starts] = True
    return visits.filter(firsts)


def _inclusive(day: ThreadDay) -> Ints:
    """For each function, the weight of the stacks that hold it in any of its spellings."""
    inclusive = day.rows[tables.INCLUSIVE]
    rows, ids = encode_sorted(inclusive["function_id"])
    totals = np.append(sum_by(rows, numbers(inclusive["weight"]), len(ids)), 0)
    wanted, known = day.column(tables.FUNCTION_IDS, "function_id"), numbers(ids)
    found = np.searchsorted(known, wanted)
    return np.where(np.append(known, 0)[found] == wanted, totals[found], 0)
