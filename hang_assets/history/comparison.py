"""Compare two groups of recordings, with one change for each cause. The engine is that of the findings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.detection import Watched, in_order_of_search
from hang_assets.history.changes.replay import Replay
from hang_assets.history.cohorts import Cohort, Sides
from hang_assets.history.denominators import Per
from hang_assets.history.equal_work import is_one_job, per_profile
from hang_assets.history.finding import Effect, FindingKind, Pattern
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import contrast, dispersion, divide, widening_for
from hang_assets.history.rates.steps import (
    FoundStep,
    Step,
    Subject,
    Threshold,
    has_enough_events,
    moves_weight,
    step_at,
)
from hang_assets.history.rates.window import Window
from hang_assets.history.reporting.common_changes import common_change_text, level_texts
from hang_assets.history.reporting.figures import finding_of
from hang_assets.history.summing.scatter import BATCHES, counting_scatter
from hang_assets.settings import FindingSettings
from hang_assets.stacks.columns import Floats

FALSE_ALARMS = 0.02
"""This is the chance that two groups of one program show a change. Functions share it by their weight."""
DETECTABLE_RATIO, _POWER_SIGMAS = 1.5, 0.84
"""A change counts as detectable if a function that gets this much heavier shows four times in five."""
_SHARES = np.geomspace(1e-4, 1, 200)
_MOST_RECORDINGS = 10_000
_LARGEST_SURE_EVENT = 0.01
"""An event that is a larger share of its recording may be a sum of many samples."""


class ComparedChange(Struct, kw_only=True):
    """Its fields mean what they do in a finding."""

    kind: FindingKind
    pattern: Pattern
    thread: str
    function: str
    hotspot: str
    effect: Effect | None
    share: float
    labels: dict[str, str]
    annotation: str | None
    folded: list[str]
    moved_to: str | None
    summary: str


@dataclass(frozen=True)
class Sensitivity:
    recordings: tuple[int, int]
    sampling_variance: float
    """This is the variance of the log ratio of a function that is the whole thread. A smaller one's is greater."""
    peer_variance: float
    """The peers moved by this much more than their noise explains. A few recordings cannot tell if that would last."""
    steady_variance: float
    """No number of recordings takes this variance away."""
    smallest_share: float
    """A profile's change must be this large to stand out from how its heaviest hotspots move."""

    def least_share(self, more: float = 1) -> float | None:
        """Return the least added share that would show, with so many times the recordings."""
        deviations = np.sqrt((self.sampling_variance / _SHARES + self.peer_variance) / more + self.steady_variance)
        shows = (_least_sigmas(_SHARES) + _POWER_SIGMAS) * deviations <= math.log(DETECTABLE_RATIO)
        least = max(float(_SHARES[shows.argmax()]) * (DETECTABLE_RATIO - 1), self.smallest_share / math.sqrt(more))
        return least if shows.any() else None


@dataclass(frozen=True)
class Comparison:
    per: Per
    exposures: tuple[float, float]
    """Each side's sums are divided by its own. The first is a plain count of `per`, and the second is in its terms."""
    changes: list[ComparedChange]
    """Regressions come first, the largest first."""
    notices: list[str]
    sensitivity: Sensitivity

    @property
    def detectable(self) -> float | None:
        """This is the least share of the total that would have shown, added to a function that it makes 50% heavier."""
        return self.sensitivity.least_share()

    def recordings_needed(self, share: float) -> int | None:
        """Return about how many recordings on each side would make that share detectable, or None if none would."""
        were, are = self.sensitivity.recordings
        for count in np.unique(np.geomspace(2, _MOST_RECORDINGS, 200).astype(int)).tolist():
            if (self.sensitivity.least_share(count * (1 / were + 1 / are) / 2) or math.inf) <= share:
                return int(count)
        return None


def compare(before: Sequence[Cohort], after: Sequence[Cohort], thread: str, settings: FindingSettings) -> Comparison:
    """Compare one thread. Each side has one cohort or more, such as a folder's profiles or a range's days."""
    if is_one_job(before, after, thread, settings.min_change):
        before, after = ([per_profile(cohort) for cohort in side] for side in (before, after))
    sides = Sides(before, after)
    window, onset, evidence = sides.window, sides.onset, sides.evidence(thread)
    is_before = np.arange(len(window.days)) < onset
    replay, changes = Replay(evidence, settings, []), []
    if window.exposure[:, is_before].any() and window.exposure[:, ~is_before].any():
        replay.explain(in_order_of_search(_steps(window, onset, evidence, settings)), window)
    for change in replay.changes:
        split = [lambda weights: weights.sides(onset)]
        if not change.is_silent and (finding := finding_of(change, window, onset, evidence, split, is_dated=False)):
            finding.thread = thread
            changes.append(
                ComparedChange(**{name: getattr(finding, name) for name in ComparedChange.__struct_fields__})
            )
    changes.sort(key=lambda change: (change.kind != "regression", -abs(change.share), change.function))

    scale = window.exposure_per_unit(is_before)
    exposures = float(window.totals[is_before].sum() / scale), float(window.totals[~is_before].sum() / scale)
    return Comparison(
        window.per,
        exposures,
        changes,
        _common_changes(window, onset, settings.min_change),
        _sensitivity(window, onset, evidence),
    )


def _steps(window: Window, onset: int, evidence: Evidence, settings: FindingSettings) -> Iterator[Step]:
    watched = Watched.union(Watched.on(date, evidence, settings.min_share) for date in window.dates)
    totals = evidence.total_cells(window)["weight"]
    for ids, is_inclusive, statistics in watched.groups(window):
        cells = Cells.gather(window, evidence.lookup(is_inclusive), ids)
        least_sigmas = _least_sigmas(divide(cells["weight"].sum(axis=(1, 2)), totals.sum()) / len(window.statistics))
        for statistic in statistics if len(ids) else ():
            peers = evidence.peers(window, is_inclusive, statistic)
            series = cells.series(statistic, cells.clumping(statistic))
            before, after = series.sides(onset)
            spread = dispersion(series, onset, float(least_sigmas.min()), peers.variation)
            if window.days[0].is_sampled and not peers.are_many:
                spread += _cautious_clumping(cells, totals, series.clumping, least_sigmas) - series.clumping
            scores = divide(contrast(before, after), spread)
            for row in np.flatnonzero((scores >= least_sigmas**2) & has_enough_events(before, after)).tolist():
                threshold = Threshold(least_sigmas[row] ** 2, settings.min_change, window, peers)
                unconfirmed = FoundStep(row, onset, float(spread[row]), float(scores[row]))
                found = threshold.confirm(unconfirmed, before.take([row]), after.take([row]), statistic)
                if found and moves_weight(cells, None, series, found, settings.min_change):
                    subject = Subject(int(ids[row]), is_inclusive)
                    yield step_at(cells, subject, statistic, None, series.take([row]), found)


def _cautious_clumping(cells: Cells, totals: Floats, clumping: Floats, sigmas: Floats) -> Floats:
    """Widen a scatter that only a few recordings show. The noise of counting samples is known without them."""
    days, weights, counts = cells.window.days, cells["weight"], cells["count"].sum(axis=(1, 2))
    # A function that has one sample in each recording shows no scatter, by luck.
    smallest_event = divide(weights.sum(axis=(1, 2)), counts)[counts > 0].min(initial=np.inf)
    usual_recording = totals.sum() / max(sum(day.basis.pings for day in days), 1)
    least = min(smallest_event, _LARGEST_SURE_EVENT * usual_recording)
    if not (freedom := sum(min(day.basis.pings, BATCHES) - 1 for day in days)):
        return clumping
    widening = widening_for(np.full(len(clumping), float(freedom)), sigmas)
    counting = divide((weights * counting_scatter(divide(weights, totals))).sum(axis=(1, 2)), counts)
    widened = np.minimum(clumping * widening, counting + np.maximum(clumping - counting, 0) * widening)
    return np.asarray(np.maximum(widened, least))


def _least_sigmas(shares: Floats) -> Floats:
    """Return what a change must score, in functions of these shares of the thread. Small ones are many."""
    normal = NormalDist()
    return np.array([-normal.inv_cdf(FALSE_ALARMS * max(share, 1e-9) / 2) for share in shares.tolist()])


def _common_changes(window: Window, onset: int, min_change: float) -> list[str]:
    shifts = [float(level[onset:].mean() - level[:onset].mean()) for level in window.common_levels]
    is_large = [abs(shift) > math.log1p(min_change) for shift in shifts]
    notices = []
    # A job that runs to its end takes longer for one slow function, which leaves all others less of each hour.
    row = -1 if window.days[0].basis.traits.exposure == "profile" else 0
    if is_large[row] and is_large[-1]:
        notices.append(common_change_text(math.exp(shifts[row]), level_texts(window.days)[row]))
    durations = np.array([day.exposure.usual_log_duration for day in window.days], np.float64)
    if abs(shift := durations[onset:].mean() - durations[:onset].mean()) > math.log2(1 + min_change):
        notices.append(common_change_text(2**shift, "in the length of a hang"))
    return notices


def _sensitivity(window: Window, onset: int, evidence: Evidence) -> Sensitivity:
    statistic, sides = window.statistics[0], (window.days[:onset], window.days[onset:])
    peers = evidence.peers(window, True, statistic)
    shift, total = peers.shift(onset), evidence.total_cells(window).series(statistic, np.ones(1))
    was, now = (side.total[0] for side in total.sides(onset))
    were, are = (sum(day.basis.pings for day in days) for days in sides)
    sampling = peers.clumping * (1 / was + 1 / (now * DETECTABLE_RATIO)) if was and now and peers.clumping else math.inf
    steady = peers.variation**2 * sum(1 / len(days) for days in sides)
    return Sensitivity(
        (were, are), float(sampling), shift.variance, steady, float(divide(peers.least_change, total.rate[0]))
    )
