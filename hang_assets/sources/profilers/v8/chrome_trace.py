"""Gathers the CPU profiles that a Chrome trace holds in pieces."""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.v8.cpu import Timeline, build_timeline
from hang_assets.sources.profilers.v8.schema import EventArgs, ProfileData, Time, TraceEvent, TraceId, TraceMetadata
from hang_assets.sources.profilers.weighing.frames import make_annotations
from hang_assets.stacks.profile import Annotations


def find_timelines(events: Sequence[TraceEvent]) -> list[Timeline]:
    by_name: defaultdict[str | None, list[TraceEvent]] = defaultdict(list)
    for event in events:
        by_name[event.name].append(event)
    processes = {event.pid: _args(event).name for event in by_name["process_name"]}
    threads = {(event.pid, event.tid): _args(event).name for event in by_name["thread_name"]}

    def annotations(pid: TraceId, tid: TraceId) -> Annotations:
        return make_annotations(process=processes.get(pid), thread=threads.get((pid, tid)))

    # A chunk's own tid is the sampler's; the thread that was sampled is on the Profile event.
    sampled_threads = {(event.pid, event.id): event.tid for event in by_name["Profile"]}
    chunks: defaultdict[tuple[TraceId, TraceId], list[ProfileData]] = defaultdict(list)
    for event in sorted(by_name["ProfileChunk"], key=lambda event: msgspec.json.decode(event.ts, type=Time)):
        chunks[event.pid, event.id].append(_args(event).data or ProfileData())

    timelines = [_join(parts, annotations(key[0], sampled_threads.get(key))) for key, parts in chunks.items()]
    for event in by_name["CpuProfile"]:
        timelines.append(_join([_args(event).data or ProfileData()], annotations(event.pid, event.tid)))
    if not timelines and not sampled_threads:
        raise UnreadableInputError("the trace holds no CPU profile; record it with JavaScript samples turned on")
    return timelines


def recorded_at(metadata: msgspec.Raw) -> dt.datetime | None:
    """The start time that DevTools saves. Other tracers put what they like in the metadata."""
    try:
        start = msgspec.json.decode(metadata, type=TraceMetadata).start_time
        return start.astimezone(dt.UTC) if start else None
    except (msgspec.ValidationError, OverflowError):
        return None


def _args(event: TraceEvent) -> EventArgs:
    return msgspec.json.decode(event.args, type=EventArgs)


def _join(parts: Sequence[ProfileData], annotations: Annotations) -> Timeline:
    deltas = (delta for part in parts for delta in part.time_deltas or part.cpu_profile.time_deltas)
    return build_timeline(
        (node for part in parts for node in part.cpu_profile.nodes),
        [sample for part in parts for sample in part.cpu_profile.samples],
        itertools.accumulate(deltas),
        annotations,
    )
