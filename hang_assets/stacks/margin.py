"""Estimate how far a sampling heap profiler's estimate may be from the truth."""

import math


def three_sigma_margin(estimated_bytes: float, sampling_interval: int) -> float:
    """Each byte is sampled with probability p = 1 / interval, so sigma is sqrt(bytes * p * (1 - p)) / p, in bytes.

    It overstates the margin of blocks larger than the interval, which are counted exactly.
    """
    return 3 * math.sqrt(estimated_bytes * (sampling_interval - 1))
