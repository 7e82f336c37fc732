"""Choose the sides that Compare opens with, and those that it offers."""

import datetime as dt

from hang_assets.dashboard.files.index import SidePair
from hang_assets.stacks.labels import RELEASE
from hang_assets.warehouse.history import History

_WEEK = 7


def usual_sides(history: History) -> SidePair:
    """Compare the last two weeks or, where the history is shorter, its two halves."""
    span = (history.shown_day() - min(history.days)).days + 1
    return _latest(history, max(1, min(_WEEK, span // 2)))


def presets(history: History) -> dict[str, SidePair]:
    found = {"Last two days": _latest(history, 1), "Last two weeks": _latest(history, _WEEK)}
    if len(history.releases) > 1:
        *_, before, after = history.releases
        found["Last two releases"] = f"{RELEASE}={before}", f"{RELEASE}={after}"
    return found


def _latest(history: History, days: int) -> SidePair:
    def ending_on(last: dt.date) -> str:
        return str(last) if days == 1 else f"{last - dt.timedelta(days - 1)}..{last}"

    return ending_on(history.shown_day() - dt.timedelta(days)), ending_on(history.shown_day())
