"""A worker parses a batch, and writes one part for each build date in it."""

import datetime as dt
import io
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import BinaryIO, NamedTuple

from hang_assets.errors import MissingExtraError, UnreadableInputError
from hang_assets.pipeline.ingestion.catalog import NewPart
from hang_assets.pipeline.ingestion.listing import Input
from hang_assets.pipeline.ingestion.pieces import EndOfFile, Piece, WholeFile
from hang_assets.settings import DatasetSettings
from hang_assets.sources.daily_files import tabulate_daily_file
from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.merging import merge_tables
from hang_assets.sources.origins import Origin
from hang_assets.sources.pings.cutting import PADDING, PingTexts, Span, read_span
from hang_assets.sources.pings.hangs import DayPings
from hang_assets.sources.pings.limits import MAX_PING_BYTES
from hang_assets.sources.pings.quarantine import BadPingError, QuarantinedLine, quarantined
from hang_assets.sources.pings.shapes import PingReader
from hang_assets.sources.profilers import read_profile
from hang_assets.sources.profiles import ProfileBatch, ProfileHash, date_fault, profile_date, profile_row
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.sources.uploads import UNREADABLE_UPLOAD, Upload, quarantined_upload, read_uploads
from hang_assets.stacks.columns import numbers
from hang_assets.stacks.measures import LOCK_MEASURES
from hang_assets.stacks.profile import Profile
from hang_assets.warehouse.ingested.parts import DatasetMeasure, PartHeader, identities, write_part
from hang_assets.warehouse.paths import DatasetStore

FIREFOX_HANGS = DatasetMeasure("hang reports", "ms", "firefox")
_MEASURES: dict[SourceKind, DatasetMeasure] = {
    "pings": FIREFOX_HANGS,
    "reports": DatasetMeasure("an application's hangs", "ms", "hang-report"),
}


class PartKey(NamedTuple):
    """Recordings that have all of this in common share a part."""

    date: dt.date
    kind: SourceKind
    measure: DatasetMeasure


@dataclass
class FileResult:
    """It says what a batch held of one file."""

    input: Input
    ends_file: bool = False
    error: Exception | None = None
    lines: int = 0
    size: int = 0
    quarantined: list[QuarantinedLine] = field(default_factory=list)
    """Their lines are numbered from the first in this batch."""
    read_again_on: dt.date | None = None
    pings: Counter[PartKey] = field(default_factory=Counter)
    digest: int = 0
    content: int = 0
    recorded: dt.datetime | None = None


class BatchResult(NamedTuple):
    files: list[FileResult]
    parts: list[NewPart]


@dataclass(frozen=True)
class Parser:
    store: DatasetStore
    settings: DatasetSettings
    client_key: bytes = field(repr=False)
    today: dt.date
    run: int
    held: DatasetMeasure | None
    """The dataset's earlier files decided on this."""
    forgotten_clients: frozenset[int]

    def parse(self, pieces: list[Piece]) -> BatchResult:
        batch = _Batch(self)
        results: dict[int, FileResult] = {}
        for piece in pieces:
            result = results.setdefault(piece.input.id, FileResult(piece.input))
            try:
                batch.read(piece, result)
            except (UnreadableInputError, MissingExtraError, OSError) as error:
                result.error = error
        queries = [source for source, result in results.items() if result.input.query]
        return BatchResult(list(results.values()), batch.write_parts(queries))


class _Batch:
    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._held = parser.held
        self._reader = PingReader(parser.client_key, parser.today)
        self._pings: dict[tuple[dt.date, SourceKind], DayPings] = {}
        self._profiles: dict[PartKey, ProfileBatch] = defaultdict(ProfileBatch)
        self._tables: dict[PartKey, list[DayTables]] = defaultdict(list)

    def read(self, piece: Piece, result: FileResult) -> None:
        entry = piece.input
        match piece.content:
            case EndOfFile(error):
                result.ends_file, result.error = True, result.error or error
            case PingTexts() as records:
                self._read_pings(records, entry.origin, result)
            case Span() as span:
                with entry.file.open() as file:
                    for records in read_span(file, span):
                        self._read_pings(records, entry.origin, result)
            case WholeFile() if entry.is_segment:
                with entry.file.open() as file:
                    self._read_segment(file, result)
            case WholeFile():
                read = self._read_profile if entry.kind == "profiles" else self._read_daily_file
                with entry.file.open() as file:
                    read(file, entry.origin, result)

    def write_parts(self, queries: list[int]) -> list[NewPart]:
        while self._pings:
            (date, kind), pings = self._pings.popitem()
            self._tables[PartKey(date, kind, _MEASURES[kind])].append(pings.tables())
        while self._profiles:
            key, profiles = self._profiles.popitem()
            self._tables[key].append(profiles.tables())
        parts = []
        for key, pieces in self._tables.items():
            tables, header = merge_tables(pieces), PartHeader(key.kind, key.measure, self._parser.run)
            summary = write_part(self._parser.store, key.date, header, tables, queries)
            parts.append(NewPart(summary, identities(tables.pings)))
        return parts

    def _read_pings(self, records: PingTexts, origin: Origin, result: FileResult) -> None:
        first = result.lines + 1
        lines = records.first_lines or range(first, first + len(records.texts))
        read: dict[tuple[dt.date, SourceKind], list[int]] = defaultdict(list)
        for line, text in zip(lines, records.texts, strict=True):
            # A line that was cut at the limit stays past it, even if it is all blanks.
            if record := text if len(text) > MAX_PING_BYTES else text.strip(PADDING):
                try:
                    ping = self._reader.read(record, origin)
                    if result.input.is_segment and (fault := self._measure_fault(_MEASURES[ping.kind])):
                        raise BadPingError(UNREADABLE_UPLOAD, fault)
                except BadPingError as error:
                    location = result.input.file.location
                    self._quarantine(quarantined(location, line, record, error, self._reader.client_hash), result)
                    result.read_again_on = min(filter(None, (result.read_again_on, error.counts_from)), default=None)
                else:
                    read[ping.build_date, ping.kind].append(ping.row.version)
                    if ping.row.client not in self._parser.forgotten_clients:
                        self._pings_of(ping.build_date, ping.kind).add(ping)
        for (date, kind), versions in read.items():
            result.pings[PartKey(date, kind, _MEASURES[kind])] += len(versions)
            result.digest += sum(versions)
        result.lines += 0 if records.first_lines else len(records.texts)
        result.size += records.size

    def _pings_of(self, date: dt.date, kind: SourceKind) -> DayPings:
        return self._pings.get((date, kind)) or self._pings.setdefault((date, kind), DayPings(kind))

    def _quarantine(self, line: QuarantinedLine, result: FileResult) -> None:
        if forgotten := self._parser.forgotten_clients:
            line.blank_if_client_is_unknown()
        if line.client not in forgotten:
            result.quarantined.append(line)

    def _read_daily_file(self, file: BinaryIO, origin: Origin, result: FileResult) -> None:
        for date, tables in list(tabulate_daily_file(file, origin, self._parser.today)):
            key = PartKey(date, "daily_files", FIREFOX_HANGS)
            self._tables[key].append(tables)
            result.pings[key] += len(tables.pings)
            result.digest += sum(numbers(tables.pings["version"]).tolist())

    def _read_profile(self, file: BinaryIO, origin: Origin, result: FileResult) -> None:
        entry, settings = result.input, self._parser.settings
        content = ProfileHash(file)
        profile = read_profile(file, settings.measure, hang_threshold_ms=settings.hang_threshold_ms)
        if not settings.measure and not profile.samples and LOCK_MEASURES.issubset(profile.measures):
            profile = replace(profile, measure=self._lock_measure())
        date = profile_date(entry.file.location, entry.root, profile, entry.date)
        if fault := date_fault(date, self._parser.today):
            raise UnreadableInputError(f"{fault}. Put it in a dated folder")
        row = profile_row(profile, content.key(date, origin.labels), origin)
        result.content, result.recorded = content.value, row.recorded
        self._add_profile(profile, date, row, result)

    def _lock_measure(self) -> str:
        """An empty profile of Go's locks could be of either kind, so it must not decide what a dataset holds."""
        if self._parser.held and self._parser.held.name in LOCK_MEASURES:
            return self._parser.held.name
        raise UnreadableInputError(
            "it is empty, and could be a block or a mutex profile. "
            "It will count once another file, or `--measure waits` or `contention`, says which"
        )

    def _read_segment(self, file: BinaryIO, result: FileResult) -> None:
        """Quarantine each upload that cannot be counted, so that it holds up no other."""
        entry, held, settings = result.input, self._parser.held, self._parser.settings
        if entry.kind == "profiles" and held and (wanted := settings.measure_label) and wanted != held.name:
            raise UnreadableInputError(f"the settings ask for {wanted}, and this dataset holds {held.name}")
        for upload in read_uploads(file):
            origin = Origin.of(entry.id, {}, upload.labels)
            if upload.date is None:
                self._read_pings(PingTexts([upload.content]), origin, result)
                continue
            result.lines += 1
            try:
                profile = self._uploaded_profile(upload)
                if fault := self._measure_fault(self._measure_of(profile)):
                    raise UnreadableInputError(fault)
            except UnreadableInputError as error:
                result.quarantined.append(quarantined_upload(entry.file.location, result.lines, upload, str(error)))
            else:
                self._add_profile(profile, upload.date, profile_row(profile, upload.key, origin), result)

    def _measure_fault(self, measure: DatasetMeasure) -> str | None:
        """In a dataset that holds nothing yet, the first upload decides."""
        self._held = self._held or measure
        return self._held.why_not(measure)

    def _uploaded_profile(self, upload: Upload) -> Profile:
        content, settings = io.BytesIO(upload.content), self._parser.settings
        profile = read_profile(content, settings.measure, hang_threshold_ms=settings.hang_threshold_ms)
        if upload.is_period and (profile.totals_of_process is not None or profile.chunks):
            return replace(profile, totals_of_process=None, chunks=())
        return profile

    def _measure_of(self, profile: Profile) -> DatasetMeasure:
        return DatasetMeasure(self._parser.settings.measure_label or profile.measure, profile.unit, profile.format)

    def _add_profile(self, profile: Profile, date: dt.date, row: PingRow, result: FileResult) -> None:
        key = PartKey(date, "profiles", self._measure_of(profile))
        self._profiles[key].add(profile, row)
        result.pings[key] += 1
        result.digest += row.version
