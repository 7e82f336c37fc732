"""Index a day's signatures by their key's digest, so that one can be followed across days without the rest."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import NONE, Digests, Ints, encode, encode_rows, numbers
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged


def index_signatures(signatures: pa.Table, hangs: pa.Table) -> pa.Table:
    """Index one piece. `clients` lists each signature's distinct client hashes."""
    order = np.argsort(numbers(signatures["key_digest"]))
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    client_of_hang, clients = encode(hangs["client"])
    known = np.flatnonzero(client_of_hang != NONE)
    ranks, client_of_hang = rank[numbers(hangs["signature"])[known]], client_of_hang[known]
    _, pairs = encode_rows(ranks, client_of_hang)
    offsets = np.searchsorted(ranks[pairs], np.arange(len(order) + 1))
    index = signatures.take(order).rename_columns({"key_digest": "key"})
    return index.append_column("clients", pa.LargeListArray.from_arrays(offsets, clients.take(client_of_hang[pairs])))


def find_signatures(index: pa.Table, keys: Digests) -> Iterator[tuple[Ints, pa.RecordBatch]]:
    """Yield, for each piece of an index, which of the keys it has, and its rows for them."""
    for piece in filter(None, index.to_batches()):
        known = numbers(piece["key"])
        rows = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        found = np.flatnonzero(known[rows] == keys)
        yield found, piece.take(rows[found])


def spell_heaviest(heaviest: pa.Table, functions: Functions, count: int) -> pa.Table:
    """Return the first of the heaviest signatures, with their frames leaf first. The empty one is left out."""
    stacks = Ragged.from_arrow(heaviest["functions"])
    rows = np.flatnonzero(stacks.lengths)[:count]
    stacks = stacks.take(rows).reversed()
    frames = functions.take(stacks.values)
    return (
        heaviest.take(rows)
        .append_column("names", pa.LargeListArray.from_arrays(stacks.offsets, frames.names))
        .append_column("libs", pa.LargeListArray.from_arrays(stacks.offsets, frames.libs))
    )
