"""The manifest lists a dataset's ingested parts. Writing it is what makes new input count.

Between them, the parts that it names hold each ping exactly once. Its size follows the days, not the input files.
"""

import datetime as dt
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from hang_assets.settings import is_url
from hang_assets.sources.kinds import SourceKind, traits_of
from hang_assets.stacks.traits import Traits
from hang_assets.storage.atomic import replace_file
from hang_assets.storage.files import fingerprint, read_derived_json
from hang_assets.warehouse.ingested.input_log import InputLog, ReadFile, read_input_log
from hang_assets.warehouse.ingested.parts import DatasetMeasure, PartSummary, describe_part
from hang_assets.warehouse.ingested.quarantine import QuarantineSummary, summarize_quarantine
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.records import RawRecord


class Unreadable(Struct):
    stamp: str | None
    """This is None when the cause may pass while the file stays as it is, so that the next run tries again."""
    cause: str


class QueriedDay(Struct):
    submission_day: dt.date
    sample_fraction: float


class Manifest(Struct, dict=True, omit_defaults=True):
    """Its answers are cached, so change one only through `Catalog`."""

    run: int
    """It numbers the last run that read input or forgot some."""
    parts: list[PartSummary]
    measure: DatasetMeasure | None = None
    duplicates: dict[dt.date, int] = {}
    quarantine: dict[int, QuarantineSummary] = {}
    queries: dict[int, QueriedDay] = {}
    unreadable: dict[str, Unreadable] = {}
    key_files: dict[str, int] = {}
    """It has the size of each file of the key index."""
    forgotten: dict[int, ReadFile] = {}
    """These repeat the input log's entries for what was forgotten, which would come back if the log were lost."""
    forgotten_clients: list[int] = []
    """No ping of these clients counts again. They are the keyed hashes of their ids."""
    is_rebuilt: bool = False
    """If it was rebuilt from the parts, they may still hold copies of a ping."""

    @cached_property
    def days(self) -> dict[dt.date, list[PartSummary]]:
        """List the parts that count on each build date. A date that has only stragglers is not among them."""
        return {date: parts for date, stored in self._parts_by_date.items() if (parts := self._counting(date, stored))}

    def stored(self, date: dt.date) -> int:
        """Count the day's recordings."""
        return sum(part.pings for part in self.days.get(date, ()))

    @cached_property
    def stragglers(self) -> dict[dt.date, int]:
        """Count each date's pings that are set aside, because they make no day or are a fraction of an imported one."""
        counts = {
            date: sum(part.pings for part in parts if part.kind == "pings")
            for date, parts in self._parts_by_date.items()
            if date not in self.days or self.traits(date).is_trimmed
        }
        return {date: count for date, count in counts.items() if count}

    def unreadable_inputs(self) -> dict[str, str]:
        """Return the cause for each file, except for a local one that has since been removed."""
        return {name: file.cause for name, file in self.unreadable.items() if is_url(name) or Path(name).exists()}

    def kind(self, date: dt.date) -> SourceKind:
        """Return the kind of the day's parts or, where it has none, that of the dataset's first."""
        return next((part.kind for part in self.days.get(date, self.parts)), "pings")

    def traits(self, date: dt.date) -> Traits:
        return traits_of(self.kind(date), self.measure.name if self.measure else "")

    def quarantined(self, date: dt.date) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for file in self.quarantine.values():
            counts.update(file.days.get(date))
        return dict(sorted(counts.items()))

    def sample_fraction(self, date: dt.date) -> float | None:
        """Return the share of the table's pings that was read. Where queries differ, their counts give an estimate."""
        queried = [item for part in self.days.get(date, ()) for item in part.queried.items()]
        whole = sum(pings / self.queries[query].sample_fraction for query, pings in queried)
        return round(sum(pings for _, pings in queried) / whole, 6) if queried else None

    def fingerprint(self, date: dt.date) -> str:
        """Return what changes with the day's pings, and not with the files or parts that hold them."""
        digest = sum(part.digest for part in self.days.get(date, ())) % 2**64
        figures = self.duplicates.get(date, 0), self.quarantined(date), self.sample_fraction(date)
        earlier_days = sorted({part.date for part in self.earlier_totals(date)})
        earlier_digests = (sum(part.digest for part in self.days[day]) % 2**64 for day in earlier_days)
        return fingerprint(self.stored(date), digest, *figures, *earlier_digests)

    def earlier_totals(self, date: dt.date) -> list[PartSummary]:
        """Return the parts of earlier days that this day's profiles may repeat.

        Those are the days on which one of its processes was last seen, and those with chunks of the same hours.
        """
        earlier_days = set(self._previous_days.get(date, ()))
        if date in self._chunk_starts:
            first, last = self._chunk_starts[date]
            earlier_days |= {
                day for day, (start, end) in self._chunk_starts.items() if day < date and start <= last and first <= end
            }
        return [part for day in sorted(earlier_days) for part in self.days[day] if part.may_repeat]

    @cached_property
    def _chunk_starts(self) -> dict[dt.date, tuple[int, int]]:
        starts = {date: [at for part in parts for at in part.chunk_starts or ()] for date, parts in self.days.items()}
        return {date: (min(own), max(own)) for date, own in starts.items() if own}

    @cached_property
    def _previous_days(self) -> dict[dt.date, set[dt.date]]:
        last_seen: dict[int, dt.date] = {}
        previous = {}
        for date, parts in self.days.items():
            processes = {process for part in parts for process in part.processes}
            previous[date] = {last_seen[process] for process in processes if process in last_seen}
            last_seen |= dict.fromkeys(processes, date)
        return previous

    @cached_property
    def _parts_by_date(self) -> dict[dt.date, list[PartSummary]]:
        parts = defaultdict(list)
        for part in self.parts:
            parts[part.date].append(part)
        return dict(sorted(parts.items()))

    @cached_property
    def _submission_days(self) -> set[dt.date]:
        return {query.submission_day for query in self.queries.values()}

    def _counting(self, date: dt.date, parts: list[PartSummary]) -> list[PartSummary]:
        """Choose between a day's recordings and its daily files, which were made from the same pings."""
        imported = [part for part in parts if traits_of(part.kind).is_trimmed]
        recorded = [part for part in parts if not traits_of(part.kind).is_trimmed]
        # Most of a build's pings are sent on its first day, so queries that start later have only its tail.
        makes_a_day = any(
            part.timely_from_files or (part.timely and date in self._submission_days) or not part.sizes
            for part in recorded
        )
        # An import of fewer hangs, such as one thread's file, takes nothing from the pings that were there.
        import_run = max((part.run for part in imported), default=0)
        were_more = _hangs([part for part in recorded if part.run <= import_run]).total() > _hangs(imported).total()
        return recorded if makes_a_day and (were_more or _hangs(recorded) >= _hangs(imported)) else imported


def _hangs(parts: list[PartSummary]) -> Counter[str]:
    hangs: Counter[str] = Counter()
    for part in parts:
        hangs.update({thread: round(count) for thread, count in part.hangs.items()})
    return hangs


def read_manifest(store: DatasetStore) -> Manifest:
    """Return the manifest. One that is lost is worked out again, so that a store with data never looks empty."""
    manifest = read_derived_json(store.manifest_file, Manifest)
    return manifest if manifest and not manifest.is_rebuilt else rebuild_manifest(store)


def write_manifest(store: DatasetStore, manifest: Manifest) -> None:
    replace_file(store.manifest_file, msgspec.json.encode(manifest))


def rebuild_manifest(store: DatasetStore) -> Manifest:
    """Read what the parts, the quarantine and the input log say of themselves. Nothing is written."""
    log = read_input_log(store) or InputLog(0, {})
    manifest = Manifest(log.run, [], forgotten_clients=log.forgotten_clients, is_rebuilt=True)
    for source, file in log.files.items():
        for date, count in file.duplicates.items():
            manifest.duplicates[date] = manifest.duplicates.get(date, 0) + count
        if file.sample_fraction:
            manifest.queries[source] = QueriedDay(dt.date.fromisoformat(file.location[-10:]), file.sample_fraction)
        if file.forgotten:
            manifest.forgotten[source] = file
    for date in sorted({*store.days(store.ingested.name), *store.days(RawRecord.asset)}):
        # A day that was built, and has no part left, is listed with a damaged one so that nothing removes it.
        names = store.part_names(date) or (["*"] if store.day(RawRecord.asset, date).exists() else [])
        for name in names:
            if not store.retired_part_file(date, name).exists():
                part, header = describe_part(store, date, name, manifest.queries)
                manifest.parts.append(part)
                manifest.run = max(manifest.run, part.run)
                manifest.measure = manifest.measure or (header.measure if header else None)
    manifest.quarantine = {int(path.stem, 16): summarize_quarantine(path) for path in store.quarantine_files()}
    return manifest
