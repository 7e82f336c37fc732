"""In the Gecko format each thread has its own tables, as rows under a schema, and a frame is a line of text."""

import bisect
import re
from typing import Any

import msgspec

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

NEWEST_VERSION = 36

_ADDRESS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_NATIVE = re.compile(r"(.+?) \(in ([^()]+)\)(?: \+ \d+| \(([^()]*):(\d{1,9})\))?")
_SCRIPT_PLACE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?(\)?)(?:\[\d+\])?")
_LONGEST_PARSED = 4096


class _Table(CamelCase):
    schema: dict[str, Count]
    data: list[list[Any]]

    def columns(self, *names: str) -> dict[str, list[Any]]:
        """A row may stop short of its last columns."""
        positions = {name: self.schema[name] for name in names if name in self.schema}
        return {name: [row[at] if at < len(row) else None for row in self.data] for name, at in positions.items()}


class _Stacks(CamelCase):
    prefix: list[Count | None]
    frame: list[Count]


class _Frames(CamelCase):
    location: list[Count]
    category: list[int | None] = []


class _Thread(CamelCase):
    samples: _Table
    stack_table: _Table
    frame_table: _Table
    string_table: list[str]
    name: str | None = None
    process_name: str | None = None


class _Process(CamelCase):
    meta: Meta
    threads: list[_Thread]
    libs: list[Lib] = []
    processes: list["_Process"] = []


def read_recording(content: bytes | msgspec.Raw) -> FirefoxRecording:
    recording = FirefoxRecording()
    pending = [msgspec.json.decode(content, type=_Process)]
    while pending:
        process = pending.pop()
        pending += reversed(process.processes)
        process.libs.sort(key=lambda lib: lib.start)
        for thread in process.threads:
            _add_thread(thread, process, recording)
    return recording


def _add_thread(thread: _Thread, process: _Process, recording: FirefoxRecording) -> None:
    stacks = msgspec.convert(thread.stack_table.columns("prefix", "frame"), _Stacks)
    table = msgspec.convert(thread.frame_table.columns("location", "category"), _Frames)
    samples = msgspec.convert(
        thread.samples.columns("stack", "time", "eventDelay", "responsiveness", "threadCPUDelta"), Samples
    )
    locations = [thread.string_table[row] for row in table.location]
    addresses = {text: int(text, 16) for text in set(locations) if _ADDRESS.fullmatch(text)}
    # A caller's address is where the call returns to, which may be in the next function. The byte before it is not.
    frames = {
        text: _address_frame(addresses[text] - 1, process.libs) if text in addresses else _named_frame(text)
        for text in set(locations)
    }
    nodes = recording.add_stacks(
        stacks.prefix, stacks.frame, [frames[text] for text in locations], table.category, process.meta
    )
    for row in set(samples.stack):
        if row is not None and (address := addresses.get(locations[stacks.frame[row]])):
            recording.leaf_frames[nodes[row]] = _address_frame(address, process.libs)
    recording.threads.append(
        FirefoxThread(samples, nodes, make_annotations(process=thread.process_name, thread=thread.name))
    )


def _address_frame(address: int, libs: list[Lib]) -> Frame:
    after = bisect.bisect_right(libs, address, key=lambda lib: lib.start)
    if not after or address >= libs[after - 1].end:
        return UNKNOWN  # Such an address differs in every run.
    lib = libs[after - 1]
    return lib.frame_at(address - lib.start + lib.offset)


def _named_frame(text: str) -> Frame:
    """The text is `name (in lib)`, `name (url:line:column)`, a script's `url:line:column` alone, or else a label."""
    if len(text) <= _LONGEST_PARSED:
        if native := _NATIVE.fullmatch(text):
            return make_frame(native[1], native[2], native[3], int(native[4] or 0))
        if place := _SCRIPT_PLACE.fullmatch(text):
            name, _, url = place[1].partition(" (") if place[4] else (ROOT_SCOPE, "", place[1])
            # A label may end in a script's place too, as `Evaluate https://example.org/a.js:1` does.
            if url and (place[4] or ("/" in url and " " not in url.replace(" -> ", ""))):
                return script_frame(name, url, int(place[2]), int(place[3] or 0))
    return make_frame(text)
