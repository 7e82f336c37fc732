"""Work out which recordings each side of a diff stands for."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.history.cohorts import Cohort
from hang_assets.history.judging import DAYS_EACH_SIDE
from hang_assets.queries.diffing.hotspot_changes import COLUMNS
from hang_assets.queries.label_filter import LabelFilter, label_filter
from hang_assets.queries.narrowing import matching_days, narrowed
from hang_assets.stacks.labels import RELEASE
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.workers import map_in_threads

DateRange = tuple[dt.date, dt.date]
"""Both ends are included."""

Wanted = DateRange | str
"""A stored side is asked for as a range of dates, or as `key=value`."""

_ENOUGH_OVERLAP = 0.5


@dataclass(frozen=True)
class StoredSide:
    history: History
    """It holds only the recordings that match `where`."""
    dates: list[dt.date]
    where: LabelFilter
    left_out: list[str]
    """Each says why a day that was asked for is not among the dates."""

    @property
    def recordings(self) -> int:
        return sum(self.history.days[date].raw.pings for date in self.dates)

    def cohorts(self) -> list[Cohort]:
        return self.history.cohorts(self.dates)

    def hotspots(self, thread: str) -> list[pa.Table]:
        def read(date: dt.date) -> pa.Table | None:
            return self.history.table(date, thread, tables.HOTSPOTS, COLUMNS)

        return list(filter(None, map_in_threads(read, self.dates, self.history.dataset.workspace.workers)))


def parse_side(text: str) -> Wanted | Path:
    """A date or a label is never taken for a folder of that name, so that a diff means the same wherever it is run."""
    if re.fullmatch(r"\s*[^\W\d][\w.-]*\s*=.*(?<!/)", text) and not ("/" in text and Path(text).exists()):
        return text
    try:
        return parse_range(text)
    except UsageError as error:
        if (path := Path(text).expanduser()).exists() and text.strip():
            return path
        if re.fullmatch(r"[\d\s./:-]*\d\s*", text):
            if re.fullmatch(r"\d+(\.\d+)+", text):
                raise UsageError(f"{error} For a release, write {RELEASE}={text}.") from None
            raise
        raise UsageError(f"{text!r} is no date, range or key=value, and there is no such file or folder.") from error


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
    if filters[0] == filters[-1]:
        histories = [narrowed(history, filters[0], {*dates[0], *dates[-1]})] * len(filters)
    else:
        histories = [narrowed(history, own, days) for own, days in zip(filters, dates, strict=True)]
    sides = list(map(_known_side, histories, dates, filters))
    _require_comparable(sides)
    return sides


def _known_side(history: History, dates: list[dt.date], where: LabelFilter) -> StoredSide:
    """Leave out a whole day if one platform's functions are unknown on it, or that platform's own would look fixed."""
    unknown = {date: reasons for date in dates if (reasons := history.unknown_platforms.get(date))}
    left_out = [f"{date} is left out. {' '.join(reasons.values())}" for date, reasons in unknown.items()]
    if len(unknown) == len(dates):
        raise UsageError(f"{left_out[0]} Choose other days, or another platform with --where.")
    return StoredSide(history, [date for date in dates if date not in unknown], where, left_out)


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
    if odd := next((day for day in others if day.era != first.era), None):
        cause = "with different rules" if odd.kind == first.kind else f"from {first.kind} and from {odd.kind}"
        raise UsageError(f"{first.date} and {odd.date} were built {cause}, so their rates cannot be compared.")
