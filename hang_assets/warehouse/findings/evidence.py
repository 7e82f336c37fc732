"""Read one thread's day from the history, as findings and verdicts ask for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.history.causes.evidence import HANG_COLUMNS, DayFunctions, DayPiece, DayStacks, quiet_hangs
from hang_assets.history.rates.sums import DaySums
from hang_assets.stacks.columns import Ints, Mask, numbers
from hang_assets.warehouse import tables
from hang_assets.warehouse.pieces import StoredPiece


@dataclass(frozen=True)
class StoredThread:
    """This is a `ThreadDay` whose tables are read each time that they are asked for."""

    read: Callable[[tables.Table, Sequence[str] | None], pa.Table]
    list_pieces: Callable[[], Sequence[StoredPiece]]
    read_label_sets: Callable[[], pa.Table]

    def hotspots(self) -> DaySums:
        return DaySums.of(self.read(tables.HOTSPOT_INDEX, None), self.read(tables.HOTSPOT_SCATTER, None))

    def functions(self) -> DaySums:
        return DaySums.of(self.read(tables.FUNCTION_INDEX, None), self.read(tables.FUNCTION_SCATTER, None))

    def name(self, hotspot: int) -> str:
        table = self.read(tables.HOTSPOTS, ["hotspot", "name"])
        return str(table["name"][pc.index(table["hotspot"], hotspot).as_py()].as_py())

    def function_ids(self) -> Ints:
        return numbers(self.read(tables.FUNCTION_IDS, ["function_id"])["function_id"])

    def pieces(self) -> Sequence[DayPiece]:
        functions, loud_rows = DayFunctions.of(self.read(tables.FUNCTION_IDS, None)), self.read(tables.LOUD_HANGS, None)
        return [_StoredStacks(piece, functions, numbers(loud_rows["row"])) for piece in self.list_pieces()]

    def label_sets(self) -> pa.Table:
        return self.read_label_sets()


@dataclass(frozen=True)
class _StoredStacks:
    piece: StoredPiece
    functions: DayFunctions
    loud_rows: Ints

    def stacks(self) -> DayStacks:
        return DayStacks.of(self.piece.read_signatures(), self.functions, self.piece.read(tables.SIGNATURE_HOTSPOTS))

    def hangs(self, signatures: Mask) -> pa.Table:
        if not signatures.any():
            return tables.HANGS.schema.empty_table().select(HANG_COLUMNS)
        return quiet_hangs(self.piece.read_hangs(HANG_COLUMNS), self.piece.own_hangs(self.loud_rows), signatures)
