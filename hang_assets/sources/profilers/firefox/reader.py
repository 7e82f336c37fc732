"""Check a Firefox Profiler file's version, and weigh its threads."""

import io
from collections.abc import Iterator, Mapping

import msgspec
import numpy as np

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import CamelCase, decoding, read_document
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.firefox import gecko, processed
from hang_assets.sources.profilers.firefox.recording import FirefoxRecording, FirefoxThread, Meta, Samples
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.sleep import is_asleep
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.sources.profilers.weighing.timeline import Stack, Task, Timeline
from hang_assets.stacks.columns import Floats, Mask
from hang_assets.stacks.labels import PLATFORM
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.units import MICROSECONDS_PER_MS

_MEASURES_BY_WEIGHT_TYPE = {
    "samples": ("time", "wall", "samples"),
    "tracing-ms": ("time", "wall"),
    "bytes": ("allocated",),
}
_PLATFORMS = {"Windows": "Windows", "Mac OS": "Darwin", "macOS": "Darwin", "Android": "Android", "Linux": "Linux"}
_CPU_UNITS_PER_MS = {"ns": 10**6, "µs": 1000}
_SHARE_ASLEEP = 0.1
_NO_NODE = -1
_SAME_EVENT_US = 500
_NO_HANGS = "it has no event delays, which Firefox records for its main threads"


class _Head(CamelCase):
    meta: Meta | None = None
    profile: msgspec.Raw = msgspec.Raw()
    """Old DevTools wraps the profile in this."""


def read(stream: io.BufferedReader, request: Request) -> Profile:
    try:
        with decoding("a Firefox Profiler file"):
            meta, recording = _decode(read_document(stream))
        return _weigh(meta, recording, request)
    except IndexError as error:
        raise UnreadableInputError("a table of the Firefox Profiler file names a row that is not there") from error


def _decode(content: bytes | msgspec.Raw) -> tuple[Meta, FirefoxRecording]:
    head = msgspec.json.decode(content, type=_Head)
    if not head.meta and head.profile:
        content, head = head.profile, msgspec.json.decode(head.profile, type=_Head)
    if not (meta := head.meta):
        raise UnreadableInputError("the JSON is not a Firefox Profiler file: it has no `meta`")
    if meta.preprocessed_profile_version is None:
        _refuse_newer("Gecko", meta.version, gecko.NEWEST_VERSION)
        return meta, gecko.read_recording(content)
    _refuse_newer("processed", meta.preprocessed_profile_version, processed.NEWEST_VERSION)
    return meta, processed.read_recording(content)


def _refuse_newer(layout: str, version: int, newest: int) -> None:
    """Tables move between versions, so a newer file could be misread without an error."""
    if version > newest:
        raise UnreadableInputError(
            f"it has version {version} of the Firefox Profiler's {layout} format, which is newer than the last that "
            f"can be read, {newest}. Upgrade Hang Assets"
        )


def _weigh(meta: Meta, recording: FirefoxRecording, request: Request) -> Profile:
    threads = [thread for thread in recording.threads if thread.samples.stack]
    offered = dict.fromkeys(measure for thread in threads for measure in _measures(thread.samples))
    tally = Tally("firefox-profiler", request, list(offered) or ["time"], "this Firefox Profiler file", _NO_HANGS)
    stacks = _sampled_stacks(recording)
    # Some tools write zeros in place of the CPU time that they do not know.
    knows_cpu = any(any(thread.samples.cpu_delta or ()) for thread in threads)
    longest_ms = 0.0
    for thread in threads:
        if tally.measure not in _measures(thread.samples):
            continue
        timeline, is_counted = _timeline(thread, stacks, recording, meta, tally.measure)
        longest_ms = max(longest_ms, float(np.ptp(timeline.starts)) / MICROSECONDS_PER_MS + meta.interval)
        if tally.measure == "hangs":
            timeline.add_hangs(tally, _hangs(timeline, thread.samples, meta, request))
            continue
        if tally.measure == "time" and knows_cpu and thread.samples.cpu_delta:
            is_counted &= ~_used_no_cpu(thread.samples, meta)
        timeline.add_weights(tally, is_counted)
    start, end = meta.profiling_start_time, meta.profiling_end_time
    return tally.to_profile(
        recorded=from_unix_ms(round(meta.start_time + (start or 0))) if meta.start_time else None,
        duration_ms=end - start if start is not None and end is not None else longest_ms,
        labels={PLATFORM: next((name for word, name in _PLATFORMS.items() if word in (meta.oscpu or "")), "")},
    )


def _used_no_cpu(samples: Samples, meta: Meta) -> Mask:
    """A thread that woke only for a moment is asleep. Windows counts cycles, of which only 0 says so."""
    units_per_ms = _CPU_UNITS_PER_MS.get(meta.sample_units.cpu_delta if meta.sample_units else "", 0)
    return np.array(samples.cpu_delta, np.float64) <= _SHARE_ASLEEP * meta.interval * units_per_ms


def _measures(samples: Samples) -> tuple[str, ...]:
    measures = _MEASURES_BY_WEIGHT_TYPE[samples.weight_type or "samples"]
    return (*measures, "hangs") if any(samples.event_delay or samples.responsiveness or ()) else measures


def _sampled_stacks(recording: FirefoxRecording) -> dict[int, Stack]:
    nodes = {thread.nodes[row] for thread in recording.threads for row in set(thread.samples.stack) if row is not None}
    leaves = recording.leaf_frames
    stacks = recording.tree.stacks(nodes)
    return {_NO_NODE: ()} | {node: (*stack[:-1], leaves[node]) if node in leaves else stack for node, stack in stacks}


def _timeline(
    thread: FirefoxThread, stacks: Mapping[int, Stack], recording: FirefoxRecording, meta: Meta, measure: str
) -> tuple[Timeline, Mask]:
    """Return the thread's samples, and which of them count as far as their stacks tell."""
    samples = thread.samples
    weights = np.array(samples.weight, np.float64) if samples.weight else np.ones(len(samples.stack))
    if (weights < 0).any():
        raise UnreadableInputError("it has negative weights, as a comparison has. Give the profiles that were compared")
    if measure in ("time", "wall", "hangs"):
        weights *= MICROSECONDS_PER_MS * (1 if samples.weight_type == "tracing-ms" else meta.interval)
    times: Floats = np.array(samples.time) if samples.time else np.cumsum(samples.time_deltas or [])
    distinct, stack_of = np.unique(
        [_NO_NODE if row is None else thread.nodes[row] for row in samples.stack], return_inverse=True
    )
    nodes = distinct.tolist()
    timeline = Timeline(
        [stacks[node] for node in nodes], stack_of, times * MICROSECONDS_PER_MS, weights, thread.annotations
    )
    is_idle = timeline.where(
        measure == "time" and (node in recording.idle_nodes or is_asleep(stacks[node])) for node in nodes
    )
    return timeline, ~is_idle


def _hangs(timeline: Timeline, samples: Samples, meta: Meta, request: Request) -> Iterator[Task]:
    """A sample's delay is how long ago the running event was queued, so the samples of one event share that moment.

    Part of the delay may have passed behind other events, so a task starts no sooner than the sample before it.
    """
    delays = np.nan_to_num(np.array(samples.event_delay or samples.responsiveness, np.float64)) * MICROSECONDS_PER_MS
    times = timeline.starts
    firsts = np.flatnonzero(np.abs(np.diff(times - delays, prepend=-np.inf)) > _SAME_EVENT_US)
    lasts = np.append(firsts[1:], len(times)) - 1
    earliest = np.append(times[0] - meta.interval * MICROSECONDS_PER_MS, times)[firsts]
    lengths = np.minimum(delays[lasts], times[lasts] - earliest)
    for first, last, length in zip(firsts.tolist(), lasts.tolist(), lengths.tolist(), strict=True):
        if request.is_hang(length):
            yield Task(first, last + 1, length)
