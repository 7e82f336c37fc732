"""Narrow a history to the recordings that match a filter. They are summed on the spot, as whole days are."""

import datetime as dt
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from hang_assets.errors import UsageError
from hang_assets.history.summing.label_sets import PING_COLUMNS, sum_recordings
from hang_assets.pipeline.daily.hotspot_history import sum_day
from hang_assets.pipeline.daily.raw_pings import count_pings
from hang_assets.queries.label_filter import LabelFilter
from hang_assets.stacks.columns import numbers, whole
from hang_assets.stacks.labels import PLATFORM
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.pieces import StoredPiece
from hang_assets.warehouse.records import Coverage, HistoryRecord, RawRecord, ThreadSummary, Totals
from hang_assets.workers import map_in_threads

log = logging.getLogger(__name__)

_Sums = dict[str, dict[tables.Table, pa.Table]]


def matching_days(history: History, where: LabelFilter) -> History:
    """Keep the days that have matching recordings, and count those. Nothing is summed, so it serves to choose days."""
    if not where:
        return history
    if not (matching := _MatchingDays(history.dataset, history, where)).days:
        raise UsageError(f"No recording has {where}.")
    return matching


def narrowed(history: History, where: LabelFilter, dates: Collection[dt.date]) -> History:
    """Sum the matching recordings of some days. With an empty filter, the whole history serves as it is."""
    return _NarrowedHistory(history.dataset, history, where, frozenset(dates)) if where else history


def narrowed_day(history: History, where: LabelFilter, date: dt.date | None) -> tuple[History, dt.date]:
    """Narrow the day that was asked for, or else the newest whose matching recordings have enough to show."""
    matching = matching_days(history, where)
    if date and history.built_day(date) not in matching.days:
        first, last = min(matching.days), max(matching.days)
        raise UsageError(f"No recording of {date} has {where}. Those that do run from {first} to {last}.")
    date = date or matching.shown_day()
    return narrowed(history, where, [date]), date


@dataclass(frozen=True)
class _MatchingDays(History):
    whole: History
    where: LabelFilter

    @cached_property
    def days(self) -> dict[dt.date, HistoryRecord]:
        records = {date: self._counted(date) for date in self.whole.days}
        return {date: record for date, record in records.items() if record}

    @cached_property
    def threads(self) -> dict[str, str]:
        return self.whole.threads

    @cached_property
    def unknown_platforms(self) -> dict[dt.date, dict[str, str]]:
        """It takes the whole history to say what symbol coverage is normal."""
        unknown = {
            date: {name: why for name, why in reasons.items() if self.where.only(PLATFORM).matches({PLATFORM: name})}
            for date, reasons in self.whole.unknown_platforms.items()
        }
        return {date: reasons for date, reasons in unknown.items() if reasons}

    def pings(self, date: dt.date, columns: Sequence[str] | None = None) -> pa.Table | None:
        if (pings := self.whole.pings(date, columns and list({*columns, "labels", PLATFORM}))) is None:
            return None
        # A daily file holds every platform, and states one exposure for them all.
        where = self.where if self.whole.days[date].raw.traits.has_recordings else self.where.without(PLATFORM)
        return pings.filter(where.rows(pings))

    def label_sets(self, date: dt.date) -> pa.Table:
        return sum_recordings(self.pings(date, PING_COLUMNS), self.dataset.rules).label_sets

    def _counted(self, date: dt.date) -> HistoryRecord | None:
        day = self.whole.days[date]
        if (pings := self.pings(date)) is None:
            log.warning("%s is left out, since it is only half rebuilt. See: %s", date, self.dataset.command("status"))
        if not pings:
            return None
        raw = structs.replace(day.raw, usage_hours=None)
        count_pings(pings, raw)
        built_from = day.built_from | {"filter": str(self.where)}
        return structs.replace(day, raw=raw, coverage=_coverage(day, raw), built_from=built_from)


@dataclass(frozen=True)
class _NarrowedPiece(StoredPiece):
    read_table: Callable[[tables.Table, Sequence[str] | None], pa.Table]

    def read(self, table: tables.Table, columns: Sequence[str] | None = None) -> pa.Table:
        return self.read_table(table, columns)


@dataclass(frozen=True)
class _NarrowedHistory(_MatchingDays):
    dates: frozenset[dt.date]

    @cached_property
    def days(self) -> dict[dt.date, HistoryRecord]:
        return {date: record for date, (record, _) in self._summed.items()}

    def table(
        self, date: dt.date, thread: str, table: tables.Table, columns: Sequence[str] | None = None
    ) -> pa.Table | None:
        if not self.summary(date, thread):
            return None
        if table is tables.HANGS:
            hangs = self.whole.table(date, thread, table, columns and list({*columns, "ping_key", PLATFORM}))
            rows = self._matching_hangs(date, hangs) if hangs else None
        elif (rows := self._summed[date][1][thread].get(table)) is None:
            return self.whole.table(date, thread, table, columns)
        assert rows is not None
        schema = pa.schema(map(table.schema.field, columns or table.schema.names))
        return rows.select(schema.names).cast(schema)

    def pieces(self, date: dt.date, thread: str) -> list[StoredPiece]:
        """The matching hangs were summed whole, so they are one piece."""
        if not self.summary(date, thread):
            return []
        pieces = self.whole.pieces(date, thread)
        first, last = pieces[0], pieces[-1]
        ranges = range(last.signatures.stop), range(last.nodes.stop), range(last.hangs.stop)
        read = partial(self.table, date, thread)
        return [_NarrowedPiece(first.folder, 0, *ranges, first.shared_nodes, first.shared_functions, read)]

    def profile(self, date: dt.date, thread: str) -> ThreadProfile | None:
        return self._matching_profile(date, thread) if self.summary(date, thread) else None

    def _matching_hangs(self, date: dt.date, hangs: pa.Table) -> pa.Table:
        pings = self.pings(date, ["key"])
        assert pings is not None
        is_own = numbers(pc.is_in(hangs["ping_key"], whole(pings["key"])))
        return hangs.filter(is_own & self.where.only(PLATFORM).rows(hangs))

    def _matching_profile(self, date: dt.date, thread: str) -> ThreadProfile | None:
        """Keep every signature, so that the stored tables which run parallel to them still fit."""
        profile = self.whole.profile(date, thread)
        hangs = profile and self._matching_hangs(date, profile.hangs)
        return replace(profile, hangs=hangs) if profile and hangs else None

    @cached_property
    def _summed(self) -> dict[dt.date, tuple[HistoryRecord, _Sums]]:
        dates = sorted(self.dates & self.whole.days.keys())
        days = map_in_threads(self._sum, dates, self.dataset.workspace.workers)
        return {date: day for date, day in zip(dates, days, strict=True) if day}

    def _sum(self, date: dt.date) -> tuple[HistoryRecord, _Sums] | None:
        if not (day := self._counted(date)):
            return None
        if day.rules != self.dataset.rules_fingerprint:
            raise UsageError(f"{date} was built with other rules. To filter it, first: {self.dataset.command('run')}")
        profiles = [profile for thread in day.threads if (profile := self._matching_profile(date, thread.name))]
        day.threads = [
            ThreadSummary(profile.name, self.threads[profile.name], _totals(profile), int((profile.counts > 0).sum()))
            for profile in profiles
        ]
        return sum_day(day, self.pings(date), profiles, self.dataset.rules)


def _totals(profile: ThreadProfile) -> Totals:
    return Totals(pc.sum(profile.hangs["count"]).as_py(), pc.sum(profile.hangs["weight"]).as_py())


def _coverage(day: HistoryRecord, matching: RawRecord) -> dict[str, Coverage]:
    """Symbol coverage is known by platform alone, so the matching recordings get their share of it."""
    if not matching.traits.has_recordings:
        return day.coverage
    scaled = {}
    for platform in sorted(day.coverage.keys() & matching.platforms.keys()):
        all_of, share = day.coverage[platform], matching.platforms[platform].pings / day.raw.platforms[platform].pings
        frames = max(round(all_of.frames * share), 1)
        scaled[platform] = Coverage(frames, round(frames * all_of.share))
    return scaled
