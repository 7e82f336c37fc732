"""Both formats are read into a FirefoxRecording, and share these parts of the JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import CamelCase, Count, Time
from hang_assets.sources.profilers.weighing.call_tree import NodeTree
from hang_assets.sources.profilers.weighing.frames import UNKNOWN, make_frame, native_frame, storable
from hang_assets.stacks.profile import MAX_OFFSET, Annotations, Frame

ROOT_SCOPE = "(root scope)"

_IDLE_CATEGORY = "Idle"
_ENGINE_CATEGORIES = ("JavaScript", "GC / CC")
_ENGINE_LIB = "spidermonkey"
"""The engine's labels, such as `Array.prototype.sort`, get this lib, so that rules can look past them."""


class Category(CamelCase):
    name: str = ""


class SampleUnits(CamelCase):
    cpu_delta: str = msgspec.field(default="", name="threadCPUDelta")


class Meta(CamelCase):
    version: int = 0
    preprocessed_profile_version: int | None = None
    interval: Annotated[float, msgspec.Meta(ge=0, le=10**9)] = 1
    start_time: Time | None = None
    profiling_start_time: Time | None = None
    profiling_end_time: Time | None = None
    sample_units: SampleUnits | None = None
    oscpu: str | None = None
    categories: list[Category] | None = None


class Lib(CamelCase):
    name: str = ""
    debug_name: str = ""
    breakpad_id: str | None = None
    start: int = 0
    end: int = 0
    offset: int = 0

    def frame_at(self, offset: int) -> Frame:
        """Return an address for `symbols` to resolve, which knows a module by its debug name."""
        frame = native_frame("", self.debug_name or self.name, hex(offset))
        if not (frame.lib and self.breakpad_id and 0 <= offset <= MAX_OFFSET):
            return frame
        return frame._replace(debug_id=storable(self.breakpad_id).upper(), offset=offset)


class Samples(CamelCase):
    """A thread's samples are columns, of which all but the stack may be missing. Times are in milliseconds."""

    stack: list[Count | None]
    time: list[Time] | None = None
    time_deltas: list[Time] | None = None
    weight: list[Time] | None = None
    weight_type: Literal["samples", "tracing-ms", "bytes"] | None = None
    event_delay: list[Time | None] | None = None
    responsiveness: list[Time | None] | None = None
    cpu_delta: list[Time | None] | None = msgspec.field(default=None, name="threadCPUDelta")

    def __post_init__(self) -> None:
        columns = self.time, self.time_deltas, self.weight, self.event_delay, self.responsiveness, self.cpu_delta
        if any(column and len(column) != len(self.stack) for column in columns):
            raise ValueError("the columns of its samples differ in length")
        if self.stack and not (self.time or self.time_deltas):
            raise ValueError("its samples have no times")


@dataclass(frozen=True)
class FirefoxThread:
    samples: Samples
    nodes: range
    """These nodes of the recording's tree are the rows of its stack table."""
    annotations: Annotations


@dataclass
class FirefoxRecording:
    """All the stack tables of a file make one tree, so that one limit bounds them together."""

    tree: NodeTree = field(default_factory=NodeTree)
    idle_nodes: set[int] = field(default_factory=set)
    leaf_frames: dict[int, Frame] = field(default_factory=dict)
    """A sample that ends at one of these nodes has this frame on top, in place of the node's own."""
    threads: list[FirefoxThread] = field(default_factory=list)

    def add_stacks(
        self,
        parents: Sequence[int | None],
        frame_rows: Sequence[int],
        frames: Sequence[Frame],
        categories: Sequence[int | None],
        meta: Meta,
    ) -> range:
        """Add a stack table, and return its nodes. A frame with no category has that of its caller."""
        if len(parents) != len(frame_rows):
            raise UnreadableInputError("the columns of a Firefox Profiler stack table differ in length")
        idle = {row for row, category in enumerate(meta.categories or ()) if category.name == _IDLE_CATEGORY}
        engine = {row for row, category in enumerate(meta.categories or ()) if category.name in _ENGINE_CATEGORIES}
        frames = [
            frame._replace(lib=_ENGINE_LIB) if category in engine and frame == Frame(frame.name) != UNKNOWN else frame
            for frame, category in zip(frames, categories or [None] * len(frames), strict=False)
        ]
        nodes = range(len(self.tree.frames), len(self.tree.frames) + len(parents))
        for row, (node, parent, frame) in enumerate(zip(nodes, parents, frame_rows, strict=True)):
            self.tree.frames[node] = (frames[frame],)
            if parent is not None:
                if not 0 <= parent < row:
                    raise UnreadableInputError("a Firefox Profiler stack comes before its caller")
                self.tree.parents[node] = nodes[parent]
            category = categories[frame] if categories else None
            if category in idle or (category is None and self.tree.parents.get(node) in self.idle_nodes):
                self.idle_nodes.add(node)
        return nodes


def script_frame(name: str, url: str, line: int | None, column: int | None) -> Frame:
    """A script that another one loaded is named `loader -> script`."""
    return make_frame(name, "", url.rpartition(" -> ")[2], line, column)
