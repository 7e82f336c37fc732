"""Sum one thread's day by hotspot and by function. Everything that looks across days reads these tables."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from hang_assets.history.summing.inclusive import InclusiveSummer
from hang_assets.history.summing.loud_clients import FEWEST_CLIENTS, loud_hangs
from hang_assets.history.summing.scatter import NO_SCATTER, scatter_columns
from hang_assets.leaf_grouping.groups import meaningful_marks
from hang_assets.stacks.columns import (
    NONE,
    Floats,
    Ints,
    Mask,
    Numbers,
    decode,
    distinct_by,
    encode,
    encode_rows,
    encode_sorted,
    numbers,
    run_starts,
    sum_by,
    whole,
)
from hang_assets.stacks.naming import NO_STACK, hotspot_id, hotspot_name
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import MICROSECONDS_PER_MS

FOREGROUND_HOTSPOTS = 10
DURATION_EDGES_MS = 128 * 2 ** (np.arange(1, 18) / 2)
"""Every second edge doubles. The first and the last bucket are open at their outer ends."""


@dataclass(frozen=True)
class ThreadSummaryTables:
    """A `hotspot` or `function_id` is the id of a normalised name. Tables are sorted by it."""

    hotspots: pa.Table
    """It has a row for each hotspot: its names, the sums of `_sums`, and a histogram of durations."""
    hotspot_platforms: pa.Table
    """It has the same for each hotspot and platform, without the names."""
    inclusive: pa.Table
    """For each function id and platform, it has the weight and count of the stacks that hold it, each counted once."""
    function_ids: pa.Table
    """For each of the profile's functions, it has the `function_id`, its `name`, and what the rules call it."""
    signature_hotspots: pa.Table
    """For each signature, it has the `hotspot`, its `leaf_function` (or NONE), its sums, and the loud part of them."""
    loud_hangs: pa.Table
    """It has the `row` of each hang that the two indexes leave out."""
    hotspot_index: pa.Table
    """It has what findings need of each hotspot and platform. `log_duration` is a sum over `timed` hangs."""
    function_index: pa.Table
    """It is like `inclusive`, without the loud hangs."""
    hotspot_scatter: pa.Table
    function_scatter: pa.Table
    """These two run parallel to the indexes for profiles of sums, and are otherwise empty."""

    def background_count(self) -> float:
        return float(np.sort(numbers(self.hotspots["count"]))[:-FOREGROUND_HOTSPOTS].sum())

    def platform_counts(self) -> dict[str, float]:
        rows, platforms = encode_sorted(self.hotspot_platforms["platform"])
        counts = sum_by(rows, numbers(self.hotspot_platforms["count"]), len(platforms))
        return dict(zip(platforms.to_pylist(), counts.tolist(), strict=True))


def summarize_thread(profile: ThreadProfile, rules: Rules, traits: Traits, clients: int) -> ThreadSummaryTables:
    """`clients` counts those that sent anything on the day, whether or not this thread hung for them."""
    has_durations = traits.has_single_events
    # One more function stands for the empty signature, where NONE finds it.
    names = [*map(hotspot_name, profile.functions.names.to_pylist()), NO_STACK]
    function_ids = np.fromiter(map(hotspot_id, names), np.int64, len(names))
    ids, id_of_function = np.unique(function_ids, return_inverse=True)
    signatures = profile.signatures
    is_noise = rules.noise_classes(profile.functions) != NONE
    leaf_at = signatures.last_where(meaningful_marks(signatures, is_noise))
    leaves = np.append(signatures.values, NONE)[leaf_at]

    hangs = _Hangs.of(profile)
    id_of_hang = id_of_function[leaves][profile.signature_of_hang]
    platform_of_hang, platforms = encode_sorted(profile.hangs["platform"])
    hotspot_of_hang, examples = encode_rows(id_of_hang)
    cell_of_hang, cell_examples = encode_rows(id_of_hang, platform_of_hang)

    by_weight = np.argsort(sum_by(leaves, profile.weights, len(names)), kind="stable")
    heaviest_spelling = np.empty(len(ids), np.int64)
    heaviest_spelling[id_of_function[by_weight]] = by_weight
    spellings = heaviest_spelling[id_of_hang[examples]]
    normalised = pa.array(names, pa.large_string())
    hotspots = {
        "hotspot": ids[id_of_hang[examples]],
        "name": normalised.take(spellings),
        "function": _with_last(profile.functions.names, NO_STACK).take(spellings),
        "lib": _with_last(profile.functions.libs, "").take(spellings),
    }
    cells = {
        "hotspot": ids[id_of_hang[cell_examples]],
        "platform": decode(platform_of_hang[cell_examples], platforms),
    }
    signature_hotspots = {
        "hotspot": function_ids[leaves],
        "leaf_function": leaves.astype(np.int32),
        "weight": profile.weights,
        "count": profile.counts,
    }
    has_crowd = traits.has_clients and clients >= FEWEST_CLIENTS
    loud = loud_hangs(cell_of_hang, hangs.sender) if has_crowd else np.zeros(len(cell_of_hang), np.bool_)
    cell_sums = _sums(cell_of_hang, len(cell_examples), hangs, has_durations)
    hotspot_index = _index_columns(cell_sums, cell_of_hang, hangs, loud)
    if traits.has_clients and clients and not has_crowd:
        by_recording = replace(hangs, sender=encode(profile.hangs["ping_key"])[0])
        sums = _sums(cell_of_hang, len(cell_examples), by_recording, has_durations=False)
        hotspot_index |= {name: sums[name] for name in ("count_squares", "weight_squares")}

    summer = InclusiveSummer(profile, id_of_function, platform_of_hang)
    keys, weights, counts = summer.sums(slice(None))
    function_cells = {"function_id": ids[keys // len(platforms)], "platform": decode(keys % len(platforms), platforms)}
    function_index: dict[str, Numbers] = {"weight": weights, "count": counts}
    if loud.any():
        left_out = summer.sums(np.flatnonzero(loud)).at(keys)
        function_index = {"weight": weights - left_out.weights, "count": counts - left_out.counts}
    signature_hotspots |= {
        f"loud_{name}": sum_by(profile.signature_of_hang[loud], values[loud], len(signatures))
        for name, values in (("weight", hangs.weight), ("count", hangs.count))
    }

    has_scatter = traits.has_recordings and not has_durations
    scatters = scatter_columns(profile, platform_of_hang, cell_of_hang, summer, keys) if has_scatter else NO_SCATTER
    return ThreadSummaryTables(
        pa.table(hotspots | _sums(hotspot_of_hang, len(examples), hangs, has_durations)),
        pa.table(cells | cell_sums),
        pa.table(function_cells | {"weight": weights, "count": counts}),
        pa.table(
            {
                "function_id": function_ids[:-1],
                "name": normalised[:-1],
                "is_noise": is_noise,
                "is_dependency": rules.dependencies.matches(profile.functions),
            }
        ),
        pa.table(signature_hotspots),
        pa.table({"row": np.flatnonzero(loud)}),
        pa.table(cells | hotspot_index),
        pa.table(function_cells | function_index),
        *map(pa.table, scatters),
    )


@dataclass(frozen=True)
class _Hangs:
    weight: Ints
    count: Floats
    sender: Ints
    """It is the client; or, from `first_anonymous` on, a ping that has none."""
    first_anonymous: int

    @staticmethod
    def of(profile: ThreadProfile) -> "_Hangs":
        sender = profile.client_of_hang.copy()
        first_anonymous = int(sender.max(initial=NONE)) + 1
        anonymous = np.flatnonzero(sender == NONE)
        sender[anonymous] = first_anonymous + encode(numbers(profile.hangs["ping_key"])[anonymous])[0]
        return _Hangs(numbers(profile.hangs["weight"]), numbers(profile.hangs["count"]), sender, first_anonymous)


def _sums(group_of_hang: Ints, groups: int, hangs: _Hangs, has_durations: bool) -> dict[str, Numbers | pa.Array]:
    """Hangs cluster by client, so spread is measured over each sender's sums, not over hangs."""
    pair_of_hang, examples = encode_rows(group_of_hang, hangs.sender)
    group_of_pair = group_of_hang[examples]
    firsts = np.flatnonzero(run_starts(group_of_pair))
    columns: dict[str, Numbers | pa.Array] = {
        "clients": np.bincount(group_of_pair[hangs.sender[examples] < hangs.first_anonymous], minlength=groups),
        "senders": np.bincount(group_of_pair, minlength=groups),
    }
    for name, values in (("weight", hangs.weight), ("count", hangs.count)):
        per_sender = sum_by(pair_of_hang, values, len(examples))
        columns[name] = np.add.reduceat(per_sender, firsts)
        # Single precision hides the order in which senders happened to be added.
        columns[f"{name}_squares"] = np.add.reduceat(per_sender.astype(np.float64) ** 2, firsts).astype(np.float32)
        columns[f"top_sender_{name}"] = np.maximum.reduceat(per_sender, firsts)
    width = len(DURATION_EDGES_MS) + 1
    histogram = pa.nulls(groups, pa.list_(pa.int32()))
    if has_durations:
        buckets = _buckets(hangs.weight)
        counts = np.bincount(group_of_hang.astype(np.int64) * width + buckets, minlength=groups * width)
        histogram = pa.ListArray.from_arrays(np.arange(groups + 1, dtype=np.int32) * width, counts.astype(np.int32))
    return columns | {"histogram": histogram}


def _index_columns(
    sums: dict[str, Numbers | pa.Array], cell_of_hang: Ints, hangs: _Hangs, loud: Mask
) -> dict[str, Numbers]:
    """Return the cells' sums without the loud hangs, which stand in `loud_*`."""
    cells = len(sums["count"])
    columns: dict[str, Numbers] = {name: sums[name] for name in ("count", "weight", "count_squares", "weight_squares")}
    buckets = numbers(whole(sums["histogram"]).flatten()).reshape(cells, -1)
    touched = np.unique(cell_of_hang[loud])
    redone = np.flatnonzero(np.isin(cell_of_hang, touched))
    columns = {name: column.astype(np.float64) for name, column in columns.items()}
    columns |= {"clients": sums["clients"]} | {
        f"loud_{name}": np.zeros(cells) for name in ("count", "weight", "clients")
    }
    if len(touched):
        # With no weight or count, a loud hang adds to no sum, and every cell keeps its row.
        kept = ~loud[redone]
        quiet = _Hangs(hangs.weight[redone] * kept, hangs.count[redone] * kept, hangs.sender[redone], 0)
        own = _sums(touched.searchsorted(cell_of_hang[redone]), len(touched), quiet, has_durations=False)
        for name in ("count", "weight", "count_squares", "weight_squares"):
            columns[name][touched] = own[name]
        columns |= {f"loud_{name}": sums[name] - columns[name] for name in ("count", "weight")}
        columns["loud_clients"] = distinct_by(cell_of_hang[loud], hangs.sender[loud], cells)
        buckets = buckets.copy()
        np.subtract.at(buckets, (cell_of_hang[loud], _buckets(hangs.weight[loud])), 1)
    log_duration = 1 + np.arange(buckets.shape[1]) / 2
    columns |= {
        "timed": buckets.sum(axis=1),
        "log_duration": buckets @ log_duration,
        "log_duration_squares": buckets @ log_duration**2,
    }
    return {name: column.astype(np.float32) for name, column in columns.items()}


def _buckets(weights: Ints) -> Ints:
    return np.searchsorted(DURATION_EDGES_MS * MICROSECONDS_PER_MS, weights, side="right")


def _with_last(texts: pa.Array, last: str) -> pa.Array:
    return pa.concat_arrays([texts, pa.array([last], texts.type)])
