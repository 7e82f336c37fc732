"""Find the hotspots and functions that have stepped to a new level, as seen on a window's last day."""

import datetime as dt
from collections.abc import Iterable, Iterator, Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.tracked import Start
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.steps import (
    FEWEST_DAYS_AFTER,
    FEWEST_DAYS_BEFORE,
    Step,
    Subject,
    Threshold,
    find_steps,
    moves_weight,
    step_at,
)
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.settings import FindingSettings
from hang_assets.stacks.columns import Ints
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.naming import hotspot_id

_BLOCK = 2048
_INCLUSIVE_SHARE_FACTOR = 10
"""A function is watched inclusively from this many times `min_share`, since each stack holds dozens of functions."""
_MOST_OWN_SHARE = 0.8
"""A function that has more of its weight in its own hotspot is watched there alone."""


class Watched(NamedTuple):
    hotspots: Ints
    functions: Ints

    @staticmethod
    def on(date: dt.date, evidence: Evidence, min_share: float) -> "Watched":
        """Return what had its least share of the thread on one day."""
        own, held = evidence.hotspots(date), evidence.functions(date)
        if not own or not held:
            return Watched.union([])
        (hotspots, weights), (functions, inclusive) = own.by_id("weight"), held.by_id("weight")
        # A lone hang can be no part of a finding, and most hotspots are that.
        is_lone = (own.by_id("count")[1] < 2) & own.columns["timed"].any()
        least = min_share * weights.sum()
        is_heavy = inclusive >= _INCLUSIVE_SHARE_FACTOR * least
        functions, inclusive = functions[is_heavy], inclusive[is_heavy]
        has_callees = own.amounts("weight", functions) <= _MOST_OWN_SHARE * inclusive
        return Watched(hotspots[(weights >= least) & ~is_lone], functions[has_callees])

    @staticmethod
    def union(days: Iterable["Watched"]) -> "Watched":
        nothing = np.empty(0, np.int64)
        sides = zip((nothing, nothing), *days, strict=True)
        return Watched(*(np.setdiff1d(np.concatenate(ids), [hotspot_id(UNSYMBOLICATED)]) for ids in sides))

    def groups(self, window: Window) -> Iterator[tuple[Ints, bool, tuple[Statistic, ...]]]:
        """Yield the ids, whether their sums are inclusive, and the statistics that those sums have."""
        yield self.hotspots, False, window.statistics
        yield self.functions, True, window.statistics[:1]


def detect(
    window: Window, evidence: Evidence, watched: Watched, starts: Mapping[Subject, Start], settings: FindingSettings
) -> list[Step]:
    """Return each subject's clearest step since its start."""
    platforms = [None, *window.platforms] if len(window.platforms) > 1 else [None]
    tested = sum(len(ids) * len(statistics) for ids, _, statistics in watched.groups(window)) * len(platforms)
    # This is Bonferroni's bound, over a month of daily looks at that many series.
    least_score = NormalDist().inv_cdf(min(settings.false_alarms_per_month / (30 * max(tested, 1)), 0.001) / 2) ** 2
    steps = []
    for all_ids, is_inclusive, statistics in watched.groups(window):
        peers = {statistic: evidence.peers(window, is_inclusive, statistic) for statistic in statistics}
        for first in range(0, len(all_ids), _BLOCK):
            subjects = [Subject(id, is_inclusive) for id in all_ids[first : first + _BLOCK].tolist()]
            cells = Cells.gather(window, evidence.lookup(is_inclusive), all_ids[first : first + _BLOCK])
            own_starts = [starts.get(subject, Start(dt.date.min, False)) for subject in subjects]
            firsts = np.array([window.position(start.date) for start in own_starts])
            fewest = np.where([start.is_familiar for start in own_starts], FEWEST_DAYS_AFTER, FEWEST_DAYS_BEFORE)
            for statistic in statistics:
                threshold = Threshold(least_score, settings.min_change, window, peers[statistic])
                clumping = cells.clumping(statistic)
                for platform in platforms:
                    series = cells.series(statistic, clumping, platform).sides(firsts)[1]
                    steps += [
                        step_at(cells, subjects[found.row], statistic, platform, series.take([found.row]), found)
                        for found in find_steps(series, statistic, threshold, fewest)
                        if moves_weight(cells, platform, series, found, settings.min_change)
                    ]
    return in_order_of_search(steps)


def in_order_of_search(steps: Iterable[Step]) -> list[Step]:
    """Keep each subject's clearest step. Order hotspots from the clearest, and then functions from the smallest."""
    clearest: dict[Subject, Step] = {}
    for step in sorted(steps, key=lambda step: (-step.score, step.subject)):
        clearest.setdefault(step.subject, step)

    def size(step: Step) -> float:
        return max(sum(step.before.values()), sum(step.after.values())) if step.subject.is_inclusive else 0

    return sorted(clearest.values(), key=size)
