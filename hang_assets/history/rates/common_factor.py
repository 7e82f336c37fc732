"""Estimate the factor by which the bulk of the functions differs between two groups of recordings.

More users, longer recordings and a slower machine move every function alike, while a change in the code moves some.
So the functions' ratios form a heap, and a few stray from it:

            unchanged            a slower handler's
    fixed    .:|||:.                  .:|:.
      .    .:|||||||:.              .:|||||:.       .
    -----------+-----------------------------------------> ratio
             factor
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hang_assets.stacks.columns import Floats

MANY_FUNCTIONS = 8
_OWN_VARIATION, _INCLUSIVE_VARIATION = 0.1, 0.04
"""Even an unchanged function with many events moves by about this share, so no one function outvotes the rest."""
_HEAP_WIDTH = 1.3
"""A function's vote fades as a normal curve that is this many of its standard deviations wide."""
_FEWEST_EXPECTED, _FEWEST_TO_VANISH = 1.5, 5
_LEAST_HEAP, _LEAST_HEAP_AT_TRUE_EXPOSURE = 0.3, 0.12
"""Beside the largest heap, one of this size is no accident. If it is at the stated ratio, that is right."""
_LEAST_EVENTS = 2 / 3
"""It must also have this much of that share in events, on one side. Otherwise one small function would do."""
_PRECISE, _SIGMAS = 0.05, 2.5
_NEAR, _APART = 0.25, 0.05
_LEAST_STANDING, _MOST_STANDING = 1 / 3, 0.9
"""Many small functions do not outvote this share of the events, if that stood still at a stated ratio. A still larger
share would stand still in any case, where a profile or a ping is always full."""
_ROUNDS = 12


class CommonFactor(NamedTuple):
    ratio: float
    has_bulk: bool = False
    """It is true where so many functions agree that the ratio can be trusted on its own."""


def common_factor(before: Floats, after: Floats, stated: Sequence[float], is_true: bool = False) -> CommonFactor:
    """Estimate the ratio of two exposures from each hotspot's independent events. `stated` are ratios to expect.

    Of the sizeable heaps, the one nearest a stated ratio counts. Where the functions are too few to tell it from that
    ratio, the stated one stands; and a true exposure gives way only to many functions.
    """
    both = before + after
    shared = (before > 0) & (after > 0)
    if not shared.any():
        return CommonFactor(stated[0])
    share_after = after[shared].sum() / both[shared].sum()
    # What came or went says nothing of the exposure, but a rare function may miss a side by chance.
    votes = shared | (both * np.where(after > 0, 1 - share_after, share_after) < _FEWEST_TO_VANISH)
    votes &= both * min(share_after, 1 - share_after) >= _FEWEST_EXPECTED
    if not votes.any():
        return CommonFactor(stated[0])
    before, after, both = before[votes], after[votes], both[votes]
    variances = 1 / (both * share_after * (1 - share_after)) + _OWN_VARIATION**2

    expected = np.log(stated)
    ratios = np.log((after + share_after) / (before + 1 - share_after))
    centres = np.concatenate([expected, np.quantile(ratios, [0.1, 0.3, 0.5, 0.7, 0.9], method="nearest")])
    centres, sizes, nearness = _climb(after, both, variances, centres)
    errors = 1 / np.sqrt(sizes + 1e-12)
    distances = np.abs(centres[:, None] - expected)
    beyond_chance = np.maximum(distances.min(axis=1) - _SIGMAS * errors, 0)
    least = np.where(is_true & (beyond_chance == 0), _LEAST_HEAP_AT_TRUE_EXPOSURE, _LEAST_HEAP) * sizes.max()
    events = nearness @ np.column_stack([before, after])
    is_sizeable = (sizes >= least) & (
        events * sizes.max() >= _LEAST_EVENTS * least[:, None] * events[sizes.argmax()]
    ).any(axis=1)
    heap = min(np.flatnonzero(is_sizeable), key=lambda row: (beyond_chance[row], -sizes[row]))
    for ratio in stated:
        stands = (_offsets(after, both, np.log([ratio]))[0] ** 2 < _SIGMAS**2 * variances) & (nearness[heap] < _APART)
        if _LEAST_STANDING <= both[stands].sum() / both.sum() <= _MOST_STANDING:
            return CommonFactor(ratio)
    is_many = np.count_nonzero(nearness[heap] > _NEAR) >= MANY_FUNCTIONS
    if is_many and errors[heap] <= _PRECISE:
        return CommonFactor(math.exp(centres[heap]), has_bulk=True)
    if not beyond_chance[heap] or (is_true and not is_many):
        tells_them_apart = distances[heap, 0] > _SIGMAS * errors[heap]
        return CommonFactor(stated[int(distances[heap].argmin()) if tells_them_apart else 0])
    return CommonFactor(math.exp(centres[heap]), has_bulk=bool(is_many))


def sharpened(ratio: float, before: Floats, after: Floats) -> float:
    """Move an estimate to the nearest heap of large functions' inclusive events.

    A profile's hotspots have few samples each, so a slower handler's blur into the heap and pull it their way. Large
    functions stand well apart. They cannot choose the heap, since a deep stack would have a vote for every frame.
    """
    votes = (before > 0) & (after > 0)
    if votes.sum() < MANY_FUNCTIONS:
        return ratio
    both = (before + after)[votes]
    variances = (1 + ratio) ** 2 / (both * ratio) + _INCLUSIVE_VARIATION**2
    centres, _, nearness = _climb(after[votes], both, variances, np.log([ratio]))
    is_heap = np.count_nonzero(nearness > _NEAR) >= max(MANY_FUNCTIONS, _LEAST_HEAP * len(both))
    return math.exp(centres[0]) if is_heap else ratio


def _climb(after: Floats, both: Floats, variances: Floats, centres: Floats) -> tuple[Floats, Floats, Floats]:
    """Shift each centre to the top of its heap. Also return the heaps' sizes, and how near each function is to each."""
    for _ in range(_ROUNDS):
        offsets = _offsets(after, both, centres)
        nearness = np.exp(-(offsets**2) / (2 * _HEAP_WIDTH**2 * variances))
        sizes = nearness @ (1 / variances)
        centres = centres + np.clip((nearness * offsets) @ (1 / variances) / (sizes + 1e-12), -0.5, 0.5)
    return centres, sizes, nearness


def _offsets(after: Floats, both: Floats, centres: Floats) -> Floats:
    """Return each function's log ratio less each centre, to a first order, which has no bias at small counts."""
    shares = 1 / (1 + np.exp(-centres[:, None]))
    return np.asarray((after / both - shares) / (shares * (1 - shares)))
