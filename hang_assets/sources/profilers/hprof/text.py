"""Read text HPROF. Only whole patterns are matched, since the JDK's preamble has lines that start like records."""

import datetime as dt
import functools
import io
import re
from collections.abc import Iterator

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.lines import numbered_lines, quote
from hang_assets.sources.profilers.hprof.recording import (
    NATIVE_LINE,
    NO_THREAD,
    UNKNOWN_LINE,
    JavaFrame,
    Recording,
    ThreadEnd,
    ThreadStart,
    Trace,
)

DATE_FORMAT = "%a %b %d %H:%M:%S %Y"

_NUMBER = "([0-9]{1,19})"
_HEADER = re.compile(r"JAVA PROFILE 1\.0\.\d, created (.*)")
_THREAD_START = re.compile(rf'THREAD START \(obj=(-?[0-9a-f]{{1,16}}), id = {_NUMBER}, name="(.*)"\)')
_THREAD_END = re.compile(rf"THREAD END \(id = {_NUMBER}\)")
_TRACE = re.compile(rf"TRACE {_NUMBER}:(?: \(thread={_NUMBER}\))?")
_TABLE = re.compile(rf"CPU SAMPLES BEGIN \(total = {_NUMBER}\) ?(.*)")
# The count and the trace follow the last percentage, whose spelling depends on the locale.
_ROW = re.compile(rf"[^%]*%[^%]*%\s*{_NUMBER}\s+{_NUMBER}(?:\s.*)?")
_OTHER_TABLE = re.compile(r"(HEAP DUMP|SITES|CPU TIME \(ms\)|MONITOR TIME) BEGIN")
_LINE_NUMBER = re.compile("[0-9]{1,9}")
_UNKNOWN_FILES = ("Unknown Source", "<Unknown Source>")
_EMPTY_STACK = "<empty>"


def read_text(stream: io.BufferedReader) -> Recording:
    """The file's dates have no zone, and are taken as UTC."""
    recording = Recording()
    lines = ((number, line.rstrip()) for number, line in numbered_lines(stream) if line.strip())
    shared_frame = functools.cache(_parse_frame)
    object_id_base = 10  # Android's. The JDK, which alone writes a header, uses 16.
    has_samples = False
    other_table = None
    trace: re.Match[str] | None = None
    frames: list[JavaFrame] = []
    for number, line in lines:
        if trace and line[0] in " \t":
            if line.lstrip() != _EMPTY_STACK:
                frames.append(shared_frame(line.lstrip()))
            continue
        if trace:
            recording.add_trace(int(trace[1]), Trace(int(trace[2] or NO_THREAD), tuple(frames)))
            frames.clear()
        if trace := _TRACE.fullmatch(line):
            continue
        if match := _THREAD_START.fullmatch(line):
            recording.add_thread_event(_thread_start(match, object_id_base))
        elif match := _THREAD_END.fullmatch(line):
            recording.add_thread_event(ThreadEnd(int(match[1])))
        elif match := _HEADER.fullmatch(line):
            recording.start_ms, object_id_base = _unix_ms(match[1]), 16
        elif match := _TABLE.fullmatch(line):
            recording.start_ms = recording.start_ms or _unix_ms(match[2])
            recording.declared_total += int(match[1])
            _read_rows(lines, recording)
            has_samples = True
        elif match := _OTHER_TABLE.match(line):
            other_table = match[1]
        elif recording.traces and not other_table:
            raise UnreadableInputError(f"line {number} is not an HPROF record: {quote(line)}")
    if not has_samples and other_table:
        raise UnreadableInputError(f"the HPROF file has {other_table} but no CPU samples; record with cpu=samples")
    if not has_samples or trace:
        raise UnreadableInputError("the HPROF file ends before its CPU samples")
    return recording


def _read_rows(lines: Iterator[tuple[int, str]], recording: Recording) -> None:
    for number, line in lines:
        if line == "CPU SAMPLES END":
            return
        if row := _ROW.fullmatch(line):
            recording.add_samples(int(row[2]), int(row[1]))
        elif not line.lstrip().startswith("rank"):
            raise UnreadableInputError(f"line {number} is not a row of CPU samples: {quote(line)}")
    raise UnreadableInputError("the HPROF file is cut off inside its table of CPU samples")


def _thread_start(match: re.Match[str], object_id_base: int) -> ThreadStart:
    # Names are not escaped, so only the last such separator can be trusted.
    name, separator, group = match[3].rpartition('", group="')
    object_id = int(match[1], object_id_base if match[1].lstrip("-").isdigit() else 16)
    return ThreadStart(int(match[2]), object_id, name if separator else match[3], group if separator else None)


def _parse_frame(text: str) -> JavaFrame:
    """Parse `class.method(File.java:12)`, where the line, or the file too, may be unknown."""
    name, bracket, location = text.removesuffix(")").rpartition("(")
    if not bracket:
        return JavaFrame.named(text)
    if location == "Native Method":
        return JavaFrame.named(name, None, NATIVE_LINE)
    file, _, line = location.partition(":")
    line_number = int(line) if _LINE_NUMBER.fullmatch(line) else UNKNOWN_LINE
    return JavaFrame.named(name, None if file in _UNKNOWN_FILES else file, line_number)


def _unix_ms(date: str) -> int:
    try:
        return max(0, int(dt.datetime.strptime(date, DATE_FORMAT).replace(tzinfo=dt.UTC).timestamp()) * 1000)
    except ValueError:
        return 0  # Android names days and months in the device's language.
