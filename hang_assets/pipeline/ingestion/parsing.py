"""What a worker does with a batch: parse it, and write one part for each build date in it."""

import datetime as dt
import hashlib
import secrets
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from hang_assets.errors import MissingExtraError, UnreadableInputError
from hang_assets.pipeline.ingestion.pieces import EndOfFile, Input, Piece, WholeFile
from hang_assets.settings import DatasetSettings
from hang_assets.sources.daily_files import tabulate_daily_file
from hang_assets.sources.pings.hangs import DayPings
from hang_assets.sources.pings.limits import MAX_PING_BYTES
from hang_assets.sources.pings.quarantine import BadPingError, QuarantinedLine, quarantined
from hang_assets.sources.pings.records import PADDING, Records, Span, read_span
from hang_assets.sources.pings.shapes import FIRST_BUILD_DATE, PingReader
from hang_assets.sources.profiles import profile_date, tabulate_profile
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.columns import Digests, numbers
from hang_assets.storage.files import write_table
from hang_assets.storage.locations import open_file
from hang_assets.warehouse.manifest import DayShare, Measure
from hang_assets.warehouse.paths import DatasetStore

HANG_REPORTS = Measure("hang reports", "ms", "firefox")


@dataclass
class Outcome:
    """What came of one piece."""

    input: Input
    ends_file: bool = False
    error: Exception | None = None
    lines: int = 0
    size: int = 0
    quarantined: list[QuarantinedLine] = field(default_factory=list)
    """Numbered from the piece's first line."""
    days: dict[dt.date, DayShare] = field(default_factory=dict)
    keys: list[Digests] = field(default_factory=list)
    """Rows of key, version, date and source, one array for each part."""
    measure: Measure = HANG_REPORTS


@dataclass(frozen=True)
class Parser:
    store: DatasetStore
    settings: DatasetSettings
    client_key: bytes = field(repr=False)
    today: dt.date
    profile_date: dt.date | None

    def parse(self, batch: list[Piece]) -> list[Outcome]:
        reader = PingReader(self.client_key, self.today)
        outcomes: dict[int, Outcome] = {}
        pings: dict[dt.date, DayPings] = defaultdict(DayPings)
        days: list[tuple[dt.date, DayTables]] = []
        for piece in batch:
            outcome = outcomes.setdefault(piece.input.id, Outcome(piece.input))
            try:
                match piece.content:
                    case EndOfFile(error):
                        outcome.ends_file, outcome.error = True, outcome.error or error
                    case WholeFile():
                        days += self._read_whole_file(outcome)
                    case Span() | Records() as content:
                        _read_pings(content, reader, outcome, pings)
            except (UnreadableInputError, MissingExtraError, OSError) as error:
                outcome.error = error
        while pings:
            date, day_pings = pings.popitem()
            days.append((date, day_pings.tables()))
        for date, tables in days:
            self._write_part(date, tables, outcomes)
        return list(outcomes.values())

    def _read_whole_file(self, outcome: Outcome) -> list[tuple[dt.date, DayTables]]:
        from hang_assets.sources.profilers import read_profile  # Runs on pings should not pay for the import.

        entry, settings = outcome.input, self.settings
        with open_file(entry.file.location) as file:
            if entry.kind == "daily_files":
                return list(tabulate_daily_file(file, entry.id, self.today))
            digest = hashlib.sha256()
            while block := file.read(2**20):
                digest.update(block)
            file.seek(0)
            profile = read_profile(file, settings.measure, hang_threshold_ms=settings.hang_threshold_ms)
        date = profile_date(entry.file.location, entry.root, profile, self.profile_date)
        if not FIRST_BUILD_DATE <= date <= self.today + dt.timedelta(days=1):
            raise UnreadableInputError(f"its date, {date}, is before 2017 or in the future. Put it in a dated folder")
        outcome.measure = Measure(settings.measure_label or profile.measure, profile.unit, profile.format)
        outcome.days[date] = DayShare(losses=list(profile.losses), sampling_interval=profile.sampling_interval)
        # The user gives the date, so a file filed under two dates is meant to count on both.
        digest.update(str(date).encode())
        key = int.from_bytes(digest.digest()[:8])
        return [(date, tabulate_profile(profile, PingRow(key, key, entry.id, client=key)))]

    def _write_part(self, date: dt.date, tables: DayTables, outcomes: dict[int, Outcome]) -> None:
        part = secrets.token_hex(8)
        for name, table in vars(tables).items():
            write_table(self.store.part_file(date, part, name), table)
        keys, versions, sources = (numbers(tables.pings[name]) for name in ("key", "version", "source"))
        rows = np.stack([keys, versions, np.full(len(keys), date.toordinal(), np.uint64), sources])
        for source in set(sources.tolist()):
            own, outcome = rows[:, sources == source], outcomes[source]
            outcome.keys.append(own)
            add_share(outcome.days, date, DayShare(own.shape[1], int(own[1].sum()), [part]))


def add_share(days: dict[dt.date, DayShare], date: dt.date, addition: DayShare) -> None:
    share = days.setdefault(date, addition)
    if share is not addition:
        share.pings += addition.pings
        share.digest = (share.digest + addition.digest) % 2**64
        share.parts += addition.parts


def _read_pings(content: Span | Records, reader: PingReader, outcome: Outcome, pings: dict[dt.date, DayPings]) -> None:
    entry = outcome.input
    if isinstance(content, Span):
        with open_file(entry.file.location) as file:
            content = read_span(file, content)
    first = outcome.lines + 1
    for line, text in zip(content.first_lines or range(first, first + len(content.texts)), content.texts, strict=True):
        # A line that was cut at the limit stays past it, even if it is all blanks.
        if record := text if len(text) > MAX_PING_BYTES else text.strip(PADDING):
            try:
                ping = reader.read(record, entry.id)
            except BadPingError as error:
                outcome.quarantined.append(quarantined(entry.file.location, line, record, error))
            else:
                pings[ping.build_date].add(ping)
    outcome.lines += 0 if content.first_lines else len(content.texts)
    outcome.size += content.size
