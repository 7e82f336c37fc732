"""Write binary HPROF as Android's reader wants it: 4-byte ids, and every definition before its use."""

import struct

from hang_assets.errors import UsageError
from hang_assets.exports.hprof_recording import made_writable
from hang_assets.exports.ids import Ids
from hang_assets.sources.profilers.hprof import JavaFrame, Recording, Tag, ThreadEnd, ThreadStart, Trace

MAX_COUNT = 2**32 - 1
MAX_DEPTH = 2**15 - 1

_MAGIC = b"JAVA PROFILE 1.0.2\0"
_ID_SIZE = 4
_ID_MASK = 2**32 - 1


def write_binary(recording: Recording) -> bytes:
    """Keep the start time, flags, depth, thread history and samples. Several tables of samples become one."""
    recording = made_writable(recording)
    total = recording.counts.total()
    if total > MAX_COUNT:
        raise UsageError(f"binary HPROF holds at most {MAX_COUNT:,} counts, and this has {total:,}; use pprof")
    if recording.depth > MAX_DEPTH:
        raise UsageError(f"binary HPROF holds at most {MAX_DEPTH:,} frames a stack; use pprof")
    if max((*recording.traces, *recording.latest_events), default=0) > _ID_MASK:
        raise UsageError("cannot write binary HPROF: a thread or trace has an id of more than 32 bits")

    writer = _RecordWriter()
    writer.write(Tag.CONTROL_SETTINGS, struct.pack(">IH", recording.flags, recording.depth))
    for event in recording.thread_history:
        writer.write_thread_event(event)
    for trace_id, trace in recording.traces.items():
        writer.write_trace(trace_id, trace)
    if total:
        rows = b"".join(_words(count, trace_id) for trace_id, count in recording.counts.items())
        writer.write(Tag.CPU_SAMPLES, _words(total, len(recording.counts)) + rows)
    return _MAGIC + struct.pack(">IQ", _ID_SIZE, recording.start_ms) + writer.output


class _RecordWriter:
    """Write each string, class and frame just before the first record that needs it."""

    def __init__(self) -> None:
        self.output = bytearray()
        self._strings = Ids[str]()
        self._classes = Ids[str]()
        self._frames = Ids[JavaFrame]()

    def write(self, tag: Tag, body: bytes) -> None:
        self.output += struct.pack(">BII", tag, 0, len(body)) + body

    def write_thread_event(self, event: ThreadStart | ThreadEnd) -> None:
        if isinstance(event, ThreadEnd):
            self.write(Tag.END_THREAD, _words(event.thread))
        else:
            names = map(self._string, (event.name, event.group, event.parent_group))
            self.write(Tag.START_THREAD, _words(event.thread, event.object_id & _ID_MASK, 0, *names))

    def write_trace(self, trace_id: int, trace: Trace) -> None:
        self.write(Tag.TRACE, _words(trace_id, trace.thread, len(trace.frames), *map(self._frame, trace.frames)))

    def _string(self, text: str | None) -> int:
        if text is None:
            return 0
        if text not in self._strings:
            self.write(Tag.STRING, _words(self._strings[text]) + text.encode(errors="surrogateescape"))
        return self._strings[text]

    def _class(self, name: str) -> int:
        if name not in self._classes:
            self.write(Tag.LOAD_CLASS, _words(self._classes[name], 0, 0, self._string(name)))
        return self._classes[name]

    def _frame(self, frame: JavaFrame) -> int:
        if frame not in self._frames:
            ids = self._frames[frame], self._string(frame.method), 0, self._string(frame.file)
            self.write(Tag.FRAME, _words(*ids, self._class(frame.class_name)) + struct.pack(">i", frame.line))
        return self._frames[frame]


def _words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)
