"""Narrow an onset from a build date to a build id, as far as the hangs allow."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.blame.onset import Onset
from hang_assets.history.reporting.attribution import Bounds
from hang_assets.stacks.columns import Floats, encode, encode_rows, encode_sorted, numbers, sum_by
from hang_assets.stacks.interning import KeyIndex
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
    pings = history.pings(date, ["key", "build_id", "client"])
    loud = history.table(date, finding.thread, tables.LOUD_HANGS)
    if not pings or pings["build_id"].null_count == len(pings) or loud is None:
        return []
    index, is_function = KeyIndex(numbers(pings["key"]).view(np.int64)), onset.function_rows(date)
    weights, others, has_hangs = np.zeros((3, len(pings)))
    for piece in history.pieces(date, finding.thread):
        stacks, hangs = (
            piece.read_signatures(),
            piece.read_hangs(["signature", "platform", "weight", "count", "ping_key"]),
        )
        counts = np.ones(len(hangs), np.bool_)
        counts[piece.own_hangs(numbers(loud["row"]))] = False
        if finding.platform:
            counts &= numbers(pc.equal(hangs["platform"].cast(pa.string()), finding.platform))
        hangs = hangs.filter(counts)
        holds = (stacks.row_sums(is_function.take(stacks.values)) > 0)[numbers(hangs["signature"])]
        ping_of_hang = index.rows(numbers(hangs["ping_key"]).view(np.int64))
        np.add.at(weights, ping_of_hang, numbers(hangs["weight"]).astype(np.float64) * holds)
        np.add.at(others, ping_of_hang, numbers(hangs["count"]) * ~holds)
        has_hangs[ping_of_hang] = True

    kept = (has_hangs > 0) & numbers(pings["build_id"].is_valid())
    if not len(pings := pings.filter(kept)):
        return []
    build_of_ping, builds = encode_sorted(pings["build_id"])
    sender_of_ping, examples = encode_rows(build_of_ping, encode(pc.coalesce(pings["client"], pings["key"]))[0])
    by_sender = sum_by(sender_of_ping, weights[kept], len(examples))
    sums = [sum_by(build_of_ping[examples], amounts, len(builds)) for amounts in (by_sender, by_sender**2)]
    sums.append(sum_by(build_of_ping, others[kept], len(builds)))
    return list(zip(builds.to_pylist(), *(column.tolist() for column in sums), strict=True))
