"""Shard every function's sums across days by id, so that one function's history is a small download.

A day's sums are cut into blocks once. A month's shard is then only its days' blocks, end to end.
"""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hang_assets.dashboard.files.blocks import block, read_block, split_blocks
from hang_assets.dashboard.files.keyed_sums import KeyedSums
from hang_assets.dashboard.files.whole_tables import WholeTables
from hang_assets.stacks.columns import Ints, numbers, sum_by

DAY_HISTORY = "history.bin"
_ID_BITS = 48
_ROWS_PER_SHARD = 1000
_MOST_SHARDS = 128


def shard_of(ids: Ints, shards: int) -> Ints:
    """Ids are hashes, so equal ranges of them hold about equal numbers."""
    return (ids * shards) >> _ID_BITS


def day_history(date: dt.date, whole: WholeTables, cells: KeyedSums, inclusive: KeyedSums) -> bytes:
    """The sums are keyed by hotspot and by id, each within its label set."""
    sets = len(whole.label_sets)
    own_keys = whole.hotspot_ids[cells.keys // sets] * sets + cells.keys % sets
    inclusive_keys = whole.ids[inclusive.keys // sets] * sets + inclusive.keys % sets
    keys, rows = np.unique(np.concatenate([own_keys, inclusive_keys]), return_inverse=True)
    own_rows, inclusive_rows = np.split(rows, [len(own_keys)])

    columns = {"id": keys // sets, "label_set": keys % sets}
    for name, sums in inclusive.amounts.items():
        columns[f"own_{name}"] = sum_by(own_rows, cells.amounts[name], len(keys))
        # The empty stack is a hotspot, though it holds no function.
        columns[name] = np.maximum(sum_by(inclusive_rows, sums, len(keys)), columns[f"own_{name}"])
    columns["clients"] = sum_by(own_rows, cells.amounts["clients"], len(keys))
    columns["all_clients"] = _all_clients(whole, columns["id"])

    # With a power of two, a shard of a larger day lies within one of a smaller day.
    shards = min(1 << (len(keys) // _ROWS_PER_SHARD).bit_length(), _MOST_SHARDS)
    bounds = np.searchsorted(shard_of(columns["id"], shards), np.arange(shards + 1))
    return b"".join(
        block(date=date, **{name: column[first:end] for name, column in columns.items()})
        for first, end in pairwise(bounds.tolist())
    )


def month_files(day_histories: Sequence[bytes]) -> Iterator[tuple[str, bytes]]:
    days = [list(split_blocks(file)) for file in day_histories]
    shards = max(map(len, days))
    for shard in range(shards):
        yield f"history-{shard}.bin", b"".join(blocks[shard * len(blocks) // shards] for blocks in days)


def function_sums(day_history: bytes, ids: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Give the rows of each of some functions in a day's history."""
    blocks = list(split_blocks(day_history))
    shards = shard_of(np.array(ids, np.int64), len(blocks)).tolist()
    read = {shard: read_block(blocks[shard]) for shard in set(shards)}
    for wanted, shard in zip(ids, shards, strict=True):
        rows = read[shard]["id"] == wanted
        yield {name: column[rows] for name, column in read[shard].items() if name != "date"}


def _all_clients(whole: WholeTables, ids: Ints) -> Ints:
    rows = np.minimum(whole.hotspot_ids.searchsorted(ids), len(whole.hotspot_ids) - 1)
    return np.where(whole.hotspot_ids[rows] == ids, numbers(whole.hotspots["clients"])[rows], 0)
