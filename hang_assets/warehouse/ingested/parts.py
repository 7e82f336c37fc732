"""An ingested part is three tables of one build date. It is never changed, and it says itself what it holds."""

import datetime as dt
import secrets
from collections.abc import Collection

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.errors import DamagedFileError
from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.profiles import stored_chunks
from hang_assets.sources.tables import DayTables
from hang_assets.stacks.columns import Digests, encode, numbers, sum_by
from hang_assets.stacks.units import Unit
from hang_assets.storage.files import stored_size, uncompressed_size, write_table
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.tables import INGESTED_FRAMES, INGESTED_HANGS, INGESTED_PINGS

PART_TABLES = (INGESTED_PINGS, INGESTED_HANGS, INGESTED_FRAMES)
_HEADER = b"part"
_NOTED_THREADS = 16


class DatasetMeasure(Struct, frozen=True):
    """It says what a dataset's weights mean. The first file decides."""

    name: str
    unit: Unit
    format: str

    def why_not(self, other: "DatasetMeasure") -> str | None:
        """Say why the other's weights cannot be added to these, or return None if they can."""
        if (other.name, other.unit) == (self.name, self.unit):
            return None
        return (
            f"it measures {other.name} in {other.unit}, and this dataset holds {self.name} in {self.unit}. "
            "Give it a dataset of its own"
        )


class PartHeader(Struct, frozen=True):
    kind: SourceKind
    measure: DatasetMeasure
    run: int
    """It numbers the run that read the part's pings."""


class PartSummary(Struct, array_like=True):
    """The manifest keeps this of a part. One without `sizes` was already damaged when the manifest was rebuilt."""

    date: dt.date
    name: str
    kind: SourceKind = "pings"
    run: int = 0
    sizes: tuple[int | None, ...] = ()
    pings: int = 0
    digest: int = 0
    """The pings' versions are summed modulo 2**64, which gives the same in any order."""
    hangs: dict[str, float] = {}
    """They are counted for each of its busiest threads."""
    timely: int = 0
    """So many pings are no stragglers."""
    timely_from_files: int = 0
    queried: dict[int, int] = {}
    """It counts the pings from each query, by its id."""
    processes: list[int] = []
    """It holds running totals of these."""
    chunk_starts: tuple[int, int] | None = None
    """Its first and last chunks of profiles start at these nanoseconds."""
    uncompressed_bytes: int = 0

    @property
    def may_repeat(self) -> bool:
        """Say whether its profiles may hold what earlier ones did."""
        return bool(self.processes or self.chunk_starts)

    def stands(self, store: DatasetStore) -> bool:
        """Say whether none of its files is gone or cut short."""
        return self.sizes == _sizes(store, self.date, self.name)


def write_part(
    store: DatasetStore, date: dt.date, header: PartHeader, tables: DayTables, queries: Collection[int]
) -> PartSummary:
    name = secrets.token_hex(8)
    write_table(store.part_file(date, name, INGESTED_FRAMES.name), tables.frames)
    write_table(store.part_file(date, name, INGESTED_HANGS.name), tables.hangs)
    write_part_pings(store, date, name, header, tables.pings)
    return _summary(store, date, name, header, tables.pings, tables.hangs, queries)


def write_part_pings(store: DatasetStore, date: dt.date, name: str, header: PartHeader, pings: pa.Table) -> None:
    described = pings.replace_schema_metadata({_HEADER: msgspec.json.encode(header)})
    write_table(store.part_file(date, name, INGESTED_PINGS.name), described)


def read_part(store: DatasetStore, part: PartSummary) -> DayTables:
    return DayTables(*(table.read_part(store, part.date, part.name).replace_schema_metadata() for table in PART_TABLES))


def read_identities(store: DatasetStore, part: PartSummary) -> Digests:
    return identities(INGESTED_PINGS.read_part(store, part.date, part.name, ["key", "version", "source"]))


def identities(pings: pa.Table) -> Digests:
    """Return three rows: each ping's key, version and source."""
    return np.stack([numbers(pings[name]) for name in ("key", "version", "source")])


def header_of(pings: pa.Table) -> PartHeader | None:
    content = (pings.schema.metadata or {}).get(_HEADER)
    return content and msgspec.json.decode(content, type=PartHeader)


def describe_part(
    store: DatasetStore, date: dt.date, name: str, queries: Collection[int]
) -> tuple[PartSummary, PartHeader | None]:
    """Work out from a part's own files what the manifest would say of it."""
    try:
        columns = ["version", "source", "late", "totals_of_process", "chunks"]
        pings = INGESTED_PINGS.read_part(store, date, name, columns)
        hangs = INGESTED_HANGS.read_part(store, date, name, ["thread", "count"])
        INGESTED_FRAMES.read_part(store, date, name, ["offset"])
    except (DamagedFileError, FileNotFoundError):
        return PartSummary(date, name), None
    header = header_of(pings)
    return _summary(store, date, name, header, pings, hangs, queries) if header else PartSummary(date, name), header


def _sizes(store: DatasetStore, date: dt.date, name: str) -> tuple[int | None, ...]:
    return tuple(stored_size(store.part_file(date, name, table.name)) for table in PART_TABLES)


def _summary(
    store: DatasetStore,
    date: dt.date,
    name: str,
    header: PartHeader,
    pings: pa.Table,
    hangs: pa.Table,
    queries: Collection[int],
) -> PartSummary:
    thread_of_hang, threads = encode(hangs["thread"])
    counts = sum_by(thread_of_hang + 1, numbers(hangs["count"]), len(threads) + 1)[1:]
    sources, timely = numbers(pings["source"]), ~numbers(pings["late"], False)
    is_queried = np.isin(sources, np.array(list(queries), np.uint64))
    # Where lateness was never noted, the ping has made its day already.
    from_files = ~is_queried | numbers(pings["late"].is_null())
    ids, pings_of_query = np.unique(sources[is_queried], return_counts=True)
    starts = [chunk.start_ns for chunks in stored_chunks(pings) for chunk in chunks]
    return PartSummary(
        date,
        name,
        header.kind,
        header.run,
        _sizes(store, date, name),
        len(pings),
        int(numbers(pings["version"]).sum()),
        {threads[row].as_py(): float(counts[row]) for row in np.argsort(-counts)[:_NOTED_THREADS].tolist()},
        int(timely.sum()),
        int((timely & from_files).sum()),
        dict(zip(ids.tolist(), pings_of_query.tolist(), strict=True)),
        np.unique(numbers(pings["totals_of_process"].drop_null())).tolist(),
        (min(starts), max(starts)) if starts else None,
        sum(uncompressed_size(store.part_file(date, name, table.name)) for table in PART_TABLES),
    )
