"""Sum one thread's day by hotspot and by function. Everything that looks across days reads these tables.

Sums by function add up over the thread's pieces. Sums by hotspot count distinct clients, and do not: so one pass deals
the hangs into buckets of whole hotspots, and a second sums each bucket.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa

from hang_assets.history.summing.hotspots import counts_recordings, sum_hotspots
from hang_assets.history.summing.inclusive import InclusiveSummer, InclusiveSums
from hang_assets.history.summing.scatter import BATCHES, NO_SCATTER, scatter_columns
from hang_assets.leaf_grouping.groups import leaf_functions
from hang_assets.spill import Spill, SpilledRows, gather
from hang_assets.stacks.columns import (
    NONE,
    Floats,
    Ints,
    Numbers,
    decode,
    encode_sorted,
    numbers,
    rows_among,
    stable_order,
    sum_by,
)
from hang_assets.stacks.naming import NO_STACK, hotspot_id, hotspot_name
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadPieces, ThreadProfile
from hang_assets.stacks.traits import Traits

FOREGROUND_HOTSPOTS = 10
_NAMED_AT_ONCE = 2**14


@dataclass(frozen=True)
class ThreadSummaryTables:
    """A `hotspot` or `function_id` is the id of a normalised name. Tables are sorted by it."""

    hotspots: pa.Table
    """It has a row for each hotspot: its names, the sums of `_sums`, and a histogram of durations."""
    hotspot_platforms: pa.Table
    """It has the same for each hotspot and platform, without the names."""
    inclusive: pa.Table
    """For each function id and platform, it has the weight and count of the stacks that hold it, each counted once."""
    function_ids: pa.Table
    """For each of the profile's functions, it has the `function_id`, its `name`, and what the rules call it."""
    signature_pieces: list[SpilledRows]
    """For each signature, they have the `hotspot`, its `leaf_function` (or NONE), its sums, and their loud part."""
    loud_hangs: pa.Table
    """It has the `row` of each hang that the two indexes leave out."""
    hotspot_index: pa.Table
    """It has what findings need of each hotspot and platform. `log_duration` is a sum over `timed` hangs."""
    function_index: pa.Table
    """It is like `inclusive`, without the loud hangs."""
    hotspot_scatter: pa.Table
    function_scatter: pa.Table
    """These two run parallel to the indexes for profiles of sums, and are otherwise empty."""

    @cached_property
    def signature_hotspots(self) -> pa.Table:
        return pa.table(gather(self.signature_pieces))

    def background_count(self) -> float:
        return float(np.sort(numbers(self.hotspots["count"]))[:-FOREGROUND_HOTSPOTS].sum())

    def platform_counts(self) -> dict[str, float]:
        rows, platforms = encode_sorted(self.hotspot_platforms["platform"])
        counts = sum_by(rows, numbers(self.hotspot_platforms["count"]), len(platforms))
        return dict(zip(platforms.to_pylist(), counts.tolist(), strict=True))


def summarize_thread(profile: ThreadProfile, rules: Rules, traits: Traits, clients: int) -> ThreadSummaryTables:
    """Sum a thread that is in memory."""
    thread = ThreadPieces.of_one(profile, rules.noise_classes(profile.functions) != NONE)
    return summarize_pieces(thread, rules, traits, clients, Spill())


def summarize_pieces(
    thread: ThreadPieces, rules: Rules, traits: Traits, clients: int, spill: Spill
) -> ThreadSummaryTables:
    """`clients` counts those that sent anything on the day, whether or not this thread hung for them."""
    summer = _Summer(thread, traits, clients, spill)
    summer.sum_pieces()
    hotspots, cells, cell_index, cell_batches, loud_rows = summer.sum_buckets()
    left_out = summer.sum_loud(loud_rows)
    names, inclusive = summer.names, summer.inclusive

    by_weight = np.argsort(summer.leaf_weights, kind="stable")
    heaviest_spelling = np.empty(len(summer.ids), np.int64)
    heaviest_spelling[summer.id_of_function[by_weight]] = by_weight
    spellings = heaviest_spelling[numbers(hotspots["hotspot"])]
    hotspot_names = {
        "hotspot": summer.ids[numbers(hotspots["hotspot"])],
        "name": names.take(spellings),
        "function": _with_last(thread.functions.names, NO_STACK).take(spellings),
        "lib": _with_last(thread.functions.libs, "").take(spellings),
    }
    cell_platforms, platforms = numbers(cells["platform"]), summer.platforms
    cell_names = {"hotspot": summer.ids[numbers(cells["hotspot"])], "platform": decode(cell_platforms, platforms)}
    function_rows, function_platforms = np.divmod(inclusive.keys, len(platforms))
    function_names = {"function_id": summer.ids[function_rows], "platform": decode(function_platforms, platforms)}
    function_ids = {
        "function_id": summer.ids[summer.id_of_function[:-1]],
        "name": names[:-1],
        "is_noise": thread.is_noise,
        "is_dependency": rules.dependencies.matches(thread.functions),
    }
    scatters = NO_SCATTER
    if summer.by_batch:
        held = np.column_stack([sums.at(inclusive.keys).weights for sums in summer.by_batch]).astype(np.float64)
        scatters = scatter_columns(cell_batches, cell_platforms, held, function_platforms)
    return ThreadSummaryTables(
        _joined(hotspots, hotspot_names),
        _joined(cells, cell_names),
        pa.table(function_names | {"weight": inclusive.weights, "count": inclusive.counts}),
        pa.table(function_ids),
        summer.signature_pieces,
        pa.table({"row": loud_rows}),
        _joined(cell_index, cell_names),
        pa.table(
            function_names
            | {"weight": inclusive.weights - left_out.weights, "count": inclusive.counts - left_out.counts}
        ),
        *map(pa.table, scatters),
    )


@dataclass(frozen=True)
class _PieceSums:
    signatures: dict[str, Numbers]
    buckets: list[SpilledRows]
    inclusive: InclusiveSums
    by_batch: list[InclusiveSums]


class _Summer:
    """It makes the passes over one thread. There are as many buckets as pieces."""

    def __init__(self, thread: ThreadPieces, traits: Traits, clients: int, spill: Spill) -> None:
        self._thread, self._traits, self._clients, self._spill = thread, traits, clients, spill
        # One more function stands for the empty signature, where NONE finds it.
        self.names, ids = _names_and_ids(_with_last(thread.functions.names, NO_STACK))
        self.ids, rows = np.unique(ids, return_inverse=True)
        self.id_of_function = rows.astype(np.int32)
        self.platforms = thread.distinct("platform")
        has_scatter = traits.has_recordings and not traits.has_single_events
        self._recordings = numbers(thread.distinct("ping_key")) if has_scatter else np.empty(0, np.uint64)

        self.leaf_weights = np.zeros(len(ids), np.int64)
        self.inclusive = InclusiveSums.empty()
        self.by_batch = [InclusiveSums.empty()] * min(len(self._recordings), BATCHES)
        self.signature_pieces: list[SpilledRows] = []
        self._buckets: list[list[SpilledRows]] = []
        self._first_hangs = [0]

    def sum_pieces(self) -> None:
        for piece in self._thread.map(self._sum_piece):
            np.add.at(self.leaf_weights, piece.signatures["leaf_function"], piece.signatures["weight"])
            self.inclusive = self.inclusive.plus(piece.inclusive)
            self.by_batch = list(map(InclusiveSums.plus, self.by_batch, piece.by_batch))
            self.signature_pieces.append(self._spill.keep(piece.signatures))
            self._buckets.append(piece.buckets)
            self._first_hangs.append(self._first_hangs[-1] + sum(map(len, piece.buckets)))

    def sum_buckets(self) -> tuple[pa.Table, pa.Table, pa.Table, Floats, Ints]:
        """Return the hotspots, the cells, their index and their weights by batch, in order; and the loud rows."""
        sums, weights, loud_rows = zip(*filter(None, self._thread.map(self._sum_bucket)), strict=True)
        self._buckets.clear()
        hotspots, cells, index = (pa.concat_tables(tables) for tables in zip(*sums, strict=True))
        order = stable_order(numbers(cells["hotspot"]))
        by_batch = np.concatenate(weights)[order]
        return (
            hotspots.sort_by("hotspot"),
            cells.take(order),
            index.take(order),
            by_batch,
            np.sort(np.concatenate(loud_rows)),
        )

    def sum_loud(self, rows: Ints) -> InclusiveSums:
        """Note what the loud hangs add to their signatures, and return what they add to the inclusive sums."""
        of_piece = np.split(rows, rows.searchsorted(self._first_hangs[1:-1]))

        def sum_piece(piece: int) -> InclusiveSums:
            if not len(own := of_piece[piece] - self._first_hangs[piece]):
                return InclusiveSums.empty()
            profile = self._thread.profile(piece, ["platform", "weight", "count"])
            loud = ThreadProfile(profile.name, profile.functions, profile.signatures, profile.hangs.take(own))
            columns = {**self.signature_pieces[piece].read(), "loud_weight": loud.weights, "loud_count": loud.counts}
            self.signature_pieces[piece] = self._spill.keep(columns)
            return self._inclusive_summer(loud, self._platform_of_hang(loud)).sums(slice(None))

        return reduce(InclusiveSums.plus, self._thread.map(sum_piece)).at(self.inclusive.keys)

    def _sum_piece(self, piece: int) -> _PieceSums:
        profile = self._thread.profile(piece, ["platform", "weight", "count", "client", "ping_key"])
        hangs, leaves = profile.hangs, leaf_functions(profile.signatures, self._thread.is_noise)
        hotspots, recordings = self.id_of_function[leaves], numbers(hangs["ping_key"])
        has_client = numbers(hangs["client"].is_valid())
        columns = {
            "row": np.arange(len(hangs), dtype=np.int32),
            "hotspot": hotspots[profile.signature_of_hang],
            "platform": self._platform_of_hang(profile),
            "weight": numbers(hangs["weight"]),
            "count": numbers(hangs["count"]),
            "sender": np.where(has_client, numbers(hangs["client"], null=0), recordings),
            "has_client": has_client,
        }
        if counts_recordings(self._traits, self._clients):
            columns["ping_key"] = recordings
        if self.by_batch:
            columns["batch"] = (self._recordings.searchsorted(recordings) % BATCHES).astype(np.int8)
        summer = self._inclusive_summer(profile, columns["platform"])
        sums = {"weight": profile.weights, "count": profile.counts}
        return _PieceSums(
            {"hotspot": self.ids[hotspots], "leaf_function": leaves}
            | sums
            | {f"loud_{name}": np.zeros_like(column) for name, column in sums.items()},
            self._spill.deal(columns, columns["hotspot"] % self._thread.count, self._thread.count),
            summer.sums(slice(None)),
            [summer.sums(np.flatnonzero(columns["batch"] == batch)) for batch in range(len(self.by_batch))],
        )

    def _sum_bucket(self, bucket: int) -> tuple[tuple[pa.Table, pa.Table, pa.Table], Floats, Ints] | None:
        dealt = [piece[bucket] for piece in self._buckets]
        if not any(dealt):
            return None
        columns = gather(dealt)
        sums = sum_hotspots(columns, self._traits, self._clients)
        by_batch = np.zeros((len(sums.cells), len(self.by_batch)))
        if self.by_batch:
            np.add.at(by_batch, (sums.cell_of_hang, columns["batch"]), columns["weight"])
        rows = columns["row"] + np.repeat(self._first_hangs[:-1], list(map(len, dealt)))
        return (sums.hotspots, sums.cells, sums.cell_index), by_batch, rows[sums.is_loud]

    def _platform_of_hang(self, profile: ThreadProfile) -> Ints:
        return rows_among(profile.hangs["platform"], self.platforms)

    def _inclusive_summer(self, profile: ThreadProfile, platform_of_hang: Ints) -> InclusiveSummer:
        return InclusiveSummer(profile, self.id_of_function, platform_of_hang, len(self.platforms))


def _names_and_ids(spellings: pa.Array) -> tuple[pa.Array, Ints]:
    """Name the functions a few at a time, so that they are never all Python objects at once."""
    names, ids = [], []
    for start in range(0, len(spellings), _NAMED_AT_ONCE):
        own = [*map(hotspot_name, spellings[start : start + _NAMED_AT_ONCE].to_pylist())]
        names.append(pa.array(own, pa.large_string()))
        ids.append(np.fromiter(map(hotspot_id, own), np.int64, len(own)))
    return pa.concat_arrays(names), np.concatenate(ids)


def _joined(table: pa.Table, columns: dict[str, Numbers | pa.Array]) -> pa.Table:
    """Add the columns, in place of any with the same names."""
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def _with_last(texts: pa.Array, last: str) -> pa.Array:
    return pa.concat_arrays([texts, pa.array([last], texts.type)])
