"""Read the daily rates of the overview's sparklines from the files that a function's chart is drawn from."""

import datetime as dt
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from hang_assets.dashboard.files.history_files import function_sums
from hang_assets.dashboard.files.index import Trend
from hang_assets.pipeline.rollups.site.folders import SiteFolders
from hang_assets.stacks.labels import Labels
from hang_assets.stacks.units import weight_per_unit

TREND_DAYS = 42


class TrendSubject(NamedTuple):
    id: int
    column: Literal["weight", "own_weight"]
    labels: Labels


def trend_dates(dates: Sequence[dt.date]) -> list[dt.date]:
    """List the last weeks' calendar days, from the first of them that is known."""
    recent = [date for date in dates if (dates[-1] - date).days < TREND_DAYS]
    return [recent[0] + dt.timedelta(days) for days in range((recent[-1] - recent[0]).days + 1)] if recent else []


def trends(folders: SiteFolders, thread: str, subjects: Sequence[TrendSubject]) -> list[Trend]:
    if not subjects:
        return []
    by_date = [_rates(folders, thread, subjects, date) for date in trend_dates(list(folders.days))]
    return [list(rates) for rates in zip(*by_date, strict=True)]


def _rates(folders: SiteFolders, thread: str, subjects: Sequence[TrendSubject], date: dt.date) -> Trend:
    history, day = folders.history, folders.days.get(date)
    if not day or day.basis.era != folders.days[history.shown_day()].basis.era:
        return [None] * len(subjects)
    ids, scale = [subject.id for subject in subjects], weight_per_unit(history.dataset.unit)
    sums = list(function_sums(folders.day_history(thread, date), ids)) if history.summary(date, thread) else None
    rates: Trend = []
    for at, subject in enumerate(subjects):
        is_chosen = np.array([subject.labels.items() <= own.labels.items() for own in day.sets])
        chosen = [day.sets[row] for row in np.flatnonzero(is_chosen)]
        exposed = chosen if day.basis.traits.has_recordings or not chosen else day.sets
        exposure = 0 if any(own.unknown for own in chosen) else sum(own.exposure for own in exposed)
        weight = sums[at][subject.column][is_chosen[sums[at]["label_set"]]].sum() if sums else 0
        rates.append(float(f"{weight / scale / exposure:.3g}") if exposure else None)
    return rates
