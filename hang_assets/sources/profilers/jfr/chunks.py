"""Split a JFR recording into chunks, and a chunk into its types, constants and events."""

import io
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.blocks import read_blocks
from hang_assets.sources.profilers.jfr.values import (
    MAX_NESTING,
    STRING,
    Cursor,
    Decoders,
    Field,
    Record,
    ValueType,
    damaged,
)

MAGIC = b"FLR\0"
MAX_CHUNK_BYTES = 2**29
"""The JDK starts a new chunk at 12 MiB, and async-profiler at 100 MiB."""

MAX_METADATA_BYTES = 2**24
MAX_CONSTANTS = 5_000_000
"""One chunk may have so many, of the types that stacks and threads need."""

_HEADER = struct.Struct(">4sHHQQQQQQQ4x")
_LATEST_START_NS = 2**63
_POOL_EVENT = 1
_KEPT_POOLS = frozenset(
    {STRING, "java.lang.Class", "java.lang.Thread"}
    | {f"jdk.types.{name}" for name in ("StackTrace", "Method", "Symbol", "FrameType", "ThreadState")}
)


class _Header(NamedTuple):
    magic: bytes
    major: int
    minor: int
    size: int
    last_pool_offset: int
    metadata_offset: int
    start_ns: int
    duration_ns: int
    start_ticks: int
    ticks_per_second: int


class _Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    children: list["_Element"]


def read_chunks(stream: io.BufferedReader) -> Iterator["Chunk"]:
    """Yield one chunk at a time, so that a recording of any length fits in memory."""
    while head := stream.read(_HEADER.size):
        if not MAGIC.startswith(head[: len(MAGIC)]):
            raise damaged("what follows a chunk is not another chunk")
        if len(head) < _HEADER.size:
            raise UnreadableInputError("the JFR recording is cut off")
        header = _Header(*_HEADER.unpack(head))
        _check(header)
        content = io.BytesIO()
        content.write(head)
        content.writelines(read_blocks(stream, header.size - len(head), "the JFR recording"))
        yield Chunk(header, content.getvalue())


def _check(header: _Header) -> None:
    if header.major not in (1, 2):
        raise UnreadableInputError(
            f"it is JFR {header.major}.{header.minor}; only versions 1 and 2 are read, as OpenJDK 8u262 and later write"
        )
    if not header.metadata_offset or not header.last_pool_offset:
        raise UnreadableInputError("the JFR recording was never finished. Stop or dump it, and use that file")
    if header.size > MAX_CHUNK_BYTES:
        raise UnreadableInputError(f"a JFR chunk is larger than {MAX_CHUNK_BYTES >> 20} MiB, or its header is damaged")
    has_times = header.ticks_per_second and header.start_ns < _LATEST_START_NS
    if not _HEADER.size <= header.metadata_offset < header.size or not has_times:
        raise damaged("a chunk's header makes no sense")


class Chunk:
    """A chunk is a part of a recording that stands alone. Its ids mean nothing in any other chunk."""

    def __init__(self, header: _Header, data: bytes) -> None:
        self.start_ns = header.start_ns
        self.start_ticks = header.start_ticks
        self.duration_ns = header.duration_ns
        self._ticks_per_second = header.ticks_per_second
        self._data = data
        self.types = _read_types(self._event_at(header.metadata_offset))
        self._type_ids = {value_type.name: type_id for type_id, value_type in self.types.items()}
        self._decoders = Decoders(self.types)
        self._positions = self._find_events()
        self._pools: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        for position in self._positions.get(_POOL_EVENT, ()):
            self._read_pools(self._event_at(position))

    def has_events(self, type_name: str) -> bool:
        return self._type_ids.get(type_name) in self._positions

    def events(self, type_name: str) -> Iterator[Record]:
        """Decode the events of one type. Those of a type that nobody asks for are never looked at."""
        if self.has_events(type_name):
            type_id = self._type_ids[type_name]
            decode = self._decoders.of(type_id)
            for position in self._positions[type_id]:
                yield decode(self._event_at(position))

    def constant(self, type_name: str, constant_id: int | None) -> Record:
        """Return a pool's record, or an empty one for an id that it lacks, which is how null is written."""
        record: Record = self._pools[type_name].get(constant_id or 0, {})
        return record

    def text(self, value: str | int | None) -> str:
        text = self._pools[STRING].get(value) if isinstance(value, int) else value
        return text if isinstance(text, str) else ""

    def nanoseconds(self, ticks: int) -> int:
        return ticks * 10**9 // self._ticks_per_second

    def _event_at(self, position: int) -> Cursor:
        """Return a cursor at the event's first field, which cannot read past the event."""
        cursor = Cursor(self._data[position : position + Cursor(self._data, position).number()])
        cursor.number()
        cursor.number()
        return cursor

    def _find_events(self) -> dict[int, "array[int]"]:
        positions: dict[int, array[int]] = {type_id: array("I") for type_id in (_POOL_EVENT, *self.types)}
        cursor, position, end = Cursor(self._data), _HEADER.size, len(self._data)
        while position < end:
            cursor.position = position
            size, type_id = cursor.number(), cursor.number()
            if not cursor.position <= position + size <= end:
                raise damaged("an event's size is wrong")
            if type_id in positions:
                positions[type_id].append(position)
            position += size
        return {type_id: found for type_id, found in positions.items() if found}

    def _read_pools(self, cursor: Cursor) -> None:
        for _ in ("start", "duration", "offset of the previous pools"):
            cursor.number()
        cursor.take(1)
        for _ in range(cursor.count()):
            type_id, count = cursor.number(), cursor.count()
            if not count:
                continue
            decode, name = self._decoders.of(type_id), self.types[type_id].name
            is_kept = name in _KEPT_POOLS
            if is_kept and count + sum(map(len, self._pools.values())) > MAX_CONSTANTS:
                raise UnreadableInputError(f"a JFR chunk has more than {MAX_CONSTANTS:,} stacks, methods and names")
            for _ in range(count):
                constant_id, value = cursor.number(), decode(cursor)
                if is_kept:
                    self._pools[name][constant_id] = value


def _read_types(cursor: Cursor) -> dict[int, ValueType]:
    if len(cursor.data) > MAX_METADATA_BYTES:
        raise damaged(f"its types take more than {MAX_METADATA_BYTES >> 20} MiB to describe")
    for _ in ("start", "duration", "id"):
        cursor.number()
    strings = [str(cursor.text()) for _ in range(cursor.count())]
    sections = _read_element(cursor, strings, depth=0).children
    classes = (element for section in sections for element in section.children if element.name == "class")
    return {
        int(element.attributes["id"]): ValueType(
            element.attributes["name"],
            [_field(child.attributes) for child in element.children if child.name == "field"],
        )
        for element in classes
    }


def _field(attributes: dict[str, str]) -> Field:
    is_pooled, is_array = attributes.get("constantPool") == "true", attributes.get("dimension") == "1"
    return Field(attributes["name"], int(attributes["class"]), is_pooled, is_array)


def _read_element(cursor: Cursor, strings: list[str], depth: int) -> _Element:
    if depth > MAX_NESTING:
        raise damaged(f"the description of its types nests more than {MAX_NESTING} deep")
    name = strings[cursor.number()]
    attributes = {strings[cursor.number()]: strings[cursor.number()] for _ in range(cursor.count())}
    return _Element(name, attributes, [_read_element(cursor, strings, depth + 1) for _ in range(cursor.count())])
