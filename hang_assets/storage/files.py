"""Tables as Parquet, and small records as JSON."""

from pathlib import Path
from typing import TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from hang_assets.errors import HangAssetsError
from hang_assets.storage.atomic import replace_file, replacing_file

Record = TypeVar("Record")


def write_table(path: Path, table: pa.Table) -> None:
    with replacing_file(path) as file:
        pq.write_table(
            table,
            file,
            compression="zstd",
            compression_level=1,
            write_statistics=False,
            use_dictionary=[field.name for field in table.schema if pa.types.is_dictionary(field.type)],
            dictionary_pagesize_limit=2**30,
        )


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    """The table, with one chunk a column. Callers bring their own threads, so that one setting caps them all."""
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            return file.read(columns, use_threads=False).combine_chunks()
    except pa.ArrowInvalid as error:
        raise HangAssetsError(f"{path} is damaged: {error}") from None


def write_mappable_table(path: Path, table: pa.Table) -> None:
    """Uncompressed Arrow, for an index in which a few rows are looked up on each of many days."""
    with replacing_file(path) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.combine_chunks())


def map_table(path: Path) -> pa.Table:
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).read_all()


def write_json(path: Path, record: object) -> None:
    replace_file(path, msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def read_json(path: Path, model: type[Record]) -> Record | None:
    """The record, or None where there is no file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=model)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise HangAssetsError(f"{path} is damaged: {error}") from None


def fingerprint(*values: object) -> str:
    """A short digest that changes when any of the values does."""
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(values, order="deterministic"))
