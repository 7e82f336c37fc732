"""`raw_pings` lists a build date's recordings, each once, and counts them."""

import datetime as dt
import json
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.history.hang_rates import day_rate, release_rates
from hang_assets.history.summing.label_sets import PING_COLUMNS
from hang_assets.pipeline.daily.increases import find_increases
from hang_assets.stacks.columns import constant, distinct_by, encode, encode_sorted, numbers, run_starts
from hang_assets.stacks.units import MS_PER_HOUR
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.records import RawRecord, Senders, Totals, results_version, write_record
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

_COUNTED_COLUMNS = (*PING_COLUMNS, "losses", "sampling_interval")


@dataclass(frozen=True)
class Part:
    """An ingested part's pings are in the order in which its hangs number them."""

    name: str
    pings: pa.Table
    increases: pa.Table | None = None

    def read_hangs(self, store: DatasetStore, date: dt.date) -> pa.Table:
        """Where its hangs are running totals, return only what they added."""
        hangs = tables.INGESTED_HANGS.read_part(store, date, self.name)
        if self.increases is None:
            return hangs
        for name in ("weight", "count"):
            hangs = hangs.set_column(hangs.schema.get_field_index(name), name, self.increases[name])
        return hangs.filter(numbers(hangs["weight"]) > 0)


def read_parts(dataset: Dataset, date: dt.date, columns: list[str]) -> list[Part]:
    """Return the pings that `build_raw_pings` chose, by the part that holds their hangs."""
    folder = dataset.store.day(RawRecord.asset, date)
    increases = _by_part(tables.INCREASES.read(folder)) if tables.INCREASES.path(folder).exists() else {}
    pings = _by_part(tables.PINGS.read(folder, [*columns, "part"]))
    return [Part(name, rows, increases.get(name)) for name, rows in pings.items()]


def _by_part(table: pa.Table) -> dict[str, pa.Table]:
    part_of_row, names = encode(table["part"])
    bounds = [*np.flatnonzero(run_starts(part_of_row)).tolist(), len(table)]
    return {names[part_of_row[start]].as_py(): table[start:end] for start, end in pairwise(bounds)}


def build_raw_pings(dataset: Dataset, date: dt.date) -> RawRecord:
    """Gather the list of the day's pings. Their hangs stay in the parts that ingestion wrote."""
    manifest = dataset.manifest()
    if manifest.is_rebuilt and manifest.parts:
        raise HangAssetsError(f"{dataset.store.manifest_file} is lost or damaged. To mend it: {dataset.command('run')}")
    parts = sorted(part.name for part in manifest.days.get(date, ()))
    increases = find_increases(dataset.store, manifest, date)

    def read(part: str) -> pa.Table:
        pings = tables.INGESTED_PINGS.read_part(dataset.store, date, part).replace_schema_metadata()
        for name, column in increases[part].ping_columns.items() if part in increases else ():
            pings = pings.set_column(pings.schema.get_field_index(name), name, column)
        return pings.append_column("part", constant(part, len(pings)))

    with replacing_folder(dataset.store.day(RawRecord.asset, date)) as folder:
        counted = [tables.PINGS.schema.empty_table().select(_COUNTED_COLUMNS)]
        with tables.PINGS.writing(folder) as write_piece:
            for piece in map_in_threads(read, parts, dataset.workspace.workers):
                write_piece(piece)
                counted.append(piece.select(_COUNTED_COLUMNS))
        if increases:
            tables.INCREASES.write(folder, pa.concat_tables(part.hangs for part in increases.values()))
        pings = pa.concat_tables(counted).unify_dictionaries()
        record = RawRecord(
            built_from=results_version() | {"input": manifest.fingerprint(date)},
            kind=manifest.kind(date),
            traits=manifest.traits(date),
            pings=0,
            duplicates=manifest.duplicates.get(date, 0),
            clients=0,
            platforms={},
            read=Totals(),
            usage_hours=None,
            quarantined=manifest.quarantined(date),
            losses=sorted({loss for text in encode(pings["losses"])[1].to_pylist() for loss in json.loads(text)}),
            sampling_interval=pc.max(pings["sampling_interval"]).as_py(),
            sample_fraction=manifest.sample_fraction(date),
            parts=parts,
        )
        if len(pings):
            count_pings(pings, record)
        write_record(folder, record)
    return record


def count_pings(pings: pa.Table, record: RawRecord) -> None:
    """Fill in the figures of a record that come from its pings."""
    record.pings = len(pings)
    client_of_ping, clients = encode(pings["client"])
    platform_of_ping, platforms = encode_sorted(pings["platform"])
    senders = map(
        Senders,
        np.bincount(platform_of_ping).tolist(),
        distinct_by(platform_of_ping, client_of_ping, len(platforms)).tolist(),
    )
    record.clients = len(clients)
    record.platforms = dict(zip(platforms.to_pylist(), senders, strict=True))
    record.read = Totals(pc.sum(pings["count"]).as_py(), pc.sum(pings["weight"]).as_py())
    if record.traits.observes_quiet_time:
        record.hang_rate = day_rate(pings, record.traits.has_clients)
        record.release_rates = release_rates(pings, record.traits.has_clients)
    # Each thread's daily file repeats the whole day's hours.
    combine = pc.sum if record.traits.has_recordings else pc.max
    if not pings["usage_ms"].null_count:
        record.usage_hours = combine(pings["usage_ms"]).as_py() / MS_PER_HOUR
