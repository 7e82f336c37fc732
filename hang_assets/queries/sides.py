"""Works out which recordings each side of a diff stands for."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.history.judging import DAYS_EACH_SIDE
from hang_assets.queries.label_filter import LabelFilter, label_filter
from hang_assets.queries.narrowing import matching_days, narrowed
from hang_assets.warehouse.history import History

DateRange = tuple[dt.date, dt.date]
"""Both ends are included."""

Wanted = DateRange | str
"""A side is asked for as a range of dates, or as `key=value`."""

_ENOUGH_OVERLAP = 0.5


@dataclass(frozen=True)
class StoredSide:
    history: History
    """It holds only the recordings that match `where`."""
    dates: list[dt.date]
    where: LabelFilter


def parse_side(text: str) -> Wanted:
    return text if re.match(r"[^/=]+=", text) else parse_range(text)


def parse_range(text: str) -> DateRange:
    """Read `2026-04-01`, or `2026-04-01..2026-04-07`."""
    first, separator, last = text.replace("...", "..").replace(":", "..").partition("..")
    start, end = parse_date(first), parse_date(last if separator else first)
    if end < start:
        raise UsageError(f"{text!r} ends before it starts.")
    return start, end


def stored_sides(history: History, wanted: Sequence[Wanted], where: Sequence[str]) -> list[StoredSide]:
    """Days that have not been built are left out of a range. A label stands for the newest days that have it."""
    common = label_filter(history, where)
    filters = [common & label_filter(history, [side]) if isinstance(side, str) else common for side in wanted]
    matching = [matching_days(history, own) for own in filters]
    dates = [
        list(own.days) if isinstance(side, str) else _built_dates(own, side, common)
        for side, own in zip(wanted, matching, strict=True)
    ]
    if len(wanted) == 2 and all(isinstance(side, str) for side in wanted):
        dates = _same_days(matching, dates)
    dates = [own[-DAYS_EACH_SIDE:] if isinstance(side, str) else own for side, own in zip(wanted, dates, strict=True)]
    sides = [StoredSide(narrowed(history, own, days), days, own) for own, days in zip(filters, dates, strict=True)]
    _require_comparable(sides)
    return sides


def _same_days(histories: Sequence[History], dates: list[list[dt.date]]) -> list[list[dt.date]]:
    """Compare a canary with its baseline on the days that they share, unless they overlap only by a hand-over."""
    shared = sorted(set(dates[0]) & set(dates[1]))
    overlaps = [sum(own.days[date].raw.size for date in shared) for own in histories]
    sizes = [sum(day.raw.size for day in own.days.values()) for own in histories]
    return [shared, shared] if shared and min(overlaps) >= _ENOUGH_OVERLAP * min(sizes) else dates


def _built_dates(history: History, span: DateRange, where: LabelFilter) -> list[dt.date]:
    newest = history.newest()
    if dates := [date for date in history.days if span[0] <= date <= span[1]]:
        return dates
    wanted = f"{span[0]} has not" if span[0] == span[1] else f"No day from {span[0]} to {span[1]} has"
    among = f" with {where}" if where else ""
    raise UsageError(f"{wanted} been built{among}. The days{among} run from {min(history.days)} to {newest}.")


def _require_comparable(sides: Sequence[StoredSide]) -> None:
    first, *others = [side.history.bases[date] for side in sides for date in side.dates]
    if odd := next((day for day in others if not day.is_comparable(first)), None):
        cause = "with different rules" if odd.kind == first.kind else f"from {first.kind} and from {odd.kind}"
        raise UsageError(f"{first.date} and {odd.date} were built {cause}, so their rates cannot be compared.")
