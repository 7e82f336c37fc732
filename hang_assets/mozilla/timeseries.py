"""Write the history of a thread's heaviest signatures for Mozilla's dashboards. Client counts are exact."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.mozilla.signature_index import find_signatures
from hang_assets.stacks.columns import Digests, encode_sorted, numbers, sum_by
from hang_assets.stacks.daily.streaming import Json
from hang_assets.stacks.units import MICROSECONDS_PER_MS

TOP_COUNT = 500
CLIENT_WINDOWS = (7, 28, 365)
RESERVED_PLACES = {1: 100, 7: 100}
"""Places are kept for the heaviest of the last so many days, so that a new hang has a chart at once."""


def choose_signatures(heaviest: Mapping[dt.date, pa.Table], last: dt.date) -> Digests:
    """Choose from each day's heaviest (`key`, `weight`) the recent ones, and then the whole window's heaviest."""
    chosen: dict[int, None] = {}
    for days, places in (*RESERVED_PLACES.items(), (None, TOP_COUNT)):
        if tables := [table for date, table in heaviest.items() if days is None or (last - date).days < days]:
            table = pa.concat_tables(tables)
            rows, keys = encode_sorted(table["key"])
            ranked = numbers(keys)[np.argsort(-sum_by(rows, numbers(table["weight"]), len(keys)), kind="stable")]
            chosen |= dict.fromkeys(ranked[:places].tolist())
    return np.array(list(chosen)[:TOP_COUNT], np.uint64)


def timeseries_content(
    dates: Sequence[dt.date],
    keys: Digests,
    frames: Mapping[int, list[list[str]]],
    indexes: Mapping[dt.date, pa.Table | None],
    clients: Mapping[dt.date, pa.Array],
) -> Json:
    """`indexes` has the known days: None where the thread did not hang. `clients` has those with client ids."""
    weights, counts = np.zeros((len(keys), len(dates)), np.int64), np.zeros((len(keys), len(dates)))
    sets: list[dict[dt.date, pa.Array]] = [{} for _ in keys]
    for column, date in enumerate(dates):
        for found, rows in find_signatures(index, keys) if (index := indexes.get(date)) else ():
            weights[found, column], counts[found, column] = numbers(rows["weight"]), numbers(rows["count"])
            offsets, members = rows["clients"].offsets.to_pylist(), rows["clients"].values
            for chosen, (start, end) in zip(found.tolist(), pairwise(offsets), strict=True):
                sets[chosen][date] = members[start:end]

    known = [column for column, date in enumerate(dates) if date in indexes]
    with_clients = {column: date for column, date in enumerate(dates) if date in clients}

    def by_date(columns: Iterable[int], values: Iterable[float]) -> list[float | None]:
        listed: list[float | None] = [None] * len(dates)
        for column, value in zip(columns, values, strict=True):
            listed[column] = value
        return listed

    def affected(daily: Mapping[dt.date, pa.Array]) -> list[float | None]:
        return by_date(with_clients, (len(daily.get(date, ())) for date in with_clients.values()))

    users = _unions(clients, dates[-1])
    signatures = []
    for row in np.argsort(-weights.sum(axis=1), kind="stable").tolist():
        signature: Json = {
            "frames": frames[int(keys[row])],
            "totalMs": int(weights[row].sum()) / MICROSECONDS_PER_MS,
            "totalCount": float(counts[row].sum()),
            "ms": by_date(known, (weights[row, known] / MICROSECONDS_PER_MS).tolist()),
            "count": by_date(known, counts[row, known].tolist()),
        }
        if clients:
            own = _unions(sets[row], dates[-1])
            shares = {window: own[window] / (users[window] or 1) for window in own}
            signature |= {"affected": affected(sets[row]), "affectedUsers": own, "affectedPct": shares}
        signatures.append(signature)
    days = [f"{date:%Y%m%d}" for date in dates]
    content: Json = {"windowStartDate": days[0], "windowEndDate": days[-1], "topCount": TOP_COUNT, "dates": days}
    if clients:
        content |= {"totalAffected": affected(clients), "totalUsers": users, "affectedWindows": CLIENT_WINDOWS}
    return content | {"signatures": signatures}


def _unions(daily: Mapping[dt.date, pa.Array], last: dt.date) -> dict[str, int]:
    sizes, seen, covered = {}, pa.array([], pa.uint64()), 0
    for window in CLIENT_WINDOWS:
        if added := [clients for date, clients in daily.items() if covered <= (last - date).days < window]:
            seen = pc.unique(pa.chunked_array([seen, *added]))
        sizes[f"d{window}"], covered = len(seen), window
    return sizes
