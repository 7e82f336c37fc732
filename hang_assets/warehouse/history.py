"""Reading `hotspot_history` across days, and the findings that were made of it."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from hang_assets.clock import today
from hang_assets.errors import UsageError
from hang_assets.history import readiness
from hang_assets.history.denominators import DayBasis, denominators
from hang_assets.history.finding import Finding
from hang_assets.history.rates.symbols import SymbolLevel
from hang_assets.history.rates.window import HistoryDay
from hang_assets.history.releases import order_releases
from hang_assets.history.triage import apply_triage
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.storage.files import read_json
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import HistoryRecord, RawRecord, ThreadSummary, read_record
from hang_assets.warehouse.tables import LABEL_SETS, PINGS, Table, read_thread_profile
from hang_assets.warehouse.workspace import Dataset

FEWEST_HOTSPOTS_TO_SIZE = 50
"""With fewer, the lesser hotspots say too little of a day's size."""
_DAYS_LOOKED_BACK, _ENOUGH_SHARE, _ALWAYS_ENOUGH = 7, 0.2, 5000


@dataclass(frozen=True)
class History:
    """A day that is not in `days` is unknown. On a day that is, whatever has no row did not hang."""

    dataset: Dataset

    @cached_property
    def days(self) -> dict[dt.date, HistoryRecord]:
        """In order of date."""
        store = self.dataset.store
        records = {date: read_record(store, HistoryRecord, date) for date in store.days(HistoryRecord.asset)}
        return {date: record for date, record in records.items() if record and record.raw.pings}

    @cached_property
    def bases(self) -> dict[dt.date, DayBasis]:
        """What `history.denominators` needs to know of each day."""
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
            )
            for date, day in self.days.items()
        }

    @cached_property
    def rate_days(self) -> list[HistoryDay]:
        """What findings and verdicts need to know of each day."""
        dataset, days = self.dataset, []
        first_files = next((day for day in self.days.values() if not day.raw.traits.has_recordings), None)
        sized = first_files and sum(first_files.hotspots.values()) >= FEWEST_HOTSPOTS_TO_SIZE
        for date, day in self.days.items():
            basis, provisional = self.bases[date], dataset.is_provisional(date)
            per, (volume,) = ("ping", [float(basis.pings)]) if basis.traits.has_clients else denominators([basis])
            size = basis.pings if basis.traits.has_recordings else day.background_count
            if per == "day" and first_files and sized:
                volume = size / (first_files.background_count or 1)
            symbols = {
                platform: SymbolLevel(coverage.share, coverage.frames / basis.platform_pings[platform])
                for platform, coverage in day.coverage.items()
                if basis.traits.has_clients
            }
            days.append(
                HistoryDay(
                    basis,
                    dataset.unit,
                    basis.traits.has_single_events,
                    provisional,
                    day.platform_counts,
                    size,
                    volume,
                    symbols,
                )
            )
        return [day for day in days if day.volume]

    @cached_property
    def unknown_platforms(self) -> dict[dt.date, dict[str, str]]:
        """By date and platform, this says why the figures by function are unknown. Known ones are left out."""
        return readiness.unknown_platforms(self.rate_days)

    @property
    def days_until_findings(self) -> int:
        return readiness.days_until_findings(self.rate_days)

    @cached_property
    def threads(self) -> dict[str, str]:
        """Each thread's tag, by name. The main thread is first."""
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
        """The date if it is known, and `shown_day` if there is none."""
        newest = self.newest()
        if date and date not in self.days:
            raise UsageError(f"{date} has not been built. The days run from {min(self.days)} to {newest}.")
        return date or self.shown_day()

    def thread_named(self, word: str) -> str:
        """The thread that a user means by its name or its tag, in any letter case."""
        for name, tag in self.threads.items():
            if word.lower() in (name.lower(), tag):
                return name
        raise UsageError(f"There is no thread {word!r}. There is: {', '.join(self.threads)}.")

    def summary(self, date: dt.date, thread: str) -> ThreadSummary | None:
        """None where the thread did not hang on that day. The same holds for the methods below."""
        return next((summary for summary in self.days[date].threads if summary.name == thread), None)

    def table(self, date: dt.date, thread: str, table: Table, columns: Sequence[str] | None = None) -> pa.Table | None:
        folder = self._folder(date, thread)
        return table.read(folder, columns) if folder else None

    def profile(self, date: dt.date, thread: str) -> ThreadProfile | None:
        folder = self._folder(date, thread)
        return read_thread_profile(folder, thread) if folder else None

    def pings(self, date: dt.date, columns: Sequence[str] | None = None) -> pa.Table | None:
        """Return the recordings that the day's sums are of, or None if `raw_pings` has been built anew since."""
        store = self.dataset.store
        raw = read_record(store, RawRecord, date)
        is_same = raw and raw.fingerprint == self.days[date].raw.fingerprint
        return PINGS.read(store.day(RawRecord.asset, date), columns) if is_same else None

    def _folder(self, date: dt.date, thread: str) -> Path | None:
        summary = self.summary(date, thread)
        return thread_folder(self.dataset.store.day(HistoryRecord.asset, date), summary.tag) if summary else None


def read_findings(dataset: Dataset) -> list[Finding]:
    """Return them as the asset last left them, triaged as the settings now say. Open regressions come first."""
    findings = read_json(dataset.store.findings_file, list[Finding]) or []
    apply_triage(findings, dataset.workspace.settings, today())
    return sorted(findings, key=lambda finding: not finding.is_open_regression)
