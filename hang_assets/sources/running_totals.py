"""Some profiles repeat earlier ones, and count only for what they add.

Go's hold totals since their process started. A JVM's dumps hold chunks that other dumps have too, and each chunk is
followed from dump to dump as a process is.
"""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec import structs
from xxhash import xxh3_64_intdigest

from hang_assets.sources.kinds import traits_of
from hang_assets.sources.origins import Origin
from hang_assets.sources.profiles import profile_row, stored_chunks, tabulate_profile
from hang_assets.sources.tables import FRAMES, DayTables
from hang_assets.stacks.columns import NONE, Digests, Floats, Ints, encode, numbers
from hang_assets.stacks.functions import placed_digests, text_digests
from hang_assets.stacks.labels import labels_text
from hang_assets.stacks.profile import UNKNOWN_PROCESS, Profile
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.traits import Traits

MAX_UNKNOWN_PROCESSES = 1000
"""This many processes can be followed at once among profiles that have neither addresses nor labels to tell them by."""

_MAX_SHARE_OF_FALLS = 0.1
"""Totals never fall, but two that were read at nearly one moment can be stamped in the wrong order."""

_FIRST_LOOK = 16


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A snapshot has the totals in one profile or chunk, with a row for each distinct stack."""

    process: int
    labels: str
    moment: tuple[dt.date, int]
    """This is its build date, and the microsecond at which it was recorded or dumped."""
    stacks: Digests
    weights: Ints
    counts: Floats
    duration_ms: float | None = None

    @cached_property
    def total(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.stacks).astype(np.int32)

    def amounts_of(self, stacks: Digests) -> tuple[Ints, Floats]:
        """Return the weights and counts of these stacks, with 0 for one that it lacks."""
        if not len(self.stacks):
            return np.zeros(len(stacks), np.int64), np.zeros(len(stacks))
        rows = self._order.take(np.searchsorted(self.stacks, stacks, sorter=self._order), mode="clip")
        is_found = self.stacks[rows] == stacks
        return np.where(is_found, self.weights[rows], 0), np.where(is_found, self.counts[rows], 0)

    def could_follow(self, earlier: "Snapshot") -> bool:
        """Say whether no stack has less now. A few stacks are tried first, since they rule most others out."""
        return earlier.total <= self.total and all(
            (self.amounts_of(earlier.stacks[:size])[0] >= earlier.weights[:size]).all() for size in (_FIRST_LOOK, None)
        )

    def increase_over(self, earlier: "Snapshot") -> tuple[Ints, Floats]:
        weights, counts = earlier.amounts_of(self.stacks)
        added = np.maximum(self.weights - weights, 0)
        return added, np.where(added > 0, np.maximum(self.counts - counts, 1), 0)

    def duration_after(self, earlier: "Snapshot") -> float | None:
        if self.duration_ms is None or earlier.duration_ms is None:
            return None
        return max(self.duration_ms - earlier.duration_ms, 0)


def predecessors(snapshots: Sequence[Snapshot]) -> dict[Snapshot, Snapshot]:
    """Return the same process's previous snapshot, for each that has one."""
    groups = defaultdict(list)
    for snapshot in sorted(
        snapshots,
        key=lambda each: (each.moment, each.total, each.duration_ms or 0, int(each.stacks.sum()), each.labels),
    ):
        groups[snapshot.process, snapshot.labels if snapshot.process == UNKNOWN_PROCESS else ""].append(snapshot)
    return {
        later: earlier
        for (process, _), group in groups.items()
        for earlier, later in (_of_unknown_processes if process == UNKNOWN_PROCESS else _of_one_process)(group)
    }


class RunningTotals:
    """It has the snapshots in the tables of one build date, and works out what they add."""

    def __init__(self, tables: DayTables, date: dt.date, traits: Traits) -> None:
        pings, hangs = tables.pings, tables.hangs
        self.ping_of_hang, self._weights, self._counts = (numbers(hangs[name]) for name in ("ping", "weight", "count"))
        self._durations: list[float | None] = pings["usage_ms"].to_pylist()
        self.snapshots: dict[Snapshot, tuple[int, slice]] = {}
        """Each is of this ping, and of these rows of the hangs."""
        digests = stack_digests(hangs, tables.frames, traits)
        # A profile's hangs are next to each other.
        bounds = np.searchsorted(self.ping_of_hang, np.arange(len(pings) + 1)).tolist()
        processes, moments = numbers(pings["totals_of_process"]), numbers(pings["recorded"].cast(pa.int64()))
        labels = pings["labels"].to_pylist()

        def add(ping: int, process: int, moment: int, rows: slice, duration_ms: float | None) -> None:
            amounts = digests[rows], self._weights[rows], self._counts[rows], duration_ms
            self.snapshots[Snapshot(process, labels[ping] or "", (date, moment), *amounts)] = ping, rows

        for ping, chunks in enumerate(stored_chunks(pings)):
            first = bounds[ping]
            if processes[ping] != NONE:
                add(
                    ping,
                    int(processes[ping]),
                    int(moments[ping]),
                    slice(first, bounds[ping + 1]),
                    self._durations[ping],
                )
            dumped = max((chunk.start_ns // 1000 for chunk in chunks), default=0)
            for chunk in chunks:
                identity = xxh3_64_intdigest(f"{chunk.start_ns} {chunk.start_ticks}".encode())
                add(ping, identity, dumped, slice(first, first + chunk.samples), chunk.duration_ms)
                first += chunk.samples

    def increases(self, previous: dict[Snapshot, Snapshot]) -> tuple[Ints, Floats, list[float | None]]:
        """Return the hangs' weights and counts, and the pings' durations, without what the previous snapshots had."""
        weights, counts, durations = self._weights.copy(), self._counts.copy(), self._durations.copy()
        added_time: dict[int, list[float | None]] = defaultdict(list)
        for snapshot, (ping, rows) in self.snapshots.items():
            if earlier := previous.get(snapshot):
                weights[rows], counts[rows] = snapshot.increase_over(earlier)
            added_time[ping].append(snapshot.duration_after(earlier) if earlier else snapshot.duration_ms)
        for ping, times in added_time.items():
            durations[ping] = None if None in times else sum(filter(None, times))
        return weights, counts, durations


def as_increases(profiles: Sequence[Profile]) -> list[Profile]:
    """Do for profiles in memory what `raw_pings` does in a store. Those that repeat nothing come back as they are."""
    totals = {}
    for position, profile in enumerate(profiles):
        if profile.totals_of_process is not None or profile.chunks:
            row = profile_row(profile, position, Origin(0))
            moment = profile.recorded or dt.datetime.fromtimestamp(position, dt.UTC)
            tables = tabulate_profile(
                profile, structs.replace(row, recorded=moment, labels=labels_text(profile.labels))
            )
            totals[position] = RunningTotals(tables, dt.date.min, traits_of("profiles", profile.measure))
    previous, increases = predecessors([each for own in totals.values() for each in own.snapshots]), list(profiles)
    for position, own in totals.items():
        if any(snapshot in previous for snapshot in own.snapshots):
            weights, counts, (duration_ms,) = own.increases(previous)
            table = replace(profiles[position].table, weights=weights, events=counts.astype(np.int64))
            samples = table.take(np.flatnonzero(weights))
            increases[position] = replace(profiles[position], samples=samples, duration_ms=duration_ms, chunks=())
    return increases


def _of_one_process(snapshots: list[Snapshot]) -> Iterator[tuple[Snapshot, Snapshot]]:
    """Some agents write differences that look just like totals. But differences fall as often as they rise."""
    rises = [later.could_follow(earlier) for earlier, later in itertools.pairwise(snapshots) if earlier.total]
    if rises.count(False) <= _MAX_SHARE_OF_FALLS * len(rises):
        yield from itertools.pairwise(sorted(snapshots, key=lambda each: (each.moment[0], each.total)))


def _of_unknown_processes(snapshots: list[Snapshot]) -> Iterator[tuple[Snapshot, Snapshot]]:
    """A snapshot continues the largest one that it could follow. If there is none, a process has started."""
    latest: list[Snapshot] = []
    for snapshot in snapshots:
        largest_first = sorted(latest, key=lambda each: -each.total)
        if earlier := next(filter(snapshot.could_follow, largest_first), None):
            latest.remove(earlier)
            yield earlier, snapshot
        latest = [*latest[-MAX_UNKNOWN_PROCESSES + 1 :], snapshot]


def stack_digests(hangs: pa.Table, frames: pa.Table, traits: Traits) -> Digests:
    """Return a hash of each row's stack and annotations, which is the same whichever tables hold them."""
    rows = zip(*(frames[name].to_pylist() for name in FRAMES.names), strict=True)
    frame_digests = np.array([xxh3_64_intdigest(repr(row).encode()) for row in rows], np.uint64)
    annotation_of_hang, annotations = encode(hangs["annotations"])
    digests = text_digests(annotations)[annotation_of_hang]
    if traits.has_single_events:  # Hangs of one stack are told apart by their lengths.
        digests += numbers(hangs["weight"]).astype(np.uint64)
    for rows_of_slab, slab in Ragged.from_packed(hangs["stack"]).slabs():
        depths = np.arange(len(slab.values)) - slab.spread(slab.starts)
        placed = placed_digests(frame_digests.take(slab.values), depths)
        digests[rows_of_slab] += slab.row_sums(placed.view(np.int64)).view(np.uint64)
    return digests
