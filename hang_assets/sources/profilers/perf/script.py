"""Sum the samples of `perf script` by event, thread and stack, a line at a time."""

import contextlib
import datetime as dt
import functools
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.lines import quote
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.perf.syntax import INLINED, SAMPLE, SOURCE_LINE, is_comment, parse_frame
from hang_assets.sources.profilers.weighing.frames import UNKNOWN, make_frame, storable
from hang_assets.sources.profilers.weighing.tally import check_size
from hang_assets.stacks.profile import MAX_DEPTH, Frame

MAX_EVENTS = 1000

_CACHED_LINES = 2**17
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CAPTURED = re.compile(r"# captured on *: \w+ (\w{3}) +(\d\d?) (\d\d):(\d\d):(\d\d) (\d{4})")
_REFERENCE_TIME = re.compile(r"# reference time: .{0,40} = (\d{1,12})\.\d+ \(TOD\)")
_HOST = re.compile(r"# hostname *: (\S{1,255})")


@dataclass
class EventSums:
    """This holds what was seen of one event. Both sums are by the thread's name and the stack, root first."""

    counts: defaultdict[tuple[str, tuple[int, ...]], int] = field(default_factory=lambda: defaultdict(int))
    periods: defaultdict[tuple[str, tuple[int, ...]], int] = field(default_factory=lambda: defaultdict(int))
    has_periods: bool = True
    idle_samples: int = 0


class Script:
    def __init__(self, lines: Iterable[tuple[int, str]]) -> None:
        self.events: defaultdict[str, EventSums] = defaultdict(EventSums)
        self.recorded: dt.datetime | None = None
        self.host = ""
        self.has_lost_samples = False
        self.first_second, self.last_second = math.inf, -math.inf
        self._rows: defaultdict[Frame, int] = defaultdict(itertools.count().__next__)
        self._frames_in_all = 0
        self._parse_frame = functools.lru_cache(_CACHED_LINES)(parse_frame)
        self._read(lines)
        self.frames = list(self._rows)
        """Stacks are indexes into these."""

    def _read(self, lines: Iterable[tuple[int, str]]) -> None:
        sample: re.Match[str] | None = None
        stack: list[tuple[str, Frame]] = []
        line = ""
        for number, copied in lines:
            line = copied.replace("\xa0", " ")  # A web page turns spaces into no-break ones.
            # perf starts a frame with a tab. Copied text may have lost it, so frames are tried again below.
            if sample and line.startswith("\t") and (frame := self._parse_frame(line)):
                stack.append(frame)
            elif not line.strip():
                continue
            elif is_comment(line):
                self._read_comment(line)
            elif match := SAMPLE.match(line):
                self._add(sample, stack)
                sample, stack = match, []
            elif sample and (source := SOURCE_LINE.fullmatch(line)) and not self._is_frame_with_module(line):
                _place(stack or _frames_on_first_line(sample, stack), source)
            elif (
                sample
                and (frame := self._parse_frame(line))
                and (line[0].isspace() or frame[1].lib or frame[1] == UNKNOWN)
            ):
                stack.append(frame)
            else:
                shown = "it has a terminal's colour codes" if "\x1b[" in line else quote(line)
                raise UnreadableInputError(f"line {number} is not a sample or a frame of `perf script`: {shown}")
            if len(stack) > MAX_DEPTH:
                check_size(len(stack))
        # Where frames have modules, a whole line ends with one, or is a source line.
        if (
            line.strip()
            and len(stack) > 1
            and stack[-2][1].lib
            and not (line.rstrip().endswith(")") or SOURCE_LINE.fullmatch(line))
        ):
            raise UnreadableInputError("the output of `perf script` is cut off in the middle of a line")
        self._add(sample, stack)

    def _is_frame_with_module(self, line: str) -> bool:
        frame = self._parse_frame(line)
        return bool(frame and frame[1].lib not in ("", INLINED))

    def _read_comment(self, line: str) -> None:
        if host := _HOST.match(line):
            self.host = host[1]
        elif reference := _REFERENCE_TIME.match(line):
            self.recorded = from_unix_ms(int(reference[1]) * 1000)
        elif captured := _CAPTURED.match(line):
            # It is local time, in a zone that the text does not name. The day is the one that the user saw.
            with contextlib.suppress(ValueError):
                day, hour, minute, second, year = map(int, captured.groups()[1:])
                month = _MONTHS.index(captured[1]) + 1
                self.recorded = dt.datetime(year, month, day, hour, minute, second, tzinfo=dt.UTC)

    def _add(self, sample: re.Match[str] | None, stack: list[tuple[str, Frame]]) -> None:
        if not sample:
            return
        name = sample["event"] or ""
        # Options such as --show-task-events print records that are no samples.
        if (record := name or sample.string[sample.end() :].lstrip()).startswith("PERF_RECORD_"):
            self.has_lost_samples |= record.startswith("PERF_RECORD_LOST")
            return
        if sample["seconds"]:
            seconds = float(sample["seconds"])
            self.first_second, self.last_second = min(self.first_second, seconds), max(self.last_second, seconds)
        event = self.events[name]
        if len(self.events) > MAX_EVENTS:
            raise UnreadableInputError(f"the output of `perf script` has more than {MAX_EVENTS:,} kinds of event")
        event.has_periods &= sample["period"] is not None
        if sample["thread"] == "0":
            event.idle_samples += 1
            return
        key = sample["command"], self._root_first(stack or _frames_on_first_line(sample, stack))
        if key not in event.counts:
            self._frames_in_all += len(stack)
            check_size(len(stack), self._frames_in_all)
        event.counts[key] += 1
        event.periods[key] += int(sample["period"] or 0)

    def _root_first(self, stack: list[tuple[str, Frame]]) -> tuple[int, ...]:
        rows = []
        caller_address = lib = ""
        for address, frame in reversed(stack):
            if frame.lib == INLINED:  # It is in the same module as the function that has its address.
                frame = frame._replace(lib=lib if address == caller_address else "")
            caller_address, lib = address, frame.lib
            rows.append(self._rows[frame])
        return tuple(rows)


def _frames_on_first_line(sample: re.Match[str], stack: list[tuple[str, Frame]]) -> list[tuple[str, Frame]]:
    """Without call graphs, a sample's one frame ends its line. Add that to the empty stack, and return the stack."""
    if frame := parse_frame(sample.string[sample.end() :]):
        stack.append(frame)
    return stack


def _place(stack: list[tuple[str, Frame]], source: re.Match[str]) -> None:
    """Give the last frame its file and line."""
    if stack:
        address, frame = stack[-1]
        lib = INLINED if "(inlined)" in source.string else frame.lib
        file = source["file"] if source["file"] not in (None, "??") else ""
        stack[-1] = address, make_frame(frame.name, lib, storable(file), int(source["line"] or 0))
