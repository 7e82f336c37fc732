"""Keep tables as Parquet or Arrow, and small records as JSON."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from hang_assets.errors import DamagedFileError
from hang_assets.storage.atomic import replace_file, replacing_file

Record = TypeVar("Record")
WritePiece = Callable[[pa.Table], None]


def write_table(path: Path, table: pa.Table) -> None:
    with writing_table(path, table.schema) as write_piece:
        write_piece(table)


@contextmanager
def writing_table(path: Path, schema: pa.Schema, durable: bool = True) -> Iterator[WritePiece]:
    """Write a table piece by piece. Each piece is one row group, which can be read alone."""
    options = {
        "compression": "zstd",
        "compression_level": 1,
        "write_statistics": False,
        "use_dictionary": [field.name for field in schema if pa.types.is_dictionary(field.type)],
        "dictionary_pagesize_limit": 2**30,
    }
    with replacing_file(path, durable=durable) as file, pq.ParquetWriter(file, schema, **options) as writer:
        yield lambda piece: writer.write_table(piece, row_group_size=max(len(piece), 1))


def read_table(path: Path, columns: list[str] | None = None, piece: int | None = None) -> pa.Table:
    """Read a table with one chunk a column. Callers bring their own threads, so that one setting caps them all."""
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            groups = range(file.num_row_groups) if piece is None else [piece]
            return file.read_row_groups(groups, columns, use_threads=False).combine_chunks()
    except pa.ArrowInvalid as error:
        raise DamagedFileError(path, error) from None


def count_pieces(path: Path) -> int:
    return int(_footer(path).num_row_groups)


def uncompressed_size(path: Path) -> int:
    """Return about how many bytes a table takes once it is read."""
    footer = _footer(path)
    return sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))


def _footer(path: Path) -> pq.FileMetaData:
    try:
        return pq.read_metadata(path)
    except pa.ArrowInvalid as error:
        raise DamagedFileError(path, error) from None


@contextmanager
def writing_mappable_table(path: Path, schema: pa.Schema, durable: bool = True) -> Iterator[WritePiece]:
    """Write uncompressed Arrow, for an index in which a few rows are looked up on each of many days."""
    with replacing_file(path, durable=durable) as file, pa.ipc.new_file(file, schema) as writer:
        yield lambda piece: writer.write_table(piece.combine_chunks())


def map_table(path: Path) -> pa.Table:
    try:
        with pa.memory_map(str(path)) as file:
            return pa.ipc.open_file(file).read_all()
    except pa.ArrowInvalid as error:
        raise DamagedFileError(path, error) from None


def map_file(path: Path) -> memoryview:
    """Return a file's bytes, which the system reads as they are used, and may drop again."""
    with pa.memory_map(str(path)) as file:
        return memoryview(file.read_buffer()).cast("B")


def write_json(path: Path, record: object) -> None:
    replace_file(path, _json(record))


def write_derived_json(path: Path, record: object) -> None:
    """Write what a run can make again. It does not wait for the disk, since a file that is cut short reads as none."""
    replace_file(path, _json(record), durable=False)


def _json(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"


def read_json(path: Path, model: type[Record]) -> Record | None:
    """Return None where there is no file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=model)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise DamagedFileError(path, error) from None


def read_derived_json(path: Path, model: type[Record]) -> Record | None:
    """Read what a run can make again. A damaged file is as good as none, since None has it rebuilt."""
    try:
        return read_json(path, model)
    except DamagedFileError:
        return None


def stored_size(path: Path) -> int | None:
    """Return the bytes in a file or under a folder, or None where there is neither."""
    try:
        with os.scandir(path) as entries:
            return sum((stored_size(Path(e)) or 0) if e.is_dir() else e.stat().st_size for e in entries)
    except NotADirectoryError:
        return path.stat().st_size if path.exists() else None
    except FileNotFoundError:
        return None


def fingerprint(*values: object) -> str:
    """Return a short digest that changes when any of the values does."""
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(values, order="deterministic"))
