"""Prepare what both HPROF writers write."""

import dataclasses
import datetime as dt
import functools
from collections import Counter

from hang_assets.errors import UsageError
from hang_assets.exports.ids import Ids
from hang_assets.exports.spelling import frame_text
from hang_assets.sources.profilers.decoding.wall_clock import EPOCH
from hang_assets.sources.profilers.hprof import NO_THREAD, JavaFrame, Recording, ThreadStart, Trace
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.units import weight_per_unit

_FIRST_TRACE_ID = 300_001
_FIRST_THREAD_ID = 200_001

# Android's reader refuses a trace whose thread is not in the history, even the JDK's stand-in for "any thread".
_ALL_THREADS = ThreadStart(NO_THREAD, 0, "(all threads)", "main")


def to_recording(profile: Profile) -> Recording:
    """A count is one of the profile's unit: a millisecond, a sample or a byte. Rounding keeps the total."""
    threads = Ids[str](first=_FIRST_THREAD_ID)
    java_frame = functools.cache(lambda frame: JavaFrame.named(frame_text(frame)))
    weights: Counter[Trace] = Counter()
    for sample in sorted(profile.samples):
        name = dict(sample.annotations).get("thread")
        frames = tuple(map(java_frame, reversed(sample.stack)))
        weights[Trace(threads[name] if name else NO_THREAD, frames)] += sample.weight

    recording = Recording(
        start_ms=max(0, (profile.recorded - EPOCH) // dt.timedelta(milliseconds=1)) if profile.recorded else 0,
        depth=max((len(trace.frames) for trace in weights), default=0),
    )
    for object_id, (name, thread) in enumerate(threads.items(), start=1):
        recording.add_thread_event(ThreadStart(thread, object_id, name, "main"))
    scale = weight_per_unit(profile.unit)
    weight_so_far = count_so_far = 0
    for trace_id, (trace, weight) in enumerate(weights.items(), start=_FIRST_TRACE_ID):
        weight_so_far += weight
        count = (weight_so_far + scale // 2) // scale - count_so_far
        count_so_far += count
        recording.add_trace(trace_id, trace)
        recording.add_samples(trace_id, count)
    return recording


def made_writable(recording: Recording) -> Recording:
    """Return a copy that strict readers accept: sampled traces, all distinct, heaviest first, on known threads."""
    writable = dataclasses.replace(recording, thread_history=[], latest_events={}, traces={}, counts=Counter())
    threads = {recording.traces[trace_id].thread for trace_id in recording.counts}
    stand_in = [_ALL_THREADS] if NO_THREAD in threads - recording.latest_events.keys() else []
    for event in (*stand_in, *recording.thread_history):
        writable.add_thread_event(event)
    if unknown := threads - writable.latest_events.keys():
        raise UsageError(f"cannot write HPROF: a trace is on thread {min(unknown)}, which never starts or ends")

    first_ids: dict[Trace, int] = {}
    counts: Counter[int] = Counter()
    for trace_id, count in recording.counts.items():
        counts[first_ids.setdefault(recording.traces[trace_id], trace_id)] += count
    for trace_id, count in counts.most_common():
        writable.add_trace(trace_id, recording.traces[trace_id])
        writable.add_samples(trace_id, count)
    return writable
