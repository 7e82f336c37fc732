"""What each step says of the day that it built. A record is stored with the step's tables, and appears with them."""

import datetime as dt
from pathlib import Path
from typing import ClassVar, TypeVar

from msgspec import Struct

from hang_assets.errors import HangAssetsError
from hang_assets.sources.kinds import SourceKind
from hang_assets.stacks.traits import Traits
from hang_assets.storage.files import read_json, write_json
from hang_assets.warehouse.paths import DatasetStore

RECEIPT_FILE = "receipt.json"


class Totals(Struct, frozen=True):
    count: float = 0
    weight: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.count + other.count, self.weight + other.weight)


class DayRecord(Struct):
    asset: ClassVar[str]
    fingerprint: str
    """Of everything that went in. From `processed_profile` on, each step carries it forward unchanged."""


class Senders(Struct, frozen=True):
    pings: int
    clients: int


class RawRecord(DayRecord):
    asset = "raw_pings"
    kind: SourceKind
    traits: Traits
    pings: int
    duplicates: int
    clients: int
    platforms: dict[str, Senders]
    read: Totals
    usage_hours: float | None
    quarantined: dict[str, int]
    provisional: bool
    losses: list[str]
    sampling_interval: int | None
    sample_fraction: float | None = None
    """Of the day's pings in BigQuery; None if it has none from there."""


class Coverage(Struct, frozen=True):
    """Of the native frames in own libs."""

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
    """A fingerprint of where symbols were looked for."""
    addresses: int
    unresolved: int
    missing_count: int
    missing: list[MissingModule]
    """The first of the modules that no store had: own libs, then those with the most addresses."""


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


class ArtifactsRecord(DayRecord):
    asset = "dashboard_artifacts"
    files: dict[str, int]
    """Sizes by name."""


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
    """Hangs outside each thread's commonest hotspots: a measure of the day's size that no one fix moves."""


AnyRecord = TypeVar("AnyRecord", bound=DayRecord)


def write_record(folder: Path, record: DayRecord) -> None:
    write_json(folder / RECEIPT_FILE, record)


def read_record(store: DatasetStore, model: type[AnyRecord], date: dt.date) -> AnyRecord | None:
    return read_json(store.day(model.asset, date) / RECEIPT_FILE, model)


def require_record(store: DatasetStore, model: type[AnyRecord], date: dt.date) -> AnyRecord:
    if record := read_record(store, model, date):
        return record
    raise HangAssetsError(f"{model.asset} has not been built for {date}. Materialize it first.")
