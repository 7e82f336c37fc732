"""Read binary HPROF: a header, then tagged big-endian records that refer to earlier ones by id."""

import enum
import io
import struct
from collections.abc import Mapping
from typing import TypeVar

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.blocks import read_blocks
from hang_assets.sources.profilers.hprof.recording import JavaFrame, Recording, ThreadEnd, ThreadStart, Trace

_Definition = TypeVar("_Definition")


class Tag(enum.IntEnum):
    STRING = 0x01
    LOAD_CLASS = 0x02
    FRAME = 0x04
    TRACE = 0x05
    START_THREAD = 0x0A
    END_THREAD = 0x0B
    CPU_SAMPLES = 0x0D
    CONTROL_SETTINGS = 0x0E


_FILE_HEADER = struct.Struct(">19xIQ")  # Version text and NUL, id size, start time.
_RECORD_HEADER = struct.Struct(">B4xI")  # Tag, time, length of the body.
_ID_CODES = {4: "I", 8: "Q"}
_READ_TAGS = frozenset(Tag)
_HEAP_TAGS = frozenset({0x06, 0x0C, 0x1C, 0x2C})  # Allocation sites, and heap dumps whole or in segments.
_FILE = "the HPROF file"


def read_binary(stream: io.BufferedReader) -> Recording:
    id_size, start_ms = _FILE_HEADER.unpack(b"".join(read_blocks(stream, _FILE_HEADER.size, _FILE)))
    if id_size not in _ID_CODES:
        raise UnreadableInputError(f"the HPROF header gives ids {id_size} bytes, not 4 or 8")
    records = _Records(Recording(start_ms, flags=0), _ID_CODES[id_size])
    tags_seen = set()
    while header := stream.read(_RECORD_HEADER.size):
        if len(header) < _RECORD_HEADER.size:
            raise UnreadableInputError(f"{_FILE} is cut off")
        tag, length = _RECORD_HEADER.unpack(header)
        tags_seen.add(tag)
        body = read_blocks(stream, length, _FILE)
        if tag in _READ_TAGS:
            records.add(Tag(tag), b"".join(body))
        else:
            for _ in body:  # A heap dump may be gigabytes, so it is never held whole.
                pass
    if Tag.CPU_SAMPLES not in tags_seen:
        if tags_seen & _HEAP_TAGS:
            raise UnreadableInputError(f"{_FILE} is a heap dump with no CPU samples; record with cpu=samples")
        if Tag.TRACE in tags_seen:  # A profile that is merely empty has no traces either.
            raise UnreadableInputError(f"{_FILE} ends before its CPU samples")
    return records.recording


class _Records:
    """This holds the definitions so far, and the recording that they build."""

    def __init__(self, recording: Recording, id_code: str) -> None:
        self.recording = recording
        self._id = id_code
        self._strings: dict[int, str | None] = {0: None}
        self._classes: dict[int, str] = {}
        self._frames: dict[int, JavaFrame] = {}

    def add(self, tag: Tag, body: bytes) -> None:
        try:
            self._add(tag, body)
        except struct.error as error:
            raise UnreadableInputError(f"an HPROF {tag.name} record has the wrong length") from error

    def _add(self, tag: Tag, body: bytes) -> None:
        id_code = self._id
        match tag:
            case Tag.STRING:
                (string_id,) = struct.unpack_from(f">{id_code}", body)
                self._strings[string_id] = body[struct.calcsize(f">{id_code}") :].decode(errors="surrogateescape")
            case Tag.LOAD_CLASS:
                serial, _, _, name = struct.unpack(f">I{id_code}I{id_code}", body)
                self._classes[serial] = self._string(name) or ""
            case Tag.FRAME:
                frame_id, method, _, file, class_serial, line = struct.unpack(f">4{id_code}Ii", body)
                class_name = _defined(self._classes, class_serial, "class")
                self._frames[frame_id] = JavaFrame(class_name, self._string(method) or "", self._string(file), line)
            case Tag.TRACE:
                trace_id, thread, depth = struct.unpack_from(">III", body)
                frame_ids = struct.unpack(f">12x{depth}{id_code}", body)  # Checks the length before it allocates.
                frames = tuple(_defined(self._frames, frame_id, "frame") for frame_id in frame_ids)
                self.recording.add_trace(trace_id, Trace(thread, frames))
            case Tag.START_THREAD:
                thread, object_id, _, *names = struct.unpack(f">I{id_code}I3{id_code}", body)
                self.recording.add_thread_event(ThreadStart(thread, object_id, *map(self._string, names)))
            case Tag.END_THREAD:
                self.recording.add_thread_event(ThreadEnd(*struct.unpack(">I", body)))
            case Tag.CPU_SAMPLES:
                total, rows = struct.unpack_from(">II", body)
                cells = struct.unpack(f">8x{2 * rows}I", body)
                self.recording.declared_total += total
                for count, trace_id in zip(cells[::2], cells[1::2], strict=True):
                    self.recording.add_samples(trace_id, count)
            case Tag.CONTROL_SETTINGS:
                self.recording.flags, self.recording.depth = struct.unpack(">IH", body)

    def _string(self, string_id: int) -> str | None:
        return _defined(self._strings, string_id, "string")


def _defined(table: Mapping[int, _Definition], key: int, kind: str) -> _Definition:
    if key not in table:
        raise UnreadableInputError(f"{_FILE} uses {kind} {key} before defining it")
    return table[key]
