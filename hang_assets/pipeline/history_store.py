"""Reading `hotspot_history` across days, and the findings that were made of it."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from hang_assets.errors import UsageError
from hang_assets.history.denominators import DayBasis, denominators
from hang_assets.history.finding import Finding
from hang_assets.history.rates.symbols import SymbolLevel
from hang_assets.history.rates.window import Day
from hang_assets.pipeline.processing import read_thread_profile
from hang_assets.pipeline.receipts import HistoryReceipt, ThreadSummary, read_receipt
from hang_assets.pipeline.workspace import Dataset
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.storage.files import map_table, read_record, read_table
from hang_assets.storage.layout import thread_folder

FEWEST_HOTSPOTS_TO_SIZE = 50
"""With fewer, the lesser hotspots say too little of a day's size."""


@dataclass(frozen=True)
class History:
    """A day that is not in `days` is unknown. On a day that is, whatever has no row did not hang."""

    dataset: Dataset

    @cached_property
    def days(self) -> dict[dt.date, HistoryReceipt]:
        """In order of date."""
        store = self.dataset.store
        receipts = {date: read_receipt(store, HistoryReceipt, date) for date in store.days(HistoryReceipt.asset)}
        return {date: receipt for date, receipt in receipts.items() if receipt and receipt.raw.pings}

    @cached_property
    def bases(self) -> dict[dt.date, DayBasis]:
        """What `history.denominators` needs to know of each day."""
        return {
            date: DayBasis(
                date,
                day.raw.kind,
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
    def rate_days(self) -> list[Day]:
        """What findings and verdicts need to know of each day."""
        dataset, days = self.dataset, []
        first_files = next((day for day in self.days.values() if day.raw.kind == "daily_files"), None)
        sized = first_files and sum(first_files.hotspots.values()) >= FEWEST_HOTSPOTS_TO_SIZE
        for date, day in self.days.items():
            basis, provisional = self.bases[date], dataset.is_provisional(date)
            per, (volume,) = ("ping", [float(basis.pings)]) if basis.kind == "pings" else denominators([basis])
            size = day.background_count if basis.kind == "daily_files" else basis.pings
            if per == "day" and first_files and sized:
                volume = size / (first_files.background_count or 1)
            symbols = {
                platform: SymbolLevel(coverage.share, coverage.frames / basis.platform_pings[platform])
                for platform, coverage in day.coverage.items()
                if basis.kind == "pings"
            }
            days.append(
                Day(basis, dataset.unit, day.has_durations, provisional, day.platform_counts, size, volume, symbols)
            )
        return [day for day in days if day.volume]

    @cached_property
    def threads(self) -> dict[str, str]:
        """Each thread's tag, by name. The main thread is first."""
        tags = {thread.name: thread.tag for day in self.days.values() for thread in day.threads}
        return dict(sorted(tags.items(), key=lambda item: (item[1] != "main", item[0])))

    def newest(self) -> dt.date:
        if not self.days:
            raise UsageError(f"No day of {self.dataset.name} has been built yet. See: {self.dataset.command('status')}")
        return max(self.days)

    def built_day(self, date: dt.date | None) -> dt.date:
        """The date if it is known, and the newest if there is none."""
        newest = self.newest()
        if date and date not in self.days:
            raise UsageError(f"{date} has not been built. The days run from {min(self.days)} to {newest}.")
        return date or newest

    def thread_named(self, word: str) -> str:
        """The thread that a user means by its name or its tag, in any letter case."""
        for name, tag in self.threads.items():
            if word.lower() in (name.lower(), tag):
                return name
        raise UsageError(f"There is no thread {word!r}. There is: {', '.join(self.threads)}.")

    def summary(self, date: dt.date, thread: str) -> ThreadSummary | None:
        """None where the thread did not hang on that day. The same holds for the methods below."""
        return next((summary for summary in self.days[date].threads if summary.name == thread), None)

    def table(self, date: dt.date, thread: str, name: str, columns: list[str] | None = None) -> pa.Table | None:
        """One of `ThreadSummaryTables`, of the profile's tables, or `heaviest`."""
        summary = self.summary(date, thread)
        day = self.dataset.store.day(HistoryReceipt.asset, date)
        return read_table(thread_folder(day, summary.tag) / f"{name}.parquet", columns) if summary else None

    def mapped(self, date: dt.date, thread: str, name: str) -> pa.Table | None:
        """`signature_index`, `hotspot_index`, `function_index` or `clients`."""
        summary = self.summary(date, thread)
        day = self.dataset.store.day(HistoryReceipt.asset, date)
        return map_table(thread_folder(day, summary.tag) / f"{name}.arrow") if summary else None

    def profile(self, date: dt.date, thread: str) -> ThreadProfile | None:
        summary = self.summary(date, thread)
        return read_thread_profile(self.dataset.store.day(HistoryReceipt.asset, date), summary) if summary else None


def read_findings(dataset: Dataset) -> list[Finding]:
    """As the asset last left them: open regressions first, by added amount. Recovered ones are included."""
    return read_record(dataset.store.findings / "findings.json", list[Finding]) or []
