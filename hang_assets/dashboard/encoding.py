"""How columns become the site's JSON, and which file a hotspot belongs in."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import orjson

from hang_assets.stacks.columns import Ints, Numbers

SITE_FORMAT = 3
"""Raise it when a day's or a month's files change in form, and they are all written again."""

_ID_BITS = 48


@dataclass(frozen=True)
class SiteFile:
    name: str
    content: bytes


def json_file(name: str, /, **columns: object) -> SiteFile:
    return SiteFile(f"{name}.json", orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY))


def compact(counts: Numbers) -> Numbers:
    """Counts are nearly always whole, and are then shorter and quicker to write as integers."""
    whole = counts.astype(np.int64)
    return whole if np.array_equal(whole, counts) else counts


def shard_count(size: int, per_shard: int, most: int) -> int:
    return min(max(1, -(-size // per_shard)), most)


def shard_slices(sorted_ids: Ints, shards: int) -> list[slice]:
    """Ids are hashes, so equal ranges of them hold about equal numbers. The page finds a shard by the same rule."""
    shard_of_row = ((sorted_ids >> (_ID_BITS - 16)) * shards) >> 16
    return [slice(*bounds) for bounds in pairwise(np.searchsorted(shard_of_row, np.arange(shards + 1)).tolist())]
