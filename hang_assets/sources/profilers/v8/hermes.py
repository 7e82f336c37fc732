"""React Native's Hermes writes a Chrome trace whose samples and call tree stand beside the events."""

import re
from collections import defaultdict

import msgspec

from hang_assets.sources.profilers.decoding.documents import CamelCase, Time
from hang_assets.sources.profilers.v8.chrome_trace import ChromeTrace, ThreadId
from hang_assets.sources.profilers.v8.cpu import V8Thread
from hang_assets.sources.profilers.v8.nodes import IDLE
from hang_assets.sources.profilers.v8.schema import TraceId
from hang_assets.sources.profilers.weighing.call_tree import NodeTree
from hang_assets.sources.profilers.weighing.frames import make_frame
from hang_assets.stacks.profile import Frame

_ROOT = "[root]"
_NAME_AND_PLACE = re.compile(r"([^(]*)\((.*):\d+:\d+\)")


class _Sample(CamelCase):
    ts: Time
    sf: int
    pid: TraceId = None
    tid: TraceId = None


class _StackFrame(CamelCase):
    name: str = ""
    parent: int | None = None
    func_line: int = 0
    func_column: int = 0


class _Document(CamelCase):
    samples: list[_Sample]
    stack_frames: dict[int, _StackFrame]


def read_threads(content: bytes, trace: ChromeTrace) -> list[V8Thread]:
    # Hermes writes most numbers as text.
    document = msgspec.json.decode(content, type=_Document, strict=False)
    tree = NodeTree()
    for node, frame in document.stack_frames.items():
        tree.frames[node] = () if frame.name == _ROOT else (_frame(frame),)
        if frame.parent is not None:
            tree.parents[node] = frame.parent
    idle = min(tree.frames, default=0) - 1
    tree.frames[idle] = (IDLE,)
    by_thread: defaultdict[ThreadId, list[_Sample]] = defaultdict(list)
    for sample in document.samples:
        by_thread[sample.pid, sample.tid].append(sample)
    return [
        V8Thread(
            tree,
            [idle if tree.frames.get(sample.sf) == () else sample.sf for sample in samples],
            [sample.ts for sample in samples],
            trace.annotations(thread),
        )
        for thread, samples in by_thread.items()
    ]


def _frame(frame: _StackFrame) -> Frame:
    """Respell `name(file:line:column)` as V8's frames are spelled, with the line on which the function starts."""
    match = _NAME_AND_PLACE.fullmatch(frame.name)
    if not match:
        return make_frame(frame.name)
    name, path = match[1] or "(anonymous)", match[2]
    line = f":{frame.func_line}" if frame.func_line > 0 else ""
    return make_frame(f"{name} {path}{line}", "", path, frame.func_line, frame.func_column)
