"""Read one event of `perf script`. Each event is a measure of its own, so that two are never added."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.lines import numbered_lines
from hang_assets.sources.profilers.perf.script import Script
from hang_assets.sources.profilers.perf.syntax import RAW_MAGIC
from hang_assets.sources.profilers.weighing.frames import make_annotations
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.labels import PLATFORM
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.units import Unit

_CLOCKS = ("cpu-clock", "task-clock")
_IN_NANOSECONDS = (*_CLOCKS, "offcpu-time")
_LIKELY_DEFAULTS = (*_CLOCKS, "cycles", "cpu-cycles")

# A machine with two kinds of core counts one event on each: `cpu_core/cycles/` and `cpu_atom/cycles/`.
_ON_ONE_KIND_OF_CORE = re.compile(r"(?:cpu_core|cpu_atom|cpu_lowpower|armv\d\w*)/([^/]+)/(\w*)")
# These are settings, as in `cpu-clock/freq=199/`, and modifiers, as in `cycles:ppp`.
_SETTINGS = re.compile(r"(?<=\w)/(?:freq|period|call-graph|max-stack)=[^/]*/\w*$|:[ukhIGHpPSDWebR]*$")


class _Reading(NamedTuple):
    """A reading says how a measure is had from the text."""

    events: list[str]
    unit: Unit


def read(stream: io.BufferedReader, request: Request) -> Profile:
    if stream.peek(len(RAW_MAGIC[0])).startswith(RAW_MAGIC):
        raise UnreadableInputError(
            "it is perf's own binary file. Where it was recorded, run: perf script --header -i perf.data > perf.txt"
        )
    script = Script(numbered_lines(stream))
    if not script.events:
        raise UnreadableInputError("the output of `perf script` has no samples")
    readings = _readings(script)
    units = {name: reading.unit for name, reading in readings.items()}
    why_no_hangs = "perf sees a thread only while it runs, and not where a task ends"
    tally = Tally("perf", request, units, "this perf script", why_no_hangs)
    names, unit = readings[tally.measure]
    for event in map(script.events.__getitem__, names):
        for (thread, rows), count in event.counts.items():
            period = event.periods[thread, rows]
            weight = count if unit == "samples" else round(period / 1000) if unit == "ms" else period
            tally.add(tuple(map(script.frames.__getitem__, rows)), weight, count, make_annotations(thread=thread))
    return tally.to_profile(
        recorded=script.recorded,
        duration_ms=round((script.last_second - script.first_second) * 1000, 6),
        labels={PLATFORM: "Linux", "host": script.host},
        losses=["perf lost samples"] if script.has_lost_samples else [],
    )


def _readings(script: Script) -> dict[str, _Reading]:
    """Return the measures, the default first. `samples` counts the default's event."""
    readings: dict[str, _Reading] = {}
    groups = _group(script.events)
    for name in sorted(groups, key=lambda name: (*(_plain(name) != likely for likely in _LIKELY_DEFAULTS), name)):
        events, is_first = groups[name], not readings
        unit: Unit = "ms" if _plain(name) in _IN_NANOSECONDS else "events"
        if not all(script.events[event].has_periods for event in events):
            unit = "samples"
        if is_first and unit == "ms" and _plain(name) in _CLOCKS:
            readings["time"] = _Reading(events, unit)
        elif name and not (is_first and unit == "samples" and _plain(name) in _LIKELY_DEFAULTS):
            readings[name] = _Reading(events, unit)
        readings.setdefault("samples", _Reading(events, "samples"))
    return readings


def _group(events: Iterable[str]) -> dict[str, list[str]]:
    """Name each event without its settings, unless that would make one of two."""
    by_full_name = defaultdict(list)
    for event in events:
        on_one_core = _ON_ONE_KIND_OF_CORE.fullmatch(event)
        by_full_name[":".join(filter(None, on_one_core.groups())) if on_one_core else event].append(event)
    plain_names = [_plain(name) for name in by_full_name]
    return {
        plain if plain_names.count(plain) == 1 else name: group
        for plain, (name, group) in zip(plain_names, by_full_name.items(), strict=True)
    }


def _plain(event: str) -> str:
    return _SETTINGS.sub("", event)
