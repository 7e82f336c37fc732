"""Find between which two releases a change came, also where a day has several."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from hang_assets.history.causes.concentration import by_label_set
from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.rates.series import CLEAR_SIGMAS, Series, contrast, step_deviances
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.history.reporting.attribution import Bounds
from hang_assets.history.summing.label_sets import label_values
from hang_assets.stacks.labels import RELEASE

_DAYS_EACH_SIDE = 3


def releases_around(
    change: TrackedChange, onset: dt.date, window: Window, order: Sequence[str], evidence: Evidence
) -> Bounds | None:
    """Return None where the days have no releases, or where the change came within one, as a new setting's would."""
    known = [day for day, exposure in zip(window.days, window.exposure.T, strict=True) if exposure.any()]
    before = [day for day in known if day.date < onset][-_DAYS_EACH_SIDE:]
    after = [day for day in known if onset <= day.date <= max(change.raised, onset)][:_DAYS_EACH_SIDE]
    seen = {release for day in before + after for release in day.releases}
    if len(seen) < 2 or not before or not after:
        return None
    if all(len(day.releases) == 1 for day in before + after):
        (good,), (bad,) = before[-1].releases, after[0].releases
        return Bounds(good, bad) if good != bad else None

    releases = [release for release in order if release in seen]
    rows = {release: row for row, release in enumerate(releases)}
    step = change.step
    statistic: Statistic = "count" if step.statistic == "count" else "weight"
    amounts, exposures = np.zeros((2, len(releases) + 1, len(before + after)))
    for column, day in enumerate(before + after):
        if thread_day := evidence.day(day.date):
            label_sets = thread_day.label_sets()
            own, shares = by_label_set(label_sets, evidence.hangs(day.date, step.subject), statistic, day.is_sampled)
            places = [rows.get(release or "", -1) for release in label_values(label_sets["labels"], RELEASE)]
            np.add.at(amounts[:, column], places, own)
            np.add.at(exposures[:, column], places, shares * day.exposure.total)
    noise = change.followed(window, evidence).clumping(statistic)
    by_release, by_date = (
        Series(amounts[:-1].sum(axis)[None], exposures[:-1].sum(axis)[None], noise) for axis in (1, 0)
    )
    deviances = step_deviances(by_release)[0]
    for split in np.flatnonzero(deviances):
        was, now = by_release.sides(split)
        deviances[split] *= (now.rate[0] > was.rate[0]) == step.rises
    best, by_date_alone = int(deviances.argmax()), contrast(*by_date.sides(len(before)))[0]
    if not deviances.any() or deviances[best] < min(by_date_alone - CLEAR_SIGMAS**2 * noise[0], by_date_alone / 2):
        return None
    return Bounds(releases[best - 1], releases[best])
