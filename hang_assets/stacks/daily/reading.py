"""Read a daily file's content as columns, exactly as it stands: nothing is merged, repaired or trusted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Meta, Raw, Struct
from pyarrow import csv

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.columns import NONE, Floats, Ints, Numbers, numbers
from hang_assets.workers import map_in_threads

DailyTable = dict[str, Ints]


_Row = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
_BLOCK_BYTES = 2**20
_COMMA = re.compile(b",")
_AS_LINES = bytes.maketrans(b",", b"\n")


class GroupMembers(Struct, rename="camel", gc=False):
    stack: list[_Row]
    ms: list[float]
    count: list[float]
    first_unique_func: list[int | None]
    variant: list[int]


class Group(Struct, rename="camel", gc=False):
    member_count: int
    total_ms: float
    total_count: float
    members: GroupMembers


@dataclass(frozen=True)
class DailyValues:
    date: str
    ms: Floats
    count: Floats


@dataclass(frozen=True)
class DailyThread:
    """Tables keep the file's column names. A null is NONE."""

    name: str
    strings: list[str]
    libs: list[str]
    functions: DailyTable
    stacks: DailyTable
    annotations: DailyTable
    samples: DailyTable
    declared_lengths: dict[str, int]
    dates: list[DailyValues]


@dataclass(frozen=True)
class DailyFile:
    threads: list[DailyThread]
    usage_hours: dict[str, float]
    leaf_groups: dict[str, Raw]

    def groups(self, thread: str) -> Iterator[Group]:
        """Decode one group at a time, as it is asked for."""
        return (_decode(group, Group) for group in _decode(self.leaf_groups.get(thread, b"null"), list[Raw]))


# Columns stay undecoded, since their numbers are never made into Python objects.
class _Values(Struct, rename="camel"):
    date: str | int
    sample_hang_ms: Raw
    sample_hang_count: Raw


class _Lib(Struct):
    name: str | None


class _Thread(Struct, rename="camel"):
    name: str
    string_array: list[str | None]
    libs: list[_Lib]
    func_table: dict[str, Raw]
    stack_table: dict[str, Raw]
    sample_table: dict[str, Raw]
    dates: list[_Values]
    annotations_table: dict[str, Raw] = {}


class _File(Struct, rename="camel"):
    threads: list[_Thread]
    usage_hours_by_date: dict[str, float] = {}
    leaf_groups: dict[str, Raw] = {}


def read_daily_file(content: bytes | memoryview, workers: int = 1) -> DailyFile:
    file: _File = _decode(content, _File)
    return DailyFile([_thread(thread, workers) for thread in file.threads], file.usage_hours_by_date, file.leaf_groups)


def _thread(thread: _Thread, workers: int) -> DailyThread:
    tables = {
        "funcTable": (thread.func_table, ("name", "lib")),
        "stackTable": (thread.stack_table, ("prefix", "func")),
        "annotationsTable": (thread.annotations_table, ("prefix", "name", "value")),
        "sampleTable": (thread.sample_table, ("stack", "runnable", "annotations", "platform")),
    }
    functions, stacks, annotations, samples = (
        {name: _column(table.get(name, b"[]"), np.int32, NONE, workers) for name in names}
        for table, names in tables.values()
    )
    lengths = {name: _decode(table.get("length", b"0"), int) for name, (table, _) in tables.items()}
    dates = [
        DailyValues(
            str(day.date),
            *(_column(own, np.float64, 0, workers) for own in (day.sample_hang_ms, day.sample_hang_count)),
        )
        for day in thread.dates
    ]
    if "annotations" not in thread.sample_table:  # The oldest files have none.
        samples["annotations"] = np.full(len(samples["stack"]), NONE)
    strings, libs = [text or "" for text in thread.string_array], [lib.name or "" for lib in thread.libs]
    return DailyThread(thread.name, strings, libs, functions, stacks, annotations, samples, lengths, dates)


def _column(array: Raw | bytes, kind: type, null: float, workers: int) -> Numbers:
    """Parse a JSON array of numbers a block at a time. It is known to be valid JSON, though not yet of what."""
    text = memoryview(array)
    if bytes(text[:1]) != b"[":
        raise UnreadableInputError("it is not a daily file: a table has a column that is not a list")
    bounds = [0]
    while bounds[-1] < len(text) - 1:
        comma = _COMMA.search(text, bounds[-1] + _BLOCK_BYTES)
        bounds.append(comma.start() if comma else len(text) - 1)
    blocks = [text[start + 1 : end] for start, end in pairwise(bounds)]
    parsed = map_in_threads(lambda block: _parsed(block, kind, null), blocks, workers)
    return np.concatenate(list(parsed))


def _parsed(block: memoryview, kind: type, null: float) -> Numbers:
    """With a number on each line, the text is a CSV file. Arrow parses that without the interpreter's lock."""
    if not (lines := bytes(block).translate(_AS_LINES, delete=b" \t\r\n")):
        return np.empty(0, kind)
    try:
        table = csv.read_csv(
            pa.py_buffer(lines),
            csv.ReadOptions(use_threads=False, block_size=len(lines) + 1, column_names=["values"]),
            csv.ParseOptions(quote_char=False),
            csv.ConvertOptions(column_types={"values": pa.from_numpy_dtype(kind)}, null_values=["null"]),
        )
    except pa.ArrowInvalid:
        raise UnreadableInputError(
            "it is not a daily file: a column holds what is no number, or an index past 2**31"
        ) from None
    values = numbers(table["values"], null)
    if not np.isfinite(values).all():
        raise UnreadableInputError("it is not a daily file: a number is out of range")
    return values


def _decode(content: Raw | bytes | memoryview, model: Any) -> Any:
    try:
        return msgspec.json.decode(content, type=model)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnreadableInputError(f"it is not a daily file: {error}") from None
