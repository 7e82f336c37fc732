"""Set each hotspot's rate on one side of a diff against its rate on the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.queries.diffing.change_split import split_change
from hang_assets.stacks.columns import Floats, encode, numbers, sum_by, whole
from hang_assets.stacks.naming import id_text
from hang_assets.stacks.units import Unit, weight_per_unit

COLUMNS = ["hotspot", "name", "weight", "count"]
_ROUNDING_ERROR = 1e-9


class RateChange(Struct):
    """These are rates, as `split_change` defines them."""

    before: float
    after: float
    change: float
    more_hangs: float
    longer_hangs: float


class HotspotChange(RateChange):
    thread: str
    id: str
    function: str


@dataclass(frozen=True)
class ThreadSides:
    thread: str
    hotspots: Sequence[Sequence[pa.Table]]
    """Each side has a table of COLUMNS for each of its days."""
    exposures: Sequence[float]


def hotspot_changes(
    threads: Sequence[ThreadSides], unit: Unit, limit: int | None
) -> tuple[RateChange, list[HotspotChange], RateChange]:
    """Return the total, the largest changes up or down, and the sum of the rest."""
    by_thread = [_rates(thread, unit) for thread in threads]
    parts = np.concatenate([np.empty((0, 5)), *(own for _, _, own in by_thread)])
    ids = np.concatenate([np.empty(0, np.int64), *(own for own, _, _ in by_thread)])
    names = pa.chunked_array([own for _, own, _ in by_thread], pa.large_string())
    thread_of_row = np.repeat(np.arange(len(threads)), [len(own) for own, _, _ in by_thread])
    order = np.lexsort((ids, -np.abs(parts[:, 2])))
    listed = order[:limit]
    hotspots = [
        HotspotChange(*_floats(parts[row]), threads[thread_of_row[row]].thread, id_text(ids[row]), name)
        for row, name in zip(listed, names.take(listed).to_pylist(), strict=True)
    ]
    total, others = (RateChange(*_floats(rows.sum(axis=0))) for rows in (parts, parts[order[len(listed) :]]))
    return total, hotspots, others


def _rates(thread: ThreadSides, unit: Unit) -> tuple[np.ndarray, pa.Array, Floats]:
    """Return each hotspot's id, its name, and the five figures of a RateChange."""
    days = [day.select(COLUMNS) for side in thread.hotspots for day in side]
    rows = pa.concat_tables(days)
    hotspot_of_row, ids = encode(numbers(rows["hotspot"]))
    side_of_row = np.repeat([0, 1], [sum(map(len, side)) for side in thread.hotspots])
    weights, counts = (
        sum_by(side_of_row * len(ids) + hotspot_of_row, numbers(rows[name]), 2 * len(ids)).reshape(2, -1)
        / np.array(thread.exposures)[:, None]
        for name in ("weight", "count")
    )
    weights /= weight_per_unit(unit)
    examples = np.zeros(len(ids), np.int64)
    examples[hotspot_of_row] = np.arange(len(rows))
    parts = np.stack([*weights, weights[1] - weights[0], *split_change(weights, counts)], axis=1)
    return numbers(ids), whole(rows["name"].take(examples)), parts


def _floats(parts: Floats) -> tuple[float, float, float, float, float]:
    before, after, change, more, longer = np.where(np.abs(parts) > _ROUNDING_ERROR * parts[:2].max(), parts, 0).tolist()
    return before, after, change, more, longer
