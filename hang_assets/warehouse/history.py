"""Read `hotspot_history` across days, and the findings that were made of it."""

import datetime as dt
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path

import pyarrow as pa

from hang_assets.clock import today
from hang_assets.errors import UsageError
from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.cohorts import Cohort
from hang_assets.history.denominators import DayBasis, Per
from hang_assets.history.finding import Finding
from hang_assets.history.rates.effects import rounded
from hang_assets.history.rates.exposure import LOOKED_BACK, with_exposure
from hang_assets.history.rates.symbols import SymbolLevel
from hang_assets.history.rates.window import DayExposure, HistoryDay, Window
from hang_assets.history.releases import order_releases
from hang_assets.history.reporting import readiness
from hang_assets.history.reporting.triage import apply_triage
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.storage.files import fingerprint, read_derived_json, write_json
from hang_assets.warehouse.findings.evidence import StoredThread
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.pieces import StoredPiece, list_pieces, read_thread_profile
from hang_assets.warehouse.records import RESULTS_VERSION, HistoryRecord, RawRecord, ThreadSummary, read_record
from hang_assets.warehouse.tables import FUNCTIONS, LABEL_SETS, PINGS, Table
from hang_assets.warehouse.workspace import Dataset

_PLAIN_DAYS = 7
_DAYS_LOOKED_BACK, _ENOUGH_SHARE, _ALWAYS_ENOUGH = 7, 0.2, 5000


@dataclass(frozen=True)
class History:
    """A day that is not in `days` is unknown. On a day that is, whatever has no row did not hang."""

    dataset: Dataset

    @cached_property
    def days(self) -> dict[dt.date, HistoryRecord]:
        """They are in order of date."""
        store = self.dataset.store
        records = {date: read_record(store, HistoryRecord, date) for date in store.days(HistoryRecord.asset)}
        return {date: record for date, record in records.items() if record and record.raw.pings}

    @cached_property
    def bases(self) -> dict[dt.date, DayBasis]:
        """This is what `history.denominators` needs to know of each day."""
        return {
            date: DayBasis(
                date,
                day.raw.kind,
                day.raw.traits,
                day.rules,
                day.raw.pings,
                day.raw.usage_hours,
                {platform: senders.pings for platform, senders in day.raw.platforms.items()},
                {platform: coverage.share for platform, coverage in day.coverage.items()},
                day.raw.clients > 0,
                day.recorded,
            )
            for date, day in self.days.items()
        }

    @cached_property
    def rate_days(self) -> list[HistoryDay]:
        """These are the days as findings and verdicts know them, but for their exposure."""
        days = []
        for date, day in self.days.items():
            basis = self.bases[date]
            symbols = {
                platform: SymbolLevel(coverage.share, coverage.frames / basis.platform_pings[platform])
                for platform, coverage in day.coverage.items()
                if basis.platform_pings.get(platform)
            }
            size = basis.pings if basis.traits.has_recordings else day.background_count
            provisional = self.dataset.is_provisional(date)
            if basis.traits.has_recordings or day.platform_counts:
                days.append(
                    HistoryDay(basis, self.dataset.unit, provisional, day.platform_counts, size, symbols, day.releases)
                )
        return days

    @cached_property
    def day_keys(self) -> list[str]:
        """What is worked out from the days in order holds for as long as these do. There is one for each rate day."""
        return [fingerprint(RESULTS_VERSION, day.date, self.days[day.date].fingerprint) for day in self.rate_days]

    @cached_property
    def exposed_days(self) -> list[HistoryDay]:
        """These are the rate days with their exposures. What `keep_exposures` stored is not estimated again."""
        kept = read_derived_json(self.dataset.store.exposures_file, list[tuple[str, DayExposure]]) or []
        same = count_same(self.day_keys, [key for key, _ in kept])
        days = [
            replace(day, exposure=exposure) for day, (_, exposure) in zip(self.rate_days, kept[:same], strict=False)
        ]
        recent = [self._cohort(day).hotspots() for day in days[-LOOKED_BACK:]] if same < len(self.rate_days) else []
        for day in self.rate_days[same:]:
            sums = self._cohort(day).hotspots()
            days.append(with_exposure(sums, recent))
            recent = [*recent, sums._replace(day=days[-1])][-LOOKED_BACK:]
        return days

    def keep_exposures(self) -> None:
        exposures = [day.exposure for day in self.exposed_days]
        write_json(self.dataset.store.exposures_file, list(zip(self.day_keys, exposures, strict=True)))

    def exposures(self, dates: Sequence[dt.date]) -> tuple[Per, list[dict[str, float]]]:
        """Return what findings divide each date's sums by, for each platform whose figures are known.

        They are scaled so that the first dates read as plain pings, profiles, hours or work. Dates with other rules or
        another source are scaled apart, and `per` is that of the last.
        """
        by_date = {day.date: day for day in self.exposed_days}
        eras: dict[str, list[HistoryDay]] = {}
        for date in sorted(by_date.keys() & set(dates)):
            eras.setdefault(by_date[date].era, []).append(by_date[date])
        per: Per = "day"
        scaled: dict[dt.date, dict[str, float]] = {}
        for window in sorted(map(Window, eras.values()), key=lambda window: window.dates[-1]):
            per, scale = window.per, window.exposure_per_unit(slice(_PLAIN_DAYS))
            for day in window.days:
                unknown = self.unknown_platforms.get(day.date, {})
                amounts = day.exposure.platforms.items()
                scaled[day.date] = {name: rounded(amount / scale) for name, amount in amounts if name not in unknown}
        return per, [scaled.get(date, {}) for date in dates]

    def cohorts(self, dates: Sequence[dt.date]) -> list[Cohort]:
        wanted = set(dates)
        return [self._cohort(day) for day in self.exposed_days if day.date in wanted]

    def evidence(self, thread: str) -> Evidence:
        return Evidence(partial(self._thread_day, thread=thread))

    def _cohort(self, day: HistoryDay) -> Cohort:
        threads = {name: own for name in self.threads if (own := self._thread_day(day.date, name))}
        return Cohort(day, threads, source=self)

    def _thread_day(self, date: dt.date, thread: str) -> StoredThread | None:
        if not self.summary(date, thread):
            return None
        return StoredThread(
            partial(self.table, date, thread), partial(self.pieces, date, thread), partial(self.label_sets, date)
        )

    @cached_property
    def unknown_platforms(self) -> dict[dt.date, dict[str, str]]:
        """By date and platform, this says why the figures by function are unknown. Known ones are left out."""
        return readiness.unknown_platforms(self.rate_days)

    @property
    def days_until_findings(self) -> int:
        return readiness.days_until_findings(self.rate_days)

    @cached_property
    def threads(self) -> dict[str, str]:
        """These are the threads' tags, by name. The main thread is first."""
        tags = {thread.name: thread.tag for day in self.days.values() for thread in day.threads}
        return dict(sorted(tags.items(), key=lambda item: (item[1] != "main", item[0])))

    @cached_property
    def releases(self) -> dict[str, dt.date]:
        """These are the releases in order, each with the date on which it was first seen."""
        return order_releases({date: day.releases for date, day in self.days.items()})

    def label_sets(self, date: dt.date) -> pa.Table:
        """Return how much was recorded on a day, for each text that its hangs' `labels` can hold."""
        return LABEL_SETS.read(self.dataset.store.day(HistoryRecord.asset, date))

    def newest(self) -> dt.date:
        if not self.days:
            raise UsageError(f"No day of {self.dataset.name} has been built yet. See: {self.dataset.command('status')}")
        return max(self.days)

    def shown_day(self) -> dt.date:
        """Return the newest day that has enough to show. Views open on it."""
        return self._substantial_days[-1] if self.days else self.newest()

    def current_day(self) -> dt.date:
        """Return the day on which raw totals end: the newest that has settled, or the fullest while none has."""
        settled = [date for date in self._substantial_days if not self.dataset.is_provisional(date)]
        return settled[-1] if settled else max(self.days, key=lambda date: (self.days[date].raw.size, date))

    @cached_property
    def _substantial_days(self) -> list[dt.date]:
        """Leave out each day that is a mere fraction of those just before it, as a new build's first pings are."""
        raws = [day.raw for day in self.days.values()]
        dates = []
        for at, (date, raw) in enumerate(zip(self.days, raws, strict=True)):
            before = [other.size for other in raws[max(at - _DAYS_LOOKED_BACK, 0) : at] if other.kind == raw.kind]
            if raw.size >= min(_ENOUGH_SHARE * max(before, default=0), _ALWAYS_ENOUGH):
                dates.append(date)
        return dates

    def built_day(self, date: dt.date | None) -> dt.date:
        """Return the date if it is known, and `shown_day` if there is none."""
        newest = self.newest()
        if date and date not in self.days:
            raise UsageError(f"{date} has not been built. The days run from {min(self.days)} to {newest}.")
        return date or self.shown_day()

    def thread_named(self, word: str) -> str:
        """Return the thread that a user means by its name or its tag, in any letter case."""
        for name, tag in self.threads.items():
            if word.lower() in (name.lower(), tag):
                return name
        raise UsageError(f"There is no thread {word!r}. There is: {', '.join(self.threads)}.")

    def summary(self, date: dt.date, thread: str) -> ThreadSummary | None:
        """Return None where the thread did not hang on that day. The same holds for the methods below."""
        return next((summary for summary in self.days[date].threads if summary.name == thread), None)

    def table(self, date: dt.date, thread: str, table: Table, columns: Sequence[str] | None = None) -> pa.Table | None:
        folder = self._folder(date, thread)
        return table.read(folder, columns) if folder else None

    def profile(self, date: dt.date, thread: str) -> ThreadProfile | None:
        folder = self._folder(date, thread)
        return read_thread_profile(folder, thread) if folder else None

    def pieces(self, date: dt.date, thread: str) -> list[StoredPiece]:
        folder = self._folder(date, thread)
        return list_pieces(folder) if folder else []

    def profile_pieces(self, date: dt.date, thread: str, columns: Sequence[str]) -> Iterator[ThreadProfile]:
        """Yield the profile piece by piece, with some columns of its hangs."""
        if functions := self.table(date, thread, FUNCTIONS):
            shared = Functions.from_table(functions)
            for piece in self.pieces(date, thread):
                yield ThreadProfile(thread, shared, piece.read_signatures(), piece.read_hangs(["signature", *columns]))

    def pings(self, date: dt.date, columns: Sequence[str] | None = None) -> pa.Table | None:
        """Return the recordings that the day's sums are of, or None if `raw_pings` has been built anew since."""
        store = self.dataset.store
        raw = read_record(store, RawRecord, date)
        is_same = raw and raw.fingerprint == self.days[date].raw.fingerprint
        return PINGS.read(store.day(RawRecord.asset, date), columns) if is_same else None

    def _folder(self, date: dt.date, thread: str) -> Path | None:
        summary = self.summary(date, thread)
        return thread_folder(self.dataset.store.day(HistoryRecord.asset, date), summary.tag) if summary else None


def count_same(keys: Sequence[str], earlier: Sequence[str]) -> int:
    """Count the leading keys that are as they were."""
    return sum(1 for _ in takewhile(bool, map(operator.eq, keys, earlier)))


def read_findings(dataset: Dataset) -> list[Finding]:
    """Return them as the asset last left them, triaged as the settings now say. Open regressions come first."""
    findings = read_derived_json(dataset.store.findings_file, list[Finding]) or []
    apply_triage(findings, dataset.workspace.settings, today())
    return sorted(findings, key=lambda finding: not finding.is_open_regression)
