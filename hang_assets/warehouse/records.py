"""Each result keeps a record of itself: what it was built from, which files it has, and its figures.

A record appears together with its result. `planning` compares it with how things stand now, and with nothing else.
"""

import datetime as dt
import os
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, TypeVar

from msgspec import Struct

from hang_assets.errors import HangAssetsError
from hang_assets.history.denominators import Recorded
from hang_assets.history.hang_rates import HangRate
from hang_assets.sources.kinds import SourceKind
from hang_assets.stacks.traits import Traits
from hang_assets.storage.atomic import remove_folder
from hang_assets.storage.files import fingerprint, read_derived_json, stored_size, write_derived_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import LOG_TABLE, DatasetStore, record_file
from hang_assets.warehouse.run_log import scope_lock
from hang_assets.warehouse.tables import SYMBOLS

RESULTS_VERSION = 2
"""Raise it when the same input and settings give other results. The next run then rebuilds everything."""

BuiltFrom = dict[str, str]
"""This has a fingerprint of each thing that went into a result, by the name under which a change in it is reported."""


DROPPED_BY_RULES = TOO_SHORT, TOO_LONG, TOO_MANY_FRAMES = "too_short", "too_long", "too_many_frames"
"""For these reasons the rules leave a hang out on purpose. Any other rejection is for a fault in the data."""


class Totals(Struct, frozen=True):
    count: float = 0
    weight: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.count + other.count, self.weight + other.weight)


class Record(Struct, kw_only=True):
    built_from: BuiltFrom
    """A day's records each repeat their parent's, and add their own."""
    files: dict[str, int] = {}
    """This has the size of each file or folder that it wrote, by its path from the record's folder."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.built_from)

    def note_files(self, folder: Path, paths: Iterable[Path]) -> None:
        self.files = {os.path.relpath(path, folder): stored_size(path) or 0 for path in sorted(paths)}

    def files_stand(self, folder: Path) -> bool:
        """Say whether none of its files is gone or cut short."""
        return all(stored_size(folder / path) == size for path, size in self.files.items())


class DayRecord(Record):
    asset: ClassVar[str]


class Senders(Struct, frozen=True):
    pings: int
    clients: int


class RawRecord(DayRecord):
    asset = "raw_pings"
    kind: SourceKind
    traits: Traits
    pings: int
    """This counts recordings of any kind, so a profile is a ping here."""
    duplicates: int
    clients: int
    platforms: dict[str, Senders]
    read: Totals
    usage_hours: float | None
    quarantined: dict[str, int]
    losses: list[str]
    sampling_interval: int | None
    sample_fraction: float | None = None
    """This share of the day's pings in BigQuery was read. It is None if the day has none from there."""
    parts: list[str] = []
    """These ingested parts hold its hangs."""
    hang_rate: HangRate | None = None
    """It is known only where recordings come when nothing hung, too."""
    release_rates: dict[str, HangRate] = {}

    @property
    def size(self) -> float:
        """Count the day's recordings or, where they are not known, its hangs."""
        return self.pings if self.traits.has_recordings else self.read.count


class Coverage(Struct, frozen=True):
    """Coverage counts the native frames in own libs, and those of them that have a symbol."""

    frames: int
    resolved: int

    @property
    def share(self) -> float:
        return self.resolved / self.frames


class MissingModule(Struct):
    debug_name: str
    debug_id: str
    own: bool
    addresses: int


class SymbolSummary(Struct):
    sources: str
    """This is a fingerprint of where symbols were looked for."""
    addresses: int
    unresolved: int
    missing_count: int
    missing: list[MissingModule]
    """These are the first of the modules that no store had: own libs, then those with the most addresses."""


class ThreadSummary(Struct):
    name: str
    tag: str
    totals: Totals
    signatures: int


class ProcessedRecord(DayRecord):
    asset = "processed_profile"
    raw: RawRecord
    rules: str
    threads: list[ThreadSummary]
    rejected: dict[str, Totals]
    coverage: dict[str, Coverage]
    symbols: SymbolSummary
    debug_names: dict[str, str]
    revisions: dict[str, str] = {}
    """By build id, this has `hg:HOST/REPOSITORY:REVISION` or the same with `git`, where symbol files say it."""

    @property
    def counted(self) -> Totals:
        return sum((thread.totals for thread in self.threads), Totals())


class TopGroup(Struct):
    thread: str
    name: str
    members: int
    totals: Totals


class GroupsRecord(DayRecord):
    asset = "leaf_groups"
    processed: ProcessedRecord
    groups: dict[str, int]
    top: list[TopGroup]
    members: int = 0


class ArtifactsRecord(DayRecord):
    asset = "dashboard_artifacts"


class HistoryRecord(DayRecord):
    asset = "hotspot_history"
    raw: RawRecord
    rules: str
    threads: list[ThreadSummary]
    rejected: dict[str, Totals]
    coverage: dict[str, Coverage]
    hotspots: dict[str, int]
    platform_counts: dict[str, float]
    background_count: float
    """It counts the hangs outside each thread's commonest hotspots, so no one fix moves it."""
    recorded: dict[str, Recorded]
    """It is by platform."""
    releases: list[str]


AnyRecord = TypeVar("AnyRecord", bound=DayRecord)


DAY_RECORDS = (RawRecord, ProcessedRecord, GroupsRecord, ArtifactsRecord, HistoryRecord)


def results_version() -> BuiltFrom:
    return {"version of Hang Assets": str(RESULTS_VERSION)}


def write_record(folder: Path, record: DayRecord, elsewhere: Iterable[Path] = ()) -> None:
    """Note the folder's tables, and what the step wrote elsewhere. Staged JSON is left out, as it moves."""
    record.note_files(folder, [*(path for path in folder.glob("*") if path.suffix != ".json"), *elsewhere])
    write_derived_json(record_file(folder), record)


def read_record(store: DatasetStore, model: type[AnyRecord], date: dt.date) -> AnyRecord | None:
    return read_derived_json(record_file(store.day(model.asset, date)), model)


def require_record(store: DatasetStore, model: type[AnyRecord], date: dt.date) -> AnyRecord:
    if record := read_record(store, model, date):
        return record
    raise HangAssetsError(f"{model.asset} has not been built for {date}. Materialize it first.")


def remove_day(store: DatasetStore, date: dt.date, keep_symbols: bool = False) -> None:
    """Remove all that was derived from a day. Its `raw_pings` go last, so that the next run finishes after a kill."""
    with scope_lock(store, date):
        with locked(store.lock_file("publishing")):
            for path in store.daily_files(date):
                path.unlink()
        store.tag_sums_file(date).unlink(missing_ok=True)
        symbols = [] if keep_symbols else [SYMBOLS.name]
        for table in (LOG_TABLE, *symbols, *(model.asset for model in reversed(DAY_RECORDS))):
            remove_folder(store.day(table, date))
