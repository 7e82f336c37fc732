"""Find the recordings that `forget` is asked for. Nothing is written."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass

import numpy as np

from hang_assets.pipeline.ingestion.catalog import Catalog
from hang_assets.pipeline.ingestion.key_index import KEY, NO_COPIES, NO_PART, PART, SOURCE, VERSION, in_part, part_id
from hang_assets.sources.pings.quarantine import QuarantinedLine
from hang_assets.stacks.columns import Digests, numbers
from hang_assets.storage.locations import location_id
from hang_assets.warehouse.ingested.parts import PartSummary, identities
from hang_assets.warehouse.ingested.quarantine import read_quarantine
from hang_assets.warehouse.tables import INGESTED_PINGS


@dataclass(frozen=True)
class ForgetRequest:
    """With nothing named, it asks for the whole dataset."""

    places: tuple[str, ...] = ()
    """Each is a file, or a folder of files."""
    dates: frozenset[dt.date] = frozenset()
    clients: frozenset[int] = frozenset()
    """They are the keyed hashes of client ids."""

    @property
    def is_whole(self) -> bool:
        return not (self.places or self.dates or self.clients)

    def takes_day(self, date: dt.date | None) -> bool:
        return self.is_whole or date in self.dates

    def takes_file(self, location: str) -> bool:
        return self.is_whole or any(f"{location}/".startswith(f"{place.rstrip('/')}/") for place in self.places)


@dataclass(frozen=True)
class Selection:
    request: ForgetRequest
    parts: list[PartSummary]
    """These go whole."""
    copies: Digests
    """These go from the other parts."""
    sources: set[int]
    """These input files go whole."""
    recordings: Counter[dt.date]
    quarantined: Counter[dt.date | None]

    def takes_line(self, source: int, line: QuarantinedLine) -> bool:
        request = self.request
        return source in self.sources or request.takes_day(line.day) or line.client in request.clients


def select(catalog: Catalog, request: ForgetRequest) -> Selection:
    manifest = catalog.manifest
    parts = [part for part in manifest.parts if request.takes_day(part.date)]
    sources = _sources(catalog, request)
    copies = NO_COPIES
    if request.places:
        copies = _copies_from(catalog, sources)
    elif request.clients:
        copies = _copies_of_clients(catalog, request.clients)
    selection = Selection(request, parts, copies, sources, Counter(), Counter())

    per_part = Counter(copies[PART].tolist())
    for part in manifest.parts:
        if request.takes_day(part.date) or (part.sizes and per_part[part_id(part)]):
            selection.recordings[part.date] += part.pings if request.takes_day(part.date) else per_part[part_id(part)]
    for source in manifest.quarantine:
        lines = read_quarantine(catalog.store.quarantine_file(source))
        selection.quarantined.update(line.day for line in lines if selection.takes_line(source, line))
    return selection


def _sources(catalog: Catalog, request: ForgetRequest) -> set[int]:
    """Return the files that are named, and those that never held anything but the very same content."""
    named = {source for source, file in catalog.files.items() if request.takes_file(file.location)}
    named |= set(map(location_id, request.places))
    digests = {file.digest for source, file in catalog.files.items() if source in named and file.days}
    return named | {
        source for source, file in catalog.files.items() if file.digest in digests and not file.was_overwritten
    }


def _copies_from(catalog: Catalog, sources: set[int]) -> Digests:
    """A ping goes if one of these files had it as it is stored, even where another file had it first."""
    ids = np.array(list(sources), np.uint64)
    read = np.hstack([NO_COPIES, *(copies[:, np.isin(copies[SOURCE], ids)] for copies in catalog.index.arrays())])
    known = catalog.index.find(read[KEY])
    return known[:, (known[PART] != NO_PART) & np.isin(known[VERSION], read[VERSION])]


def _copies_of_clients(catalog: Catalog, clients: frozenset[int]) -> Digests:
    found, hashes = [NO_COPIES], np.array(list(clients), np.uint64)
    for part in catalog.manifest.parts:
        pings = INGESTED_PINGS.read_part(catalog.store, part.date, part.name, ["key", "version", "source", "client"])
        theirs = np.isin(numbers(pings["client"], 0), hashes)
        found.append(np.array(in_part(identities(pings)[:, theirs], part_id(part))))
    return np.hstack(found)
