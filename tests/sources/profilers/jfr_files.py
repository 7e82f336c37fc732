"""Builds JFR chunks, for what only async-profiler or a long-running JVM writes."""

import struct

from hang_assets.exports.ids import Ids

_SAMPLE = "startTime:long sampledThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace state:*jdk.types.ThreadState"
_EVENT = "startTime:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace"
# `*` marks a constant's id, and `[` an array.
TYPES = {
    "long": "",
    "java.lang.String": "",
    "java.lang.Thread": "javaName:java.lang.String",
    "java.lang.Class": "name:*jdk.types.Symbol",
    "jdk.types.Symbol": "string:java.lang.String",
    "jdk.types.ThreadState": "name:java.lang.String",
    "jdk.types.Method": "type:*java.lang.Class name:*jdk.types.Symbol descriptor:*jdk.types.Symbol",
    "jdk.types.StackFrame": "method:*jdk.types.Method lineNumber:long type:long",
    "jdk.types.StackTrace": "frames:[jdk.types.StackFrame",
    "jdk.ActiveRecording": "startTime:long",
    "jdk.ActiveSetting": "startTime:long id:long name:java.lang.String value:java.lang.String",
    "jdk.ExecutionSample": _SAMPLE,
    "profiler.WallClockSample": f"{_SAMPLE} samples:long",
    "jdk.CPUTimeSample": f"{_EVENT} samplingPeriod:long",
    "jdk.ThreadPark": f"{_EVENT} duration:long parkedClass:*java.lang.Class",
    "jdk.ObjectAllocationSample": f"{_EVENT} weight:long",
    "jdk.ObjectAllocationInNewTLAB": f"{_EVENT} tlabSize:long",
}
TYPE_IDS = {name: number for number, name in enumerate(TYPES, start=2)}


def encode(*values):
    content = b""
    for value in values:
        if isinstance(value, str):
            content += b"\3" + encode(len(value.encode())) + value.encode()
        elif isinstance(value, bytes):
            content += value
        else:
            content += bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode(value >> 7)
    return content


def event(*values):
    """The size is padded to four bytes, as the JDK pads it."""
    body = encode(*values)
    size = len(body) + 4
    return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]) + body


class ChunkBuilder:
    def __init__(self, types=TYPES):
        self._types = types
        self._events = []
        self._pools = {}

    def setting(self, type_name, **values):
        for name, value in values.items():
            self._events.append(event(TYPE_IDS["jdk.ActiveSetting"], 0, TYPE_IDS[type_name], name, value))
        return self

    def add(self, type_name, thread, stack, *rest):
        """A stack is `root;caller;leaf`, each `Class.method`, or `library!function` as async-profiler has them."""
        frames = [encode(self._method(name), 7, 0) for name in reversed(stack.split(";"))]
        stack_id = self.constant("jdk.types.StackTrace", len(frames), *frames)
        thread_id = self.constant("java.lang.Thread", thread)
        self._events.append(event(TYPE_IDS[type_name], len(self._events), thread_id, stack_id, *rest))
        return self

    def state(self, name):
        return self.constant("jdk.types.ThreadState", f"STATE_{name}")

    def java_class(self, name):
        return self.constant("java.lang.Class", self.constant("jdk.types.Symbol", name))

    def constant(self, type_name, *values):
        return self._pools.setdefault(type_name, Ids())[encode(*values)]

    def build(self, ticks_per_second=10**9):
        pools = [
            encode(TYPE_IDS[name], len(pool), *(encode(key, value) for value, key in pool.items()))
            for name, pool in self._pools.items()
        ]
        events, metadata, pool = b"".join(self._events), self._metadata(), event(1, 0, 0, 0, 0, len(pools), *pools)
        offset = 68 + len(events)
        size = offset + len(metadata) + len(pool)
        header = (b"FLR\0", 2, 0, size, size - len(pool), offset, 1_775_001_600 * 10**9, 10**10, 0, ticks_per_second)
        return struct.pack(">4sHH7Q4x", *header) + events + metadata + pool

    def _method(self, name):
        is_native = "!" in name
        owner, _, method = name.rpartition("!" if is_native else ".")
        symbols = (self.constant("jdk.types.Symbol", text) for text in (method, "()L;" if is_native else "()V"))
        return self.constant("jdk.types.Method", self.java_class(owner), *symbols)

    def _metadata(self):
        strings = Ids(first=0)

        def element(tag, attributes, children=()):
            pairs = (strings[str(text)] for pair in attributes.items() for text in pair)
            return encode(strings[tag], len(attributes), *pairs, len(children), *children)

        def field(text):
            name, kind = text.split(":")
            marks = {"*": {"constantPool": "true"}, "[": {"dimension": 1}}.get(kind[0], {})
            return element("field", {"name": name, "class": TYPE_IDS[kind.lstrip("*[")], **marks})

        classes = [
            element("class", {"name": name, "id": TYPE_IDS[name]}, [field(text) for text in fields.split()])
            for name, fields in self._types.items()
        ]
        root = element("root", {}, [element("metadata", {}, classes)])
        return event(0, 0, 0, 0, len(strings), *strings, root)
