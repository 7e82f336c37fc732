"""One file's outcomes, gathered as its pieces come back."""

import datetime as dt
from collections import Counter

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.pipeline.ingestion.parsing import Outcome, add_share
from hang_assets.pipeline.ingestion.pieces import Input
from hang_assets.sources.pings.shapes import REASONS_OF_REAL_PINGS
from hang_assets.stacks.columns import Digests
from hang_assets.warehouse.manifest import DayShare, Measure, Source
from hang_assets.warehouse.paths import DatasetStore


class FileReading:
    def __init__(self, entry: Input, store: DatasetStore) -> None:
        self.input = entry
        self.keys: list[Digests] = []
        self.measure: Measure | None = None
        self._quarantine = store.quarantine_file(entry.id)
        self._days: dict[dt.date, DayShare] = {}
        self._quarantined: Counter[tuple[dt.date | None, str]] = Counter()
        self._first_fault = ""
        self._error: Exception | None = None
        self._lines = 0

    def add(self, outcome: Outcome) -> None:
        self._error = self._error or outcome.error
        self.keys += outcome.keys
        for date, share in outcome.days.items():
            add_share(self._days, date, share)
            self.measure = outcome.measure
        for line in outcome.quarantined:
            line.line += self._lines
            self._quarantined[line.build_date, line.reason] += 1
            self._first_fault = self._first_fault or f"line {line.line}: {line.detail}"
        self._lines += outcome.lines
        if outcome.quarantined:
            self._quarantine.parent.mkdir(parents=True, exist_ok=True)
            with self._quarantine.open("ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(outcome.quarantined))

    def finish(self) -> Source:
        """Raises what made the file unreadable."""
        if self._error:
            raise self._error
        reasons = {reason for _, reason in self._quarantined}
        if reasons and not self._days and not reasons & REASONS_OF_REAL_PINGS:
            raise UnreadableInputError(f"it has content but no pings ({self._first_fault})")
        # A line with no legible date of its own most likely belongs to the file's largest day.
        largest = max(sorted(self._days), key=lambda date: self._days[date].pings, default=None)
        known = set(self._days)
        source = Source(self.input.id, self.input.kind, self.input.file.stamp, self._days)
        source.sample_fraction = self.input.query.sample_fraction if self.input.query else None
        for (date, reason), count in self._quarantined.items():
            source.quarantined += count
            if day := date if date in known or not largest else largest:
                share = self._days.setdefault(day, DayShare())
                share.quarantined[reason] = share.quarantined.get(reason, 0) + count
        return source
