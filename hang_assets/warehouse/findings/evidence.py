"""Read one thread's day from the history, as findings and verdicts ask for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.history.causes.evidence import HANG_COLUMNS, DayStacks, quiet_hangs
from hang_assets.history.rates.sums import DaySums
from hang_assets.stacks.columns import Ints, Mask, numbers
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables


@dataclass(frozen=True)
class StoredThread:
    """This is a `ThreadDay` whose tables are read each time that they are asked for."""

    read: Callable[[tables.Table, Sequence[str] | None], pa.Table]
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

    def stacks(self) -> DayStacks:
        signatures = Ragged.from_arrow(self.read(tables.SIGNATURES, ["functions"])["functions"])
        return DayStacks.of(
            signatures, self.read(tables.FUNCTION_IDS, None), self.read(tables.SIGNATURE_HOTSPOTS, None)
        )

    def hangs(self, signatures: Mask) -> pa.Table:
        return quiet_hangs(self.read(tables.HANGS, HANG_COLUMNS), self.read(tables.LOUD_HANGS, None), signatures)

    def label_sets(self) -> pa.Table:
        return self.read_label_sets()
