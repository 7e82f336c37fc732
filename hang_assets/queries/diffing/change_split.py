"""Split a change in rate into more hangs and longer hangs."""

import numpy as np

from hang_assets.stacks.columns import Floats


def split_change(weights: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the parts of each hotspot's change that come from more hangs and from longer ones. They sum to it.

    Row 0 is side A and row 1 is side B. A value is the side's sum over its days, divided by the sum of those days'
    `denominators`, which are chosen over the days of both sides together. Then:

        mean   = weight / count, or the other side's mean where count is 0
        change = weight_B - weight_A
        more   = (count_B - count_A) * (mean_A + mean_B) / 2
        longer = change - more
    """
    means = np.divide(weights, counts, out=np.zeros_like(weights), where=counts > 0)
    means = np.where(counts > 0, means, means[::-1])
    more = (counts[1] - counts[0]) * means.mean(axis=0)
    return more, weights[1] - weights[0] - more
