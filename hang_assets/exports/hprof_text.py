"""Write text HPROF, with the header line by which tools made for the JDK's agent recognise it."""

from collections.abc import Iterator

from hang_assets.exports.hprof_recording import made_writable
from hang_assets.sources.profilers.decoding.wall_clock import EPOCH, from_unix_ms
from hang_assets.sources.profilers.hprof import DATE_FORMAT, NATIVE_LINE, JavaFrame, Recording, ThreadEnd, ThreadStart
from hang_assets.sources.profilers.weighing.frames import NO_STACK
from hang_assets.text import printable

_EMPTY_STACK = (JavaFrame.named(NO_STACK[0]),)


def write_text(recording: Recording) -> bytes:
    """The text form has no place for flags, depth, parent groups or fractions of a second. Its dates are in UTC."""
    return "".join(f"{line}\n" for line in _lines(made_writable(recording))).encode()


def _lines(recording: Recording) -> Iterator[str]:
    date = (from_unix_ms(recording.start_ms) or EPOCH).strftime(DATE_FORMAT)
    yield f"JAVA PROFILE 1.0.1, created {date}"
    yield ""
    yield from map(_thread_line, recording.thread_history)
    for trace_id, trace in recording.traces.items():
        yield f"TRACE {trace_id}: (thread={trace.thread})"
        yield from map(_frame_line, trace.frames or _EMPTY_STACK)

    total = recording.counts.total()
    yield f"CPU SAMPLES BEGIN (total = {total}) {date}"
    yield "rank   self  accum   count trace method"
    so_far = 0
    for rank, (trace_id, count) in enumerate(recording.counts.items(), start=1):
        so_far += count
        leaf = printable((recording.traces[trace_id].frames or _EMPTY_STACK)[0].name)
        yield f"{rank:4} {count / total:6.2%} {so_far / total:6.2%} {count:7} {trace_id:5} {leaf}"
    yield "CPU SAMPLES END"


def _thread_line(event: ThreadStart | ThreadEnd) -> str:
    if isinstance(event, ThreadEnd):
        return f"THREAD END (id = {event.thread})"
    names = printable(f'name="{event.name or ""}", group="{event.group or ""}"')
    return f"THREAD START (obj={event.object_id:x}, id = {event.thread}, {names})"


def _frame_line(frame: JavaFrame) -> str:
    if frame.line == NATIVE_LINE:
        location = "Native Method"
    else:
        location = f"{frame.file or '<Unknown Source>'}:{frame.line if frame.line >= 0 else 'Unknown line'}"
    return "\t" + printable(f"{frame.name}({location})")
