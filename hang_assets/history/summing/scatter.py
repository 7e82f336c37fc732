"""Measure how much a function's weight differs between one day's profiles, beyond their own sizes."""

import numpy as np

from hang_assets.history.rates.series import divide
from hang_assets.stacks.columns import Floats, Ints, Numbers

COLUMNS = ("scatter", "usual_scatter", "scattered")
NO_SCATTER = (dict.fromkeys(COLUMNS, np.empty(0, np.float32)),) * 2
BATCHES = 8
"""Recordings are dealt into at most so many batches, so that a day of thousands costs no more than a day of eight."""
_LEAST_REST = 0.3
_FEWEST_TO_POOL, _WILDEST = 10, 6


def scatter_columns(
    own: Floats, platform_of_cell: Ints, held: Floats, platform_of_function: Ints
) -> tuple[dict[str, Numbers], dict[str, Numbers]]:
    """Return the columns for the cells, and for the functions. Their weights, `own` and `held`, are by batch.

    `scatter` is the variance of the weight, and `usual_scatter` what it would be in a usual hotspot of that weight.
    `scattered` is the weight itself, or 0 where a single recording leaves the scatter unknown.
    """
    totals = np.zeros((int(platform_of_cell.max()) + 1, own.shape[1]))
    np.add.at(totals, platform_of_cell, own)
    usual = _usual_scatter(_scatter(own, totals[platform_of_cell]), own.sum(axis=1))

    def columns(amounts: Floats, platforms: Ints) -> dict[str, Numbers]:
        scattered = amounts.sum(axis=1) * (np.count_nonzero(totals, axis=1) > 1)[platforms]
        sums = _scatter(amounts, totals[platforms]), usual * scattered, scattered
        return {name: values.astype(np.float32) for name, values in zip(COLUMNS, sums, strict=True)}

    return columns(own, platform_of_cell), columns(held, platform_of_function)


def _scatter(weights: Floats, totals: Floats) -> Floats:
    """Return the variance of each row's sum. Rows are functions and columns batches; `totals` are the thread's.

    A batch that is larger in everything is no scatter. With a single batch, the variance is unknown, and given as 0.
    """
    shares = divide(weights.sum(axis=1), totals.sum(axis=1))
    residuals = (weights - shares[:, None] * totals) / np.maximum(1 - shares, _LEAST_REST)[:, None]
    # Each batch helped to set the share that it is compared with, which hides some of its residual.
    return np.asarray(divide(residuals**2, 1 - divide(totals, totals.sum(axis=1, keepdims=True)) - 1e-9).sum(axis=1))


def counting_scatter(shares: Floats) -> Floats:
    """Return the scatter, for each sample, that chance alone gives functions of these shares of the thread.

    A function is measured against the rest of its thread, and the smaller that is, the less well it is known.
    """
    return np.asarray(np.maximum((1 - shares) / np.maximum(1 - shares, _LEAST_REST) ** 2, 1))


def _usual_scatter(scatter: Floats, weights: Floats) -> float:
    """Return the variance for each unit of weight that most hotspots have. A few batches can hide a hotspot's own."""
    ratios = divide(scatter, weights)[scatter > 0]
    return float(np.minimum(ratios, _WILDEST * np.median(ratios)).mean()) if len(ratios) >= _FEWEST_TO_POOL else 0.0
