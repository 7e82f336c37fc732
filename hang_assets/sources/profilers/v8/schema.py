"""These parts of V8's JSON are read. Decoding checks their types and skips everything else."""

import datetime as dt
from typing import Annotated

import msgspec

from hang_assets.sources.profilers.decoding.documents import CamelCase, Count, Time

TraceId = int | str | None


class CallFrame(CamelCase):
    function_name: str = ""
    url: str = ""
    line_number: int = -1
    """Lines and columns count from 0, and -1 means unknown."""
    script_id: int | str | None = None
    """It is 0 for a built-in. A script's function can lack both URL and line, as in heap profiles."""
    column_number: int = -1


class Node(CamelCase):
    """This is a node of a flat list. A .cpuprofile links to children, and a trace to the parent."""

    id: int
    call_frame: CallFrame
    children: list[int] = []
    parent: int | None = None
    hit_count: Count = 0


class NestedNode(CamelCase):
    """Heap profiles nest their nodes, as do old CPU profiles, which have the frame's fields in the node itself."""

    children: list["NestedNode"] = []
    call_frame: CallFrame | None = None
    self_size: Count | None = None
    id: int | None = None
    hit_count: Count = 0
    function_name: str = ""
    url: str = ""
    line_number: int = 0
    """Here lines count from 1, and 0 means unknown."""
    script_id: int | str | None = None


class SampleObject(CamelCase):
    """A heap profile's samples are not read, since their sizes disagree with the tree's."""


class CpuProfile(CamelCase):
    nodes: list[Node] = []
    samples: list[int | SampleObject] = []
    time_deltas: list[Time] = []
    start_time: Time = 0
    end_time: Time = 0


class TraceEvent(CamelCase):
    name: str | None = None
    pid: TraceId = None
    tid: TraceId = None
    id: TraceId = None
    ts: msgspec.Raw = msgspec.Raw(b"0")
    dur: msgspec.Raw = msgspec.Raw(b"0")
    args: msgspec.Raw = msgspec.Raw(b"{}")
    """These are left undecoded, since most events in a trace are not about profiles and may hold anything."""


class ProfileData(CamelCase):
    cpu_profile: CpuProfile = msgspec.field(default_factory=CpuProfile)
    time_deltas: list[Time] = []
    start_time: Time = 0
    source: str = ""


class EventArgs(CamelCase):
    name: str = ""
    data: ProfileData | None = None


class TraceMetadata(CamelCase):
    start_time: Annotated[dt.datetime, msgspec.Meta(tz=True)] | None = None


class Document(CpuProfile):
    """Every layout that is an object has this at its top. The fields that are present tell them apart."""

    head: NestedNode | None = None
    timestamps: list[Time] = []
    trace_events: list[TraceEvent] | None = None
    metadata: msgspec.Raw = msgspec.Raw(b"{}")
