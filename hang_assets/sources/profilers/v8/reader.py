"""Decodes a V8 file, tells its layouts apart and weighs it."""

import datetime as dt
import io
import itertools

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.blocks import read_at_most
from hang_assets.sources.profilers.v8 import chrome_trace, cpu
from hang_assets.sources.profilers.v8.nodes import build_tree, flatten
from hang_assets.sources.profilers.v8.schema import Document, NestedNode, TraceEvent
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.units import MICROSECONDS_PER_MS

MAX_JSON_BYTES = 2 * 2**30

_MICROSECONDS_PER_SECOND = 1_000_000
_DECODER = msgspec.json.Decoder(Document | list[TraceEvent])


def read(stream: io.BufferedReader, request: Request) -> Profile:
    try:
        decoded = _DECODER.decode(_read_json(stream))
        document = Document(trace_events=decoded) if isinstance(decoded, list) else decoded
        if document.head and document.head.self_size is not None:
            return _heap_profile(document.head, request)
        return _cpu_profile(document, request)
    except msgspec.ValidationError as error:
        raise UnreadableInputError(f"the JSON is not a V8 profile or Chrome trace ({error})") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UnreadableInputError(f"the JSON is cut off or damaged ({error})") from error
    except RecursionError as error:
        raise UnreadableInputError("the JSON is nested far deeper than the 255 calls that V8 records") from error


def _read_json(stream: io.BufferedReader) -> bytes:
    content = read_at_most(stream, MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise UnreadableInputError(f"the JSON is larger than {MAX_JSON_BYTES:,} bytes; record for less time")
    return content


def _heap_profile(head: NestedNode, request: Request) -> Profile:
    tally = Tally("v8-heap", request, ("live",), "a V8 heap profile")
    nodes = list(flatten(head))
    sizes = {node.id: nested.self_size for node, nested in nodes if nested.self_size}
    for node_id, stack in build_tree(node for node, _ in nodes).stacks(sizes):
        tally.add(stack, sizes[node_id])
    return tally.to_profile()


def _cpu_profile(document: Document, request: Request) -> Profile:
    if document.trace_events is not None:
        timelines = chrome_trace.find_timelines(document.trace_events)
        return _weigh(timelines, request, chrome_trace.recorded_at(document.metadata))

    nodes = [node for node, _ in flatten(document.head)] if document.head else document.nodes
    if not nodes:
        raise UnreadableInputError("the JSON is not a V8 profile or Chrome trace: no nodes, head or traceEvents")
    # The old layout has absolute timestamps, at times one too many, and its start and end are in seconds.
    times = document.timestamps[: len(document.samples)] or list(itertools.accumulate(document.time_deltas))
    if not times and (not document.samples or document.head) and any(node.hit_count for node in nodes):
        tally = Tally("v8-cpu", request, ("time",), "a V8 CPU profile without sample times")
        duration = document.end_time - document.start_time
        cpu.add_hit_counts(nodes, duration * _MICROSECONDS_PER_SECOND if document.head else duration, tally)
        return tally.to_profile()
    return _weigh([cpu.build_timeline(nodes, document.samples, times)], request, None)


def _weigh(timelines: list[cpu.Timeline], request: Request, recorded: dt.datetime | None) -> Profile:
    tally = Tally("v8-cpu", request, ("time", "hangs"), "a V8 CPU profile")
    for timeline in timelines:
        if tally.measure == "hangs":
            cpu.add_hangs(timeline, request.hang_threshold_ms * MICROSECONDS_PER_MS, tally)
        else:
            cpu.add_time(timeline, tally)
    undefined = sum(timeline.count_undefined() for timeline in timelines)
    losses = [f"the stacks of {undefined:,} samples are missing"] if undefined else []
    watched_us = max((sum(length for _, length in timeline.samples) for timeline in timelines), default=0)
    return tally.to_profile(recorded=recorded, duration_ms=watched_us / MICROSECONDS_PER_MS, losses=losses)
