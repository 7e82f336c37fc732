"""Recognize two groups of profiles as runs of one job, which takes longer because one hotspot does.

Nothing but its length tells a job's profile from a service's. By the hour, a hotspot that fills most of a job can
hardly grow, however slow it gets:

                 hotspot   the rest   length
    before          9 s       1 s      10 s
    after          45 s       1 s      46 s     That is 5 times as much for each run, and 9% more for each hour.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from hang_assets.history.cohorts import Cohort

_LEAST_EXPLAINED = 2 / 3
"""The hotspot must account for this share of the change in a profile's weight."""
_MOST_DRIFT = 1 / 3
"""The rest may move, as on a busy machine, by this power of the hotspot's ratio."""


def is_one_job(before: Sequence[Cohort], after: Sequence[Cohort], thread: str, min_change: float) -> bool:
    """Say whether the profiles' length changed with one hotspot, while each holds as much of the rest as it did."""
    if len(before) != 1 or len(after) != 1:
        return False
    sides = (*before, *after)
    if not all(
        side.day.is_sampled and side.source is None and side.day.basis.usage_hours and thread in side.threads
        for side in sides
    ):
        return False
    was_long, is_long = ((side.day.basis.usage_hours or 0) / side.day.basis.pings for side in sides)
    sums = [side.threads[thread].hotspots() for side in sides]
    ids = np.union1d(*(own.ids for own in sums))
    was, now = (own.amounts("weight", ids) / side.day.basis.pings for own, side in zip(sums, sides, strict=True))
    if is_long < was_long:
        was, now, was_long, is_long = now, was, is_long, was_long
    if is_long < (1 + min_change) * was_long or now.sum() <= was.sum():
        return False
    hotspot = int((now - was).argmax())
    rest_was, rest_now = was.sum() - was[hotspot], now.sum() - now[hotspot]
    if min(was[hotspot], rest_was, rest_now) <= 0:
        return False
    explains_it = now[hotspot] - was[hotspot] >= _LEAST_EXPLAINED * (now.sum() - was.sum())
    return bool(
        explains_it and abs(math.log(rest_now / rest_was)) <= _MOST_DRIFT * math.log(now[hotspot] / was[hotspot])
    )


def per_profile(cohort: Cohort) -> Cohort:
    """Forget how long the profiles were, so that each counts as one run."""
    return replace(cohort, day=replace(cohort.day, basis=structs.replace(cohort.day.basis, usage_hours=None)))
