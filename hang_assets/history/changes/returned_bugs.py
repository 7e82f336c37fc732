"""Find the fixed bugs that came back."""

import datetime as dt
from collections.abc import Iterator

import numpy as np

from hang_assets.history.changes.recovery import recovery_date
from hang_assets.history.finding import Finding
from hang_assets.history.known_bugs import KnownBug
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.effects import RECENT_DAYS, effect_of, effect_text, per_day
from hang_assets.history.rates.series import Series
from hang_assets.history.rates.steps import FEWEST_DAYS_AFTER, Step, Subject, Threshold, find_steps, step_at
from hang_assets.history.rates.sums import ONLY_ID
from hang_assets.history.rates.window import WINDOW_DAYS

RETURN_SCORE = 4.0**2
"""It is lower than a regression's, since few bugs are watched, and each in one direction."""
RETURNED_SHARE = 0.25
"""The rate must reach this share of what it was before the fix, and must have doubled."""


def find_comebacks(bug: KnownBug, fixed_in: dt.date, cells: Cells, min_change: float) -> Iterator[Finding]:
    """`cells` has the sums of the bug's tags, from before the fix to the latest day. They are replayed in order."""
    window, start = cells.window, cells.window.position(fixed_in)
    open_return: tuple[Step, dt.date] | None = None
    unfixed = cells.series("weight", np.ones(1)).sides(start)[0].rate[0]
    for last in range(start + FEWEST_DAYS_AFTER, len(window.days)):
        seen = cells.only(np.arange(len(window.days)) <= last)
        if open_return:
            if recovered := recovery_date(open_return[0], seen, min_change):
                yield _finding(bug, *open_return, recovered, cells)
                open_return, start = None, window.position(recovered)
            continue
        series = seen.series("weight", seen.clumping("weight")).sides(max(start, last + 1 - WINDOW_DAYS))[1]
        for found in find_steps(series, "weight", Threshold(RETURN_SCORE, min_change), fewest_before=1):
            before, after = series.sides(found.onset)
            if after.rate[0] >= max(2 * before.rate[0], RETURNED_SHARE * unfixed):
                open_return = step_at(seen, Subject(ONLY_ID), "weight", None, series, found), window.dates[last]
    if open_return:
        yield _finding(bug, *open_return, None, cells)


def _finding(bug: KnownBug, step: Step, raised: dt.date, recovered: dt.date | None, cells: Cells) -> Finding:
    window, unit = cells.window, cells.window.days[0].unit
    onset, end = window.position(step.onset), window.position(recovered or dt.date.max)
    series = cells.series("weight", cells.clumping("weight"))

    def between(first: int, stop: int) -> Series:
        return series.sides(first)[1].sides(stop)[0]

    before, after = between(window.position(step.baseline_from), onset), between(max(onset, end - RECENT_DAYS), end)
    effect = effect_of(before, after, window)
    return Finding(
        kind="regression",
        pattern="returned",
        onset=step.onset,
        last_good=window.dates[onset - 1],
        raised=raised,
        recovered=recovered,
        effect=effect,
        added_per_day=per_day(after.rate[0] - before.rate[0], window),
        unit=unit,
        bug=bug.id,
        summary=f"Bug {bug.id}, fixed in {bug.fixed_in}, is back since {step.onset}: {effect_text(effect, unit)}.",
    )
