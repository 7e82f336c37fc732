"""One packet sequence's samples name their stacks through these tables."""

import functools
from collections import ChainMap
from collections.abc import Iterable
from typing import NamedTuple

from hang_assets.sources.profilers.heapprofd.packets import Message, as_text
from hang_assets.sources.profilers.weighing.tally import check_size


class Location(NamedTuple):
    """A location is a frame as recorded, before symbols and deobfuscation are applied."""

    function: str
    module_path: str
    build_id: bytes
    relative_pc: int


UNDEFINED = Location("", "", b"", 0)

_STRING_TABLES = ("function_names", "mapping_paths", "build_ids")
_MESSAGE_TABLES = ("mappings", "frames", "callstacks")

Definitions = dict[tuple[str, int], Message]
"""The keys are a table and an id."""


def sequence_definitions(interned_data: Message) -> Definitions:
    """Android 11 and later write these. They hold until the sequence's state is cleared."""
    return _index((table, getattr(interned_data, table)) for table in _STRING_TABLES + _MESSAGE_TABLES)


def dump_definitions(profile_packet: Message) -> Definitions:
    """Android 10 writes these, with one table for all strings. They hold for one dump."""
    strings = _index((table, profile_packet.strings) for table in _STRING_TABLES)
    return strings | _index((table, getattr(profile_packet, table)) for table in _MESSAGE_TABLES)


def _index(tables: Iterable[tuple[str, Iterable[Message]]]) -> Definitions:
    return {(table, entry.iid): entry for table, entries in tables for entry in entries}


class StackResolver:
    """Resolve the callstack ids of one finished dump. What is not defined comes out as UNDEFINED."""

    def __init__(self, of_dump: Definitions, of_sequence: Definitions) -> None:
        self._definitions = ChainMap(of_dump, of_sequence)
        self.stack = functools.cache(self._resolve_stack)
        self._location = functools.cache(self._resolve_location)
        self._module = functools.cache(self._resolve_module)

    def _resolve_stack(self, callstack_id: int) -> tuple[Location, ...]:
        callstack = self._definitions.get(("callstacks", callstack_id))
        if callstack is None:
            return (UNDEFINED,)
        check_size(len(callstack.frame_ids))
        return tuple(map(self._location, callstack.frame_ids))

    def _resolve_location(self, frame_id: int) -> Location:
        frame = self._definitions.get(("frames", frame_id))
        if frame is None:
            return UNDEFINED
        function = as_text(self._string("function_names", frame.function_name_id))
        return Location(function, *self._module(frame.mapping_id), frame.rel_pc)

    def _resolve_module(self, mapping_id: int) -> tuple[str, bytes]:
        mapping = self._definitions.get(("mappings", mapping_id))
        if mapping is None:
            return "", b""
        path = b"".join(b"/" + self._string("mapping_paths", part) for part in mapping.path_string_ids)
        return as_text(path), self._string("build_ids", mapping.build_id)

    def _string(self, table: str, string_id: int) -> bytes:
        entry = self._definitions.get((table, string_id))
        return b"" if entry is None else bytes(entry.str)
