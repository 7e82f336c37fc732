"""Read a daily file's content as columns, exactly as it stands: nothing is merged, repaired or trusted."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Raw, Struct

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.columns import NONE, Floats, Ints, Numbers, numbers

Table = dict[str, Ints]


class GroupMembers(Struct, rename="camel", gc=False):
    stack: list[int]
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
    functions: Table
    stacks: Table
    annotations: Table
    samples: Table
    declared_lengths: dict[str, int]
    dates: list[DailyValues]


@dataclass(frozen=True)
class DailyFile:
    threads: list[DailyThread]
    usage_hours: dict[str, float]
    leaf_groups: dict[str, Raw]

    def groups(self, thread: str) -> list[Group]:
        return list(_decode(self.leaf_groups.get(thread, b"null"), list[Group]))


# Columns stay undecoded until their turn, so that only one is ever held as Python objects.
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


def read_daily_file(content: bytes) -> DailyFile:
    file: _File = _decode(content, _File)
    return DailyFile([_thread(thread) for thread in file.threads], file.usage_hours_by_date, file.leaf_groups)


def _thread(thread: _Thread) -> DailyThread:
    tables = {
        "funcTable": (thread.func_table, ("name", "lib")),
        "stackTable": (thread.stack_table, ("prefix", "func")),
        "annotationsTable": (thread.annotations_table, ("prefix", "name", "value")),
        "sampleTable": (thread.sample_table, ("stack", "runnable", "annotations", "platform")),
    }
    functions, stacks, annotations, samples = (
        {name: _column(table.get(name, b"[]"), int, NONE) for name in names} for table, names in tables.values()
    )
    lengths = {name: _decode(table.get("length", b"0"), int) for name, (table, _) in tables.items()}
    dates = [
        DailyValues(str(day.date), _column(day.sample_hang_ms, float, 0), _column(day.sample_hang_count, float, 0))
        for day in thread.dates
    ]
    if "annotations" not in thread.sample_table:  # The oldest files have none.
        samples["annotations"] = np.full(len(samples["stack"]), NONE)
    strings, libs = [text or "" for text in thread.string_array], [lib.name or "" for lib in thread.libs]
    return DailyThread(thread.name, strings, libs, functions, stacks, annotations, samples, lengths, dates)


def _column(content: Raw | bytes, kind: Any, null: float) -> Numbers:
    try:
        return numbers(pa.array(_decode(content, list[kind | None]), pa.from_numpy_dtype(np.dtype(kind))), null)
    except OverflowError:
        raise UnreadableInputError("it is not a daily file: an index is past 2**63") from None


def _decode(content: Raw | bytes, model: Any) -> Any:
    try:
        return msgspec.json.decode(content, type=model)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnreadableInputError(f"it is not a daily file: {error}") from None
