"""Index a day's signatures by their key's digest, so that one can be followed across days without the rest."""

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import NONE, Digests, Ints, encode, encode_rows, numbers
from hang_assets.stacks.thread_profile import ThreadProfile


def index_signatures(profile: ThreadProfile) -> pa.Table:
    """The index is sorted by `key`. `clients` lists each signature's distinct client hashes."""
    order = np.argsort(profile.keys)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    client_of_hang, clients = encode(profile.hangs["client"])
    known = np.flatnonzero(client_of_hang != NONE)
    ranks, client_of_hang = rank[profile.signature_of_hang[known]], client_of_hang[known]
    _, pairs = encode_rows(ranks, client_of_hang)
    offsets = np.searchsorted(ranks[pairs], np.arange(len(order) + 1))
    return pa.table(
        {
            "key": profile.keys[order],
            "weight": profile.weights[order],
            "count": profile.counts[order],
            "clients": pa.LargeListArray.from_arrays(offsets, clients.take(client_of_hang[pairs])),
        }
    )


def find_signatures(index: pa.Table, keys: Digests) -> Ints:
    """Return each key's row, or NONE."""
    known = numbers(index["key"])
    rows = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[rows] == keys, rows, NONE)


def heaviest_signatures(profile: ThreadProfile, count: int) -> pa.Table:
    """Return the heaviest signatures with their frames spelled out, leaf first. The empty one is left out."""
    rows = np.argsort(-profile.weights, kind="stable")[: count + 1]
    rows = rows[profile.signatures.lengths[rows] > 0][:count]
    stacks = profile.signatures.take(rows).reversed()
    functions = profile.functions.take(stacks.values)
    return pa.table(
        {
            "key": profile.keys[rows],
            "weight": profile.weights[rows],
            "names": pa.LargeListArray.from_arrays(stacks.offsets, functions.names),
            "libs": pa.LargeListArray.from_arrays(stacks.offsets, functions.libs),
        }
    )
