"""Decode a V8 file, tell its layouts apart and weigh it."""

import datetime as dt
import io
import itertools

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import decoding, read_document
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.v8 import chrome_trace, cpu, hermes
from hang_assets.sources.profilers.v8.nodes import COLLECTOR, IDLE, PROGRAM, build_tree, flatten
from hang_assets.sources.profilers.v8.schema import Document, NestedNode, TraceEvent
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.units import MICROSECONDS_PER_MS, MICROSECONDS_PER_SECOND

_UNIX_CLOCK = 1.5e15
"""No machine has been up for this many microseconds, which is over 47 years."""
_BUN_WAIT_INTERVALS, _OTHER_WAIT_INTERVALS = 5, 25
"""A file that may be a short one of V8's needs the longer gap, since its sampler stalls now and then."""
_DECODER = msgspec.json.Decoder(Document | list[TraceEvent])


def read(stream: io.BufferedReader, request: Request) -> Profile:
    content = _closed(read_document(stream))
    with decoding("a V8 profile or Chrome trace"):
        decoded = _DECODER.decode(content)
        document = Document(trace_events=decoded) if isinstance(decoded, list) else decoded
        if document.trace_events is not None:
            trace = chrome_trace.ChromeTrace(document.trace_events)
            threads = hermes.read_threads(content, trace) if document.samples else trace.threads()
            return _weigh(threads, request, chrome_trace.recorded_at(document.metadata))
    if document.head and document.head.self_size is not None:
        return _heap_profile(document.head, request)
    return _cpu_profile(document, request)


def _closed(content: bytes) -> bytes:
    """The trace format lets an array of events go without its bracket, so that a tracer need not live to write it."""
    if not content[:4096].lstrip().startswith(b"["):
        return content
    return content.rstrip().removesuffix(b"]").rstrip().removesuffix(b",") + b"]"


def _heap_profile(head: NestedNode, request: Request) -> Profile:
    tally = Tally("v8-heap", request, ("live",), "a V8 heap profile")
    nodes = list(flatten(head))
    sizes = {node.id: nested.self_size for node, nested in nodes if nested.self_size}
    for node_id, stack in build_tree(node for node, _ in nodes).stacks(sizes):
        tally.add(stack, sizes[node_id])
    return tally.to_profile()


def _cpu_profile(document: Document, request: Request) -> Profile:
    nodes = [node for node, _ in flatten(document.head)] if document.head else document.nodes
    if not nodes:
        raise UnreadableInputError("the JSON is not a V8 profile or Chrome trace: no nodes, head or traceEvents")
    # The old layout has absolute timestamps, at times one too many, and its start and end are in seconds.
    times = document.timestamps[: len(document.samples)] or list(itertools.accumulate(document.time_deltas))
    if not times and (not document.samples or document.head) and any(node.hit_count for node in nodes):
        tally = Tally("v8-cpu", request, ("time",), "a V8 CPU profile without sample times")
        duration = (document.end_time - document.start_time) * (MICROSECONDS_PER_SECOND if document.head else 1)
        cpu.add_hit_counts(nodes, duration, tally)
        return tally.to_profile(duration_ms=duration / MICROSECONDS_PER_MS)
    sampled = [node for node in document.samples if isinstance(node, int)]
    # V8's clock starts when the machine does, and Bun's in 1970.
    recorded = (
        from_unix_ms(round(document.start_time / MICROSECONDS_PER_MS)) if document.start_time > _UNIX_CLOCK else None
    )
    tree, wait_intervals = build_tree(nodes), None
    # Bun writes none of V8's own nodes, and takes no samples while it waits.
    if {(IDLE,), (PROGRAM,), (COLLECTOR,)}.isdisjoint(tree.frames.values()):
        wait_intervals = _BUN_WAIT_INTERVALS if recorded else _OTHER_WAIT_INTERVALS
    return _weigh([cpu.V8Thread(tree, sampled, times, wait_intervals=wait_intervals)], request, recorded)


def _weigh(threads: list[cpu.V8Thread], request: Request, recorded: dt.datetime | None) -> Profile:
    tally = Tally("v8-cpu", request, ("time", "hangs"), "a V8 CPU profile")
    for thread in threads:
        cpu.add_thread(thread, request, tally)
    undefined = sum(thread.count_undefined() for thread in threads)
    losses = [f"the stacks of {undefined:,} samples are missing"] if undefined else []
    watched_us = max((end - start for start, end in map(cpu.V8Thread.span, threads)), default=0)
    return tally.to_profile(recorded=recorded, duration_ms=watched_us / MICROSECONDS_PER_MS, losses=losses)
