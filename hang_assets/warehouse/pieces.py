"""Read a thread's stored day, piece by piece or whole.

A piece is a range of signatures. It is one row group in each of SIGNATURES, NODES, HANGS and SIGNATURE_HOTSPOTS. Where
pieces are cut depends on the order of the input, so no result may depend on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from pathlib import Path

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import NONE, Ints, numbers
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import ThreadPieces, ThreadProfile
from hang_assets.warehouse.tables import FUNCTIONS, HANGS, PIECES, SIGNATURES, Table


@dataclass(frozen=True)
class StoredPiece:
    """It holds no data, so it can be sent to any process that sees the store."""

    folder: Path
    number: int
    signatures: range
    nodes: range
    """These are the nodes that its signatures add to the tree. The first piece has the root."""
    hangs: range
    shared_nodes: Ints
    shared_functions: Ints
    """Its first signature shares this path, from below the root, with earlier pieces."""

    def read(self, table: Table, columns: Sequence[str] | None = None) -> pa.Table:
        """Return its rows. The row numbers in their columns are those of the whole thread."""
        return table.read(self.folder, columns, self.number)

    def read_signatures(self) -> Ragged:
        return Ragged.from_arrow(self.read(SIGNATURES, ["functions"])["functions"])

    def read_hangs(self, columns: Sequence[str]) -> pa.Table:
        """Return some columns of its hangs, with `signature` as a row of this piece."""
        hangs = self.read(HANGS, columns)
        if "signature" not in columns:
            return hangs
        own_rows = numbers(hangs["signature"]) - np.int32(self.signatures.start)
        return hangs.set_column(columns.index("signature"), "signature", pa.array(own_rows))

    def own_hangs(self, rows: Ints) -> Ints:
        """Of some rows of the thread's hangs, return those that are in this piece, as rows of it."""
        return rows[(rows >= self.hangs.start) & (rows < self.hangs.stop)] - self.hangs.start


def list_pieces(folder: Path) -> list[StoredPiece]:
    table = PIECES.read(folder).to_pydict()
    ranges = (starmap(range, pairwise([0, *accumulate(table[name])])) for name in ("signatures", "nodes", "hangs"))
    paths = ([np.array(path, np.int32) for path in table[name]] for name in ("shared_nodes", "shared_functions"))
    return [StoredPiece(folder, number, *row) for number, row in enumerate(zip(*ranges, *paths, strict=True))]


def open_thread(folder: Path, name: str, workers: int) -> ThreadPieces:
    pieces, functions = list_pieces(folder), FUNCTIONS.read(folder)
    is_noise = numbers(functions["noise_class"]) != NONE
    return ThreadPieces(
        name,
        Functions.from_table(functions),
        is_noise,
        len(pieces),
        lambda piece: pieces[piece].read_signatures(),
        lambda piece, columns: pieces[piece].read_hangs(columns),
        workers,
    )


def read_thread_profile(folder: Path, name: str) -> ThreadProfile:
    signatures = Ragged.from_arrow(SIGNATURES.read(folder, ["functions"])["functions"])
    return ThreadProfile(name, Functions.from_table(FUNCTIONS.read(folder)), signatures, HANGS.read(folder))
