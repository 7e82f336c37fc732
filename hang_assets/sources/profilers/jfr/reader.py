"""Read one measure of a JFR recording, a chunk at a time."""

import dataclasses
import functools
import io
from collections import Counter

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.jfr.chunks import read_chunks
from hang_assets.sources.profilers.jfr.event_loops import add_long_tasks
from hang_assets.sources.profilers.jfr.events import Events
from hang_assets.sources.profilers.jfr.settings import RecorderSettings
from hang_assets.sources.profilers.jfr.values import damaged
from hang_assets.sources.profilers.weighing.frames import make_annotations
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.measures import MEASURES
from hang_assets.stacks.profile import Annotations, Profile, SharedChunk

_HOLDER = "this JFR recording"


def read(stream: io.BufferedReader, request: Request) -> Profile:
    try:
        return _read(stream, request)
    except IndexError as error:
        raise damaged("a value runs past the end of its event") from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        # A recording describes its own types, so damage can take away any field or give it any type.
        raise damaged("its description of an event does not fit that event") from error


def _read(stream: io.BufferedReader, request: Request) -> Profile:
    settings, tally = RecorderSettings(), None
    offered: dict[str, None] = {}
    chunks: dict[tuple[int, int], SharedChunk] = {}
    duration_ns = 0
    losses = set()
    for chunk in read_chunks(stream):
        settings.update(chunk)
        events = Events(chunk, settings)
        measures = events.measures()
        offered |= dict.fromkeys(measures)
        if not tally and measures and request.measure in (None, *measures):
            tally = Tally("jfr", request, measures, _HOLDER)
        if (tally.measure if tally else request.measure) == "time" and "samples" in measures and "time" not in measures:
            raise UnreadableInputError(
                f"{_HOLDER} does not say how often it took samples, so it has no measure 'time'; "
                f"it has: {', '.join(measures)}"
            )
        # Dumps of one recording share chunks, and may have been joined.
        start = chunk.start_ns, chunk.start_ticks
        if tally and tally.measure in measures and start not in chunks:
            _add(events, tally, request)
            if tally.measure == "hangs":
                add_long_tasks(events, tally, request)
            chunks[start] = SharedChunk(*start, chunk.duration_ns / 1e6, tally.end_chunk())
            duration_ns += chunk.duration_ns
            if chunk.has_events("jdk.DataLoss") or chunk.has_events("jdk.CPUTimeSamplesLost"):
                losses.add("the recorder dropped events")
    if not offered:
        raise UnreadableInputError(
            f"{_HOLDER} has no samples, allocations or lock waits. Record with `settings=profile`"
        )
    # With no tally yet, the recording lacks the measure, and this refuses it.
    tally = tally or Tally("jfr", request, list(offered), _HOLDER, "it has neither lock waits nor timed samples")
    recorded = from_unix_ms(min(start_ns for start_ns, _ in chunks) // 10**6)
    profile = tally.to_profile(recorded=recorded, duration_ms=duration_ns / 1e6, losses=losses)
    # Chunks with no date cannot be told from those of other recordings.
    return dataclasses.replace(profile, measures=tuple(offered), chunks=tuple(chunks.values()) if recorded else ())


def _add(events: Events, tally: Tally, request: Request) -> None:
    names = events.names
    per_weight = 1000 if MEASURES[tally.measure].unit == "ms" else 1

    @functools.cache
    def annotations(thread_id: int | None, holder_id: int | None) -> Annotations:
        return make_annotations(thread=names.thread(thread_id), holder=names.thread(holder_id))

    amounts: Counter[tuple[int | None, Annotations]] = Counter()
    counts: Counter[tuple[int | None, Annotations]] = Counter()
    for charge in events.charges(tally.measure):
        key = charge.stack_id, annotations(charge.thread_id, charge.holder_id)
        if tally.measure != "hangs":
            amounts[key] += max(charge.amount, 0)
            counts[key] += charge.events
        elif request.is_hang(charge.amount / per_weight):
            tally.add(names.stack(charge.stack_id), round(charge.amount / per_weight), 1, key[1])
    for key, amount in amounts.items():
        tally.add(names.stack(key[0]), round(amount / per_weight), counts[key], key[1])
