"""Narrow an onset from a build date to a build id, as far as the hangs allow."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.blame.onset import Onset
from hang_assets.history.reporting.attribution import Bounds
from hang_assets.stacks.columns import Floats, encode, encode_rows, encode_sorted, numbers, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables

PLAUSIBLE = 4.0
"""A split stays in the range unless its log-likelihood is this far below the best: about one chance in fifty."""


def narrow_to_builds(onset: Onset) -> Bounds | None:
    """Name the last build that is surely good and the first that is surely bad."""
    finding = onset.finding
    sums = [(date, *row) for date in onset.days for row in _build_sums(onset, date)]
    if len(sums) < 2 or not finding.last_good:
        return None
    days, builds, *columns = zip(*sums, strict=True)
    # The step may lie within the last good day or within the first bad one, since half a day's change may not show.
    splits = [at for at in range(1, len(builds)) if days[at] >= finding.last_good and days[at - 1] <= finding.onset]
    weights, squares, others = map(np.array, columns)
    plausible = plausible_splits(weights, squares, others, splits, rises=finding.kind == "regression")
    return Bounds(builds[plausible[0] - 1], builds[plausible[-1]]) if plausible else None


def plausible_splits(weights: Floats, squares: Floats, others: Floats, splits: list[int], rises: bool) -> list[int]:
    """List the builds that could be the first bad one, by a quasi-Poisson fit of one level before and one after.

    Each build has the function's weight, the sum of the squares of each sender's part of it, and its other hangs.
    """
    if not splits or not weights.sum():
        return []
    scores = []
    for at in splits:
        amounts = np.array([weights[:at].sum(), weights[at:].sum()])
        rates = amounts / np.maximum([others[:at].sum(), others[at:].sum()], 1)
        if (rates[1] > rates[0]) != rises:
            rates[:] = weights.sum() / max(others.sum(), 1)
        scores.append(amounts @ np.log(np.where(amounts > 0, rates, 1)) * weights.sum() / squares.sum())
    return [at for at, score in zip(splits, scores, strict=True) if score >= max(scores) - PLAUSIBLE]


def _build_sums(onset: Onset, date: dt.date) -> list[tuple[str, float, float, float]]:
    """Sum a day by build, without the loud clients, as findings do."""
    history, finding = onset.history, onset.finding

    def table(table: tables.Table, *columns: str) -> pa.Table:
        return history.table(date, finding.thread, table, columns)

    pings = history.pings(date, ["key", "build_id"])
    if not pings or pings["build_id"].null_count == len(pings) or not history.summary(date, finding.thread):
        return []
    stacks = Ragged.from_arrow(table(tables.SIGNATURES, "functions")["functions"])
    hangs = table(tables.HANGS, "signature", "platform", "weight", "count", "client", "ping_key")
    hangs = hangs.append_column("build_id", pings["build_id"].take(pc.index_in(hangs["ping_key"], pings["key"])))
    counts = numbers(hangs["build_id"].is_valid()).copy()
    counts[numbers(table(tables.LOUD_HANGS, "row")["row"])] = False
    if finding.platform:
        counts &= numbers(pc.equal(hangs["platform"].cast(pa.string()), finding.platform))
    if not len(hangs := hangs.filter(counts)):
        return []

    holds = (stacks.row_sums(onset.function_rows(date).take(stacks.values)) > 0)[numbers(hangs["signature"])]
    build_of_hang, builds = encode_sorted(hangs["build_id"])
    sender_of_hang, examples = encode_rows(build_of_hang, encode(pc.coalesce(hangs["client"], hangs["ping_key"]))[0])
    by_sender = sum_by(sender_of_hang, numbers(hangs["weight"]) * holds, len(examples)).astype(np.float64)
    weights, squares = (sum_by(build_of_hang[examples], amounts, len(builds)) for amounts in (by_sender, by_sender**2))
    others = sum_by(build_of_hang, numbers(hangs["count"]) * ~holds, len(builds))
    return list(zip(builds.to_pylist(), weights.tolist(), squares.tolist(), others.tolist(), strict=True))
