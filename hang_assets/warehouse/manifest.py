"""What has been ingested. Writing the manifest is what commits an input file: parts that it does not name are void."""

import datetime as dt
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from hang_assets.settings import is_url
from hang_assets.sources.kinds import SourceKind, traits_of
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import Unit
from hang_assets.storage.files import fingerprint, read_json
from hang_assets.warehouse.paths import DatasetStore


class DayShare(Struct, omit_defaults=True):
    """What one file holds of one build date."""

    pings: int = 0
    digest: int = 0
    """The sum of the pings' versions, modulo 2**64: the same in any order."""
    parts: list[str] = []
    quarantined: dict[str, int] = {}
    losses: list[str] = []
    sampling_interval: int | None = None


class Source(Struct, omit_defaults=True):
    """One reading of one input file."""

    id: int
    kind: SourceKind
    stamp: str
    days: dict[dt.date, DayShare] = {}
    quarantined: int = 0
    sample_fraction: float | None = None
    """Of a query. What a file is a sample of is not known."""

    @property
    def is_empty(self) -> bool:
        return not self.days and not self.quarantined


class Unreadable(Struct):
    stamp: str | None
    """None when the cause is not the file's content, so that the next run tries again."""
    cause: str


class Measure(Struct, frozen=True):
    """What a dataset's weights mean. The first file decides."""

    name: str
    unit: Unit
    format: str


class Copy(NamedTuple):
    """A ping whose document id also came with another build date. The least copy wins."""

    key: int
    version: int
    date: dt.date
    source: int


class Manifest(Struct, dict=True):
    sources: dict[str, Source] = {}
    unreadable: dict[str, Unreadable] = {}
    measure: Measure | None = None
    contested: list[Copy] = []

    @cached_property
    def days(self) -> dict[dt.date, list[Source]]:
        """The files that each build date has pings from."""
        days = defaultdict(list)
        for source in self.sources.values():
            for date, share in source.days.items():
                if share.pings:
                    days[date].append(source)
        return dict(sorted(days.items()))

    def unreadable_inputs(self) -> dict[str, str]:
        """Return the cause for each file. A local file that has since been removed is no longer a problem."""
        return {name: file.cause for name, file in self.unreadable.items() if is_url(name) or Path(name).exists()}

    def kind(self, date: dt.date) -> SourceKind:
        """A daily file was made from pings, so where the pings themselves are here, it would count them twice."""
        kinds = {source.kind for source in self.days.get(date, ())}
        return kinds.pop() if len(kinds) == 1 else "pings"

    def traits(self, date: dt.date) -> Traits:
        return traits_of(self.kind(date), self.measure.name if self.measure else "")

    def shares(self, date: dt.date) -> dict[int, DayShare]:
        """The day's shares, by the id of their source."""
        kind = self.kind(date)
        return {source.id: source.days[date] for source in self.days.get(date, ()) if source.kind == kind}

    def quarantined(self, date: dt.date) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for source in self.sources.values():
            if date in source.days:
                counts.update(source.days[date].quarantined)
        return dict(sorted(counts.items()))

    def sample_fraction(self, date: dt.date) -> float | None:
        """The share of the table's pings that was read. Where the queries differ, it is estimated from their counts."""
        queries = [(s.days[date].pings, s.sample_fraction) for s in self.days.get(date, ()) if s.sample_fraction]
        if not queries:
            return None
        return round(sum(pings for pings, _ in queries) / sum(pings / fraction for pings, fraction in queries), 6)

    def lost_keys(self, date: dt.date) -> list[int]:
        """The day's pings that count on another day."""
        return sorted(self._lost_keys.get(date, ()))

    def fingerprint(self, date: dt.date) -> str:
        """Changes when the day's pings do, and not when a file is only touched."""
        shares = sorted((share.pings, share.digest) for share in self.shares(date).values())
        return fingerprint(shares, self.lost_keys(date), self.quarantined(date), self.sample_fraction(date))

    @cached_property
    def _lost_keys(self) -> dict[dt.date, set[int]]:
        winners: dict[int, dt.date] = {}
        lost = defaultdict(set)
        for copy in sorted(self.contested):
            if winners.setdefault(copy.key, copy.date) != copy.date:
                lost[copy.date].add(copy.key)
        return lost


def read_manifest(store: DatasetStore) -> Manifest:
    return read_json(store.manifest_file, Manifest) or Manifest()
