"""In the processed format tables are columns, and version by version more of them are shared between threads."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import CamelCase, Count
from hang_assets.sources.profilers.firefox.recording import (
    ROOT_SCOPE,
    FirefoxRecording,
    FirefoxThread,
    Lib,
    Meta,
    Samples,
    script_frame,
)
from hang_assets.sources.profilers.weighing.frames import UNKNOWN, make_annotations, make_frame
from hang_assets.stacks.profile import Frame

NEWEST_VERSION = 70

_Value = TypeVar("_Value")
_Column = list[int | None]


class _Stacks(CamelCase):
    frame: list[Count]
    prefix: _Column = []
    prefix_offset: list[Count] = []
    """From version 66, this is how far back the caller is, and 0 for a root."""

    def parents(self) -> Sequence[int | None]:
        return self.prefix or [row - offset if offset else None for row, offset in enumerate(self.prefix_offset)]


class _Frames(CamelCase):
    func: list[Count]
    address: _Column = []
    line: _Column = []
    category: _Column = []
    lib: _Column = []
    """Before version 70, a function's resource names the lib."""


class _Functions(CamelCase):
    name: list[Count]
    is_script: list[bool | int | None] = msgspec.field(default=[], name="isJS")
    resource: _Column = []
    line_number: _Column = []
    column_number: _Column = []
    file_name: _Column = []
    source: _Column = []
    """From version 58, this row of the shared sources names the file."""


class _Resources(CamelCase):
    lib: _Column = []


class _Sources(CamelCase):
    filename: _Column = []


class _Tables(CamelCase, kw_only=True):
    string_array: list[str] = []
    stack_table: _Stacks | None = None
    frame_table: _Frames | None = None
    func_table: _Functions | None = None
    resource_table: _Resources = msgspec.field(default_factory=_Resources)
    sources: _Sources = msgspec.field(default_factory=_Sources)
    libs: list[Lib] = []
    """Before version 41, each thread has its own."""


class _Thread(_Tables):
    samples: Samples
    name: str | None = None
    process_name: str | None = None


class _Document(CamelCase):
    meta: Meta
    threads: list[_Thread]
    libs: list[Lib] = []
    shared: _Tables = msgspec.field(default_factory=_Tables)


def read_recording(content: bytes | msgspec.Raw) -> FirefoxRecording:
    document = msgspec.json.decode(content, type=_Document)
    recording = FirefoxRecording()
    shared_nodes = _add_stacks(document.shared, document, recording) if document.shared.stack_table else None
    for thread in document.threads:
        nodes = _add_stacks(thread, document, recording) if shared_nodes is None else shared_nodes
        annotations = make_annotations(process=thread.process_name, thread=thread.name)
        recording.threads.append(FirefoxThread(thread.samples, nodes, annotations))
    return recording


def _add_stacks(tables: _Tables, document: _Document, recording: FirefoxRecording) -> range:
    stacks, table, functions = tables.stack_table, tables.frame_table, tables.func_table
    if not (stacks and table and functions):
        raise UnreadableInputError("a thread of the Firefox Profiler file lacks its stack, frame or function table")
    strings, libs = document.shared.string_array or tables.string_array, tables.libs or document.libs

    def frame(row: int, function: int) -> Frame:
        name = strings[functions.name[function]]
        source = _at(document.shared.sources.filename, _at(functions.source, function))
        file = _at(strings, source if functions.source else _at(functions.file_name, function)) or ""
        if _at(functions.is_script, function):
            line, column = _at(functions.line_number, function), _at(functions.column_number, function)
            return script_frame(ROOT_SCOPE if name.startswith(ROOT_SCOPE) else name, file, line, column)
        resource = _at(functions.resource, function)
        lib = _at(libs, _at(table.lib, row) if table.lib else _at(tables.resource_table.lib, resource))
        if not name.startswith("0x"):
            line = _at(table.line, row) or _at(functions.line_number, function)
            return make_frame(name, lib.debug_name or lib.name if lib else "", file, line)
        address = _at(table.address, row)
        return lib.frame_at(address) if lib and address is not None and address >= 0 else UNKNOWN

    frames = [frame(row, function) for row, function in enumerate(table.func)]
    return recording.add_stacks(stacks.parents(), stacks.frame, frames, table.category, document.meta)


def _at(column: Sequence[_Value], row: int | None) -> _Value | None:
    """A column may be left out, and both null and -1 mean no row."""
    return column[row] if column and row is not None and row >= 0 else None
