"""One thread's history, read as findings and verdicts ask for it."""

import datetime as dt
from collections import Counter
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.history.changes.evidence import DayStacks
from hang_assets.history.rates.sums import DaySums
from hang_assets.stacks.columns import encode, numbers, sum_by, whole
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History

_MAPPED_DAYS, _DAYS_OF_STACKS = 512, 8


class StoredEvidence:
    def __init__(self, history: History, thread: str) -> None:
        self._history, self._thread = history, thread
        self._sums = lru_cache(2 * _MAPPED_DAYS)(self._map_sums)
        self._stacks = lru_cache(_DAYS_OF_STACKS)(self._read_stacks)

    def hotspots(self, date: dt.date) -> DaySums | None:
        return self._sums(date, tables.HOTSPOT_INDEX)

    def functions(self, date: dt.date) -> DaySums | None:
        return self._sums(date, tables.FUNCTION_INDEX)

    def stacks(self, date: dt.date) -> DayStacks | None:
        return self._stacks(date)

    def name(self, date: dt.date, hotspot: int) -> str:
        table = self._table(date, tables.HOTSPOTS, "hotspot", "name")
        return str(table["name"][pc.index(table["hotspot"], hotspot).as_py()].as_py())

    def annotations(self, date: dt.date, hotspot: int) -> Counter[str]:
        if not self._history.summary(date, self._thread):
            return Counter()
        is_own = numbers(self._table(date, tables.SIGNATURE_HOTSPOTS, "hotspot")["hotspot"]) == hotspot
        hangs = self._table(date, tables.HANGS, "signature", "annotations", "count")
        own = hangs.filter(is_own[numbers(hangs["signature"])])
        rows, texts = encode(own["annotations"])
        counts = np.rint(sum_by(rows, numbers(own["count"]), len(texts))).astype(np.int64)
        return +Counter(dict(zip(texts.to_pylist(), counts.tolist(), strict=True)))

    def _map_sums(self, date: dt.date, index: tables.Table) -> DaySums | None:
        table = self._history.table(date, self._thread, index)
        return None if table is None else DaySums.of(table)

    def _read_stacks(self, date: dt.date) -> DayStacks | None:
        if not self._history.summary(date, self._thread):
            return None
        functions = self._table(date, tables.FUNCTION_IDS, "function_id", "name")
        signatures = self._table(date, tables.SIGNATURE_HOTSPOTS, "hotspot", "leaf_function", "count")
        return DayStacks(
            Ragged.from_arrow(self._table(date, tables.SIGNATURES, "functions")["functions"]),
            numbers(functions["function_id"]),
            whole(functions["name"]),
            *map(numbers, signatures.columns),
        )

    def _table(self, date: dt.date, table: tables.Table, *columns: str) -> pa.Table:
        """Of a day on which the thread hung."""
        return self._history.table(date, self._thread, table, columns)
