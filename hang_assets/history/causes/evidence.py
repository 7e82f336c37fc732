"""Evidence is what findings need to know of one thread's days. The warehouse reads it as it is asked for."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa

from hang_assets.history.rates.cells import Cells, Lookup
from hang_assets.history.rates.peers import PEERS, Peers
from hang_assets.history.rates.steps import Subject
from hang_assets.history.rates.sums import ONLY_ID, DaySums
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.stacks.columns import Floats, Ints, Mask, encode, numbers, whole
from hang_assets.stacks.ragged import Ragged

HANG_COLUMNS = ("signature", "platform", "labels", "annotations", "client", "weight", "count")
_MAPPED_DAYS, _DAYS_OF_STACKS, _PIECES_OF_STACKS = 512, 8, 20
_Read = TypeVar("_Read")


@dataclass(frozen=True)
class DayFunctions:
    """Each column has a row for each function of a thread's day. Several may share an id."""

    ids: Ints
    names: pa.Array
    is_noise: Mask
    is_dependency: Mask

    @staticmethod
    def of(table: pa.Table) -> "DayFunctions":
        marks = (numbers(table[name]) for name in ("is_noise", "is_dependency"))
        return DayFunctions(numbers(table["function_id"]), whole(table["name"]), *marks)

    @cached_property
    def id_rows(self) -> Ints:
        return encode(self.ids)[0]


@dataclass(frozen=True)
class DayStacks:
    """These are the stacks of one piece of a thread's day."""

    signatures: Ragged
    """Their values are rows of `functions`, root first."""
    functions: DayFunctions
    hotspots: Ints
    amounts: dict[Statistic, Floats]
    """These two run parallel to the signatures. Loud hangs are left out."""

    @staticmethod
    def of(signatures: Ragged, functions: DayFunctions, signature_hotspots: pa.Table) -> "DayStacks":
        def quiet(name: str) -> Floats:
            return (numbers(signature_hotspots[name]) - numbers(signature_hotspots[f"loud_{name}"])).astype(np.float64)

        return DayStacks(
            signatures,
            functions,
            numbers(signature_hotspots["hotspot"]),
            {"weight": quiet("weight"), "count": quiet("count")},
        )

    def of_subject(self, subject: Subject) -> Mask:
        """Mark the signatures that count for a subject."""
        if not subject.is_inclusive:
            return np.asarray(self.hotspots == subject.id)
        positions = np.flatnonzero((self.functions.ids == subject.id).take(self.signatures.values))
        holds = np.zeros(len(self.signatures), np.bool_)
        holds[self.signatures.offsets.searchsorted(positions, side="right") - 1] = True
        return holds


class DayPiece(Protocol):
    def stacks(self) -> DayStacks: ...

    def hangs(self, signatures: Mask) -> pa.Table:
        """Return the HANG_COLUMNS of the marked signatures' hangs, without the loud ones."""


class ThreadDay(Protocol):
    """A thread day is one thread's part of a day, or of any other group of recordings."""

    def hotspots(self) -> DaySums: ...

    def functions(self) -> DaySums:
        """Return the inclusive sums."""

    def name(self, hotspot: int) -> str: ...

    def function_ids(self) -> Ints:
        """Return what its stacks have as such, without reading them."""

    def pieces(self) -> Sequence[DayPiece]: ...

    def label_sets(self) -> pa.Table: ...


def quiet_hangs(hangs: pa.Table, loud_rows: Ints, signatures: Mask) -> pa.Table:
    wanted = signatures[numbers(hangs["signature"])]
    wanted[loud_rows] = False
    return hangs.select(HANG_COLUMNS).filter(wanted)


class Evidence:
    """Evidence keeps what was last read of a thread's days. None stands for a day on which it has no stacks."""

    def __init__(self, day: Callable[[dt.date], ThreadDay | None]) -> None:
        self.day = day
        self.hotspots: Lookup = self._cached(_MAPPED_DAYS, lambda own: own.hotspots())
        self.functions: Lookup = self._cached(_MAPPED_DAYS, lambda own: own.functions())
        self._pieces = pieces = self._cached(_DAYS_OF_STACKS, lambda own: own.pieces())
        self._stacks = lru_cache(_PIECES_OF_STACKS)(lambda date, number: (pieces(date) or ())[number].stacks())

    def _cached(self, days: int, read: Callable[[ThreadDay], _Read]) -> Callable[[dt.date], _Read | None]:
        day = self.day
        return lru_cache(days)(lambda date: read(own) if (own := day(date)) else None)

    def lookup(self, is_inclusive: bool) -> Lookup:
        return self.functions if is_inclusive else self.hotspots

    def totals(self, date: dt.date) -> DaySums | None:
        sums = self.hotspots(date)
        return sums and sums.total

    def total_cells(self, window: Window) -> Cells:
        """Return the sums of the whole thread."""
        return Cells.gather(window, self.totals, [ONLY_ID])

    def cells(self, window: Window, subject: Subject) -> Cells:
        return Cells.gather(window, self.lookup(subject.is_inclusive), [subject.id])

    def stacks(self, date: dt.date) -> Iterator[DayStacks]:
        """Yield a day's stacks, piece by piece."""
        return (self._stacks(date, number) for number in range(len(self._pieces(date) or ())))

    def hangs(self, date: dt.date, subject: Subject) -> pa.Table | None:
        pieces = zip(self._pieces(date) or (), self.stacks(date), strict=True)
        hangs = [piece.hangs(stacks.of_subject(subject)) for piece, stacks in pieces]
        return pa.concat_tables(hangs).unify_dictionaries() if hangs else None

    def peers(self, window: Window, is_inclusive: bool, statistic: Statistic) -> Peers:
        """Return the heaviest of the last day. A function that holds most of the thread is no peer of another."""

        def heaviest(lookup: Lookup, count: int) -> Cells:
            ids = np.empty(0, np.int64)
            if (sums := lookup(window.dates[-1])) and (total := self.totals(window.dates[-1])):
                ids, weights = sums.by_id("weight")
                weights[weights > total.columns["weight"].sum() / 2] = 0
                rows = np.argsort(weights, kind="stable")[-count:]
                ids = ids[rows[weights[rows] > 0]]
            return Cells.gather(window, lookup, ids)

        hotspots = heaviest(self.hotspots, PEERS)
        return Peers(heaviest(self.functions, 2 * PEERS) if is_inclusive else hotspots, hotspots, statistic)
