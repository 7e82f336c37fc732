"""Sum hangs by hotspot, and by hotspot and platform, which is a *cell*. All of a hotspot's hangs are summed at once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from hang_assets.history.summing.loud_clients import FEWEST_CLIENTS, loud_hangs
from hang_assets.spill import Columns
from hang_assets.stacks.columns import (
    Floats,
    Ints,
    Mask,
    Numbers,
    distinct_by,
    encode,
    encode_rows,
    numbers,
    run_starts,
    sum_by,
    whole,
)
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import MICROSECONDS_PER_MS

DURATION_EDGES_MS = 128 * 2 ** (np.arange(1, 18) / 2)
"""Every second edge doubles. The first and the last bucket are open at their outer ends."""


@dataclass(frozen=True)
class HotspotSums:
    """Here a `hotspot` and a `platform` are rows of the thread's sorted ones."""

    hotspots: pa.Table
    cells: pa.Table
    cell_index: pa.Table
    """It runs parallel to the cells, and leaves out the loud hangs."""
    cell_of_hang: Ints
    is_loud: Mask


def counts_recordings(traits: Traits, clients: int) -> bool:
    """Say whether the day has so few clients that each of their recordings counts apart."""
    return traits.has_clients and 0 < clients < FEWEST_CLIENTS


def sum_hotspots(columns: Columns, traits: Traits, clients: int) -> HotspotSums:
    """The hangs have a `hotspot`, `platform`, `weight`, `count`, `sender` and `has_client`.

    The sender is the client or, failing that, the recording. With `counts_recordings`, they have a `ping_key` too.
    """
    hangs, has_durations = _Hangs.of(columns), traits.has_single_events
    hotspot_of_hang, examples = encode_rows(columns["hotspot"])
    cell_of_hang, cell_examples = encode_rows(hotspot_of_hang, columns["platform"])
    has_crowd = traits.has_clients and clients >= FEWEST_CLIENTS
    loud = loud_hangs(cell_of_hang, hangs.sender) if has_crowd else np.zeros(len(cell_of_hang), np.bool_)
    cell_sums = _sums(cell_of_hang, len(cell_examples), hangs, has_durations)
    index = _index_columns(cell_sums, cell_of_hang, hangs, loud)
    if counts_recordings(traits, clients):
        by_recording = replace(hangs, sender=encode(columns["ping_key"])[0])
        sums = _sums(cell_of_hang, len(cell_examples), by_recording, has_durations=False)
        index |= {name: sums[name] for name in ("count_squares", "weight_squares")}
    cells = {name: columns[name][cell_examples] for name in ("hotspot", "platform")}
    return HotspotSums(
        pa.table(
            {"hotspot": columns["hotspot"][examples]} | _sums(hotspot_of_hang, len(examples), hangs, has_durations)
        ),
        pa.table(cells | cell_sums),
        pa.table(cells | index),
        cell_of_hang,
        loud,
    )


@dataclass(frozen=True)
class _Hangs:
    weight: Ints
    count: Floats
    sender: Ints
    """It is the client; or, from `first_anonymous` on, a ping that has none."""
    first_anonymous: int

    @staticmethod
    def of(columns: Columns) -> "_Hangs":
        rows, distinct = encode(columns["sender"])
        senders = np.where(columns["has_client"], rows, rows + len(distinct))
        return _Hangs(columns["weight"], columns["count"], senders, len(distinct))


def _sums(group_of_hang: Ints, groups: int, hangs: _Hangs, has_durations: bool) -> dict[str, Numbers | pa.Array]:
    """Hangs cluster by client, so spread is measured over each sender's sums, not over hangs."""
    pair_of_hang, examples = encode_rows(group_of_hang, hangs.sender)
    group_of_pair = group_of_hang[examples]
    firsts = np.flatnonzero(run_starts(group_of_pair))
    columns: dict[str, Numbers | pa.Array] = {
        "clients": np.bincount(group_of_pair[hangs.sender[examples] < hangs.first_anonymous], minlength=groups),
        "senders": np.bincount(group_of_pair, minlength=groups),
    }
    amounts: dict[str, Numbers] = {"weight": hangs.weight, "count": hangs.count}
    for name, values in amounts.items():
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
    # So few edges are compared faster one by one than searched.
    edges = np.ceil(DURATION_EDGES_MS * MICROSECONDS_PER_MS).astype(np.int64)
    return sum(((weights >= edge).view(np.int8) for edge in edges), np.zeros(len(weights), np.int8))
