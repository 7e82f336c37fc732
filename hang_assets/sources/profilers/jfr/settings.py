"""Read what the recorder was told to record, and how often."""

import re

from hang_assets.sources.profilers.jfr.chunks import Chunk

EXECUTION_SAMPLE = "jdk.ExecutionSample"

_PERIOD = re.compile(r"(\d{1,18}) ?(ns|us|ms|s)?")
_NANOSECONDS = {None: 1, "ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}

# async-profiler samples on a clock for these events. For any other, its interval counts that event.
_CLOCK_EVENTS = ("", "cpu", "itimer", "ctimer", "cpu-clock")
# It writes an interval of 0 where it used these.
_DEFAULT_CPU_NS, _DEFAULT_WALL_NS = 10 * 10**6, 50 * 10**6


class RecorderSettings:
    """A chunk that repeats no setting is under those of the chunk before it."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], str] = {}

    def update(self, chunk: Chunk) -> None:
        events = sorted(chunk.events("jdk.ActiveSetting"), key=lambda event: event["startTime"])
        values = {
            (chunk.types[event["id"]].name, chunk.text(event["name"])): chunk.text(event["value"])
            for event in events
            if event["id"] in chunk.types
        }
        self._values = values or self._values

    def is_enabled(self, type_name: str) -> bool:
        return self._values.get((type_name, "enabled")) == "true"

    @property
    def samples_only_wall_clock(self) -> bool:
        return self._event == "wall" or (not self._event and self._period("wall") is not None)

    @property
    def cpu_interval_ns(self) -> int | None:
        interval = self._period("interval")
        if interval is None:
            return self._period("period") or None
        is_clock = self._event in _CLOCK_EVENTS and not self.samples_only_wall_clock
        return (interval or _DEFAULT_CPU_NS) if is_clock else None

    @property
    def wall_interval_ns(self) -> int | None:
        if self.samples_only_wall_clock:
            return self._period("wall") or self._period("interval") or _DEFAULT_WALL_NS
        return None if self._period("wall") is None else self._period("wall") or _DEFAULT_WALL_NS

    @property
    def _event(self) -> str:
        return self._values.get(("jdk.ActiveRecording", "event"), "")

    def _period(self, name: str) -> int | None:
        match = _PERIOD.fullmatch(self._values.get((EXECUTION_SAMPLE, name), ""))
        return int(match[1]) * _NANOSECONDS[match[2]] if match else None
