"""Some profiles hold totals since their process or its recording started. Each counts only for what it adds."""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from hang_assets.sources.kinds import traits_of
from hang_assets.sources.profiles import tabulate_profile
from hang_assets.sources.tables import FRAMES, PingRow
from hang_assets.stacks.columns import Digests, Floats, Ints, encode, numbers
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
    """A snapshot has the totals in one profile, with a row for each distinct stack."""

    process: int
    labels: str
    moment: tuple[dt.date, int]
    """This is its build date, and the time at which it was recorded."""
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
        snapshots, key=lambda each: (each.moment, each.total, each.duration_ms or 0, int(each.stacks.sum()))
    ):
        groups[snapshot.process, snapshot.labels if snapshot.process == UNKNOWN_PROCESS else ""].append(snapshot)
    return {
        later: earlier
        for (process, _), group in groups.items()
        for earlier, later in (_of_unknown_processes if process == UNKNOWN_PROCESS else _of_one_process)(group)
    }


def as_increases(profiles: Sequence[Profile]) -> list[Profile]:
    """Do for profiles in memory what `raw_pings` does in a store. Those that are not totals come back as they are."""
    snapshots = {}
    for position, profile in enumerate(profiles):
        if profile.totals_of_process is not None:
            tables = tabulate_profile(profile, PingRow(0, 0, 0, None))
            moment = dt.date.min, int(profile.recorded.timestamp() * 1e6) if profile.recorded else position
            digests = stack_digests(tables.hangs, tables.frames, traits_of("profiles", profile.measure))
            amounts = digests, profile.table.weights, numbers(tables.hangs["count"]), profile.duration_ms
            snapshots[position] = Snapshot(profile.totals_of_process, labels_text(profile.labels), moment, *amounts)
    previous, increases = predecessors(list(snapshots.values())), list(profiles)
    for position, snapshot in snapshots.items():
        if snapshot in previous:
            weights, counts = snapshot.increase_over(previous[snapshot])
            table = replace(profiles[position].table, weights=weights, events=counts.astype(np.int64))
            increases[position] = replace(
                profiles[position],
                samples=table.take(np.flatnonzero(weights)),
                duration_ms=snapshot.duration_after(previous[snapshot]),
            )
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
