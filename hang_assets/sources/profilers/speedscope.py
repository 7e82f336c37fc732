"""Read speedscope's JSON, sampled and evented, as py-spy, rbspy, pyinstrument and dotnet-trace write it."""

import dataclasses
import io
import re
from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import CamelCase, Count, Time, decoding, read_document
from hang_assets.sources.profilers.weighing.call_tree import NodeTree
from hang_assets.sources.profilers.weighing.frames import make_annotations, make_frame
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.sleep import is_asleep
from hang_assets.sources.profilers.weighing.tally import Tally, check_size
from hang_assets.sources.profilers.weighing.tasks import find_hangs
from hang_assets.sources.profilers.weighing.timeline import Stack, Timeline
from hang_assets.stacks.profile import Frame, Profile
from hang_assets.stacks.units import MICROSECONDS_PER_MS

_MICROSECONDS = {"nanoseconds": 0.001, "microseconds": 1, "milliseconds": 1000, "seconds": 1_000_000}
_MEASURES_BY_UNIT = {"none": ("samples",), "bytes": ("allocated", "live", "peak")}
_TIME_MEASURES = ("time", "wall")

_NAME_WITH_IDS = re.compile(r'(?:Process \d+ )?Thread \w+ "(.*)"|Thread \(\d+\)|rbspy profile - pid \d+')
# dotnet-trace and py-spy put the process and the thread at the root, with ids that differ in every run.
_NOT_A_CALL = re.compile(r'Process(32|64)? .*\(\d+\).*|\(Non-Activities\)|Threads|Thread \(\d+\).*|process \d+:".*')

_STILL_SAMPLES = 50
"""A thread that stays on one line for this many samples, and never leaves it, may be asleep in a call into C."""
_STRAY_SAMPLES = 2
_SHARE_AS_LONG = 0.9
_NO_HANGS = "only a thread that runs Python's asyncio loop, recorded with its idle time, shows where tasks end"


class _Frame(CamelCase):
    name: str
    file: str | None = None
    line: int | None = None
    col: int | None = None


class _Shared(CamelCase):
    frames: list[_Frame]


class _Event(CamelCase):
    type: Literal["O", "C"]
    at: Time
    frame: Count


class _Thread(CamelCase):
    type: Literal["sampled", "evented"]
    unit: Literal["none", "bytes", "nanoseconds", "microseconds", "milliseconds", "seconds"]
    name: str | None = None
    start_value: Time = 0
    end_value: Time = 0
    samples: list[tuple[Count, ...]] = []
    weights: list[Annotated[float, msgspec.Meta(ge=0, le=2**53)]] = []
    events: list[_Event] = []

    @property
    def measures(self) -> tuple[str, ...]:
        return _MEASURES_BY_UNIT.get(self.unit, _TIME_MEASURES)


class _Document(CamelCase):
    shared: _Shared
    profiles: Annotated[list[_Thread], msgspec.Meta(min_length=1)]


def read(stream: io.BufferedReader, request: Request) -> Profile:
    with decoding("a speedscope profile"):
        document = msgspec.json.decode(read_document(stream), type=_Document)
    threads = list(zip(document.profiles, _timelines(document), strict=True))
    timed = [timeline for thread, timeline in threads if thread.unit in _MICROSECONDS]
    loops = [timeline for timeline in timed if any(map(_waits_for_events, timeline.stacks))]
    offered = [*dict.fromkeys(measure for thread, _ in threads for measure in thread.measures)]
    tally = Tally("speedscope", request, [*offered, "hangs"] if loops else offered, "this speedscope file", _NO_HANGS)

    if tally.measure == "hangs":
        for loop in loops:
            calls = [_from_callback(stack) for stack in loop.stacks]
            loop.add_hangs(tally, find_hangs(loop, calls, request))
    elif tally.measure == "time":
        for timeline in _without_still_threads(timed):
            timeline.add_weights(tally, timeline.where(bool(s) and not is_asleep(s) for s in timeline.stacks))
    else:
        for thread, timeline in threads:
            if tally.measure in thread.measures:
                timeline.add_weights(tally, timeline.where(map(bool, timeline.stacks)))
    # A sampled thread's length is only that of its samples, which leave out sleep unless asked not to.
    spans = [line.weights.sum() for thread, line in threads if thread.events and thread.unit in _MICROSECONDS]
    return tally.to_profile(duration_ms=float(max(spans, default=0)) / MICROSECONDS_PER_MS, losses=_losses(threads))


def _losses(threads: Sequence[tuple[_Thread, Timeline]]) -> list[str]:
    """pyinstrument at times writes only the first moment of a recording, under the length of the whole."""
    thread, timeline = threads[0]
    declared = (thread.end_value - thread.start_value) * _MICROSECONDS.get(thread.unit, 1)
    if len(threads) == 1 and thread.events and timeline.weights.sum() < declared / 2:
        return [f"its events cover only {timeline.weights.sum() / declared:.1%} of the recording"]
    return []


def _timelines(document: _Document) -> list[Timeline]:
    frames = [
        ()
        if _NOT_A_CALL.fullmatch(frame.name[:1000])
        else (make_frame(frame.name, "", frame.file if frame.file != "(unknown)" else "", frame.line, frame.col),)
        for frame in document.shared.frames
    ]
    timelines, frames_in_all = [], 0
    for thread in document.profiles:
        try:
            timeline = _evented(thread, frames) if thread.type == "evented" else _sampled(thread, frames)
        except IndexError as error:
            raise UnreadableInputError("a stack of the speedscope file names a frame that is not defined") from error
        frames_in_all += sum(map(len, timeline.stacks))
        check_size(max(map(len, timeline.stacks), default=0), frames_in_all)
        # Ids differ in every run, and any other name of a file's only profile is a title.
        match = _NAME_WITH_IDS.fullmatch(thread.name or "")
        name = match[1] if match else thread.name if len(document.profiles) > 1 else None
        timelines.append(dataclasses.replace(timeline, annotations=make_annotations(thread=name)))
    return timelines


def _sampled(thread: _Thread, frames: Sequence[Stack]) -> Timeline:
    if len(thread.samples) != len(thread.weights):
        raise UnreadableInputError(
            f"a speedscope profile has {len(thread.samples):,} samples but {len(thread.weights):,} weights"
        )
    rows: dict[tuple[int, ...], int] = {}
    stack_of = np.array([rows.setdefault(sample, len(rows)) for sample in thread.samples], np.int64)
    weights = np.array(thread.weights, np.float64) * _MICROSECONDS.get(thread.unit, 1)
    stacks = [tuple(frame for row in sample for frame in frames[row]) for sample in rows]
    return Timeline(stacks, stack_of, np.cumsum(weights) - weights, weights, is_exact=True)


def _evented(thread: _Thread, frames: Sequence[Stack]) -> Timeline:
    """The time from each event to the next goes to the stack that is open between them."""
    tree = NodeTree(frames={0: ()})
    children: dict[tuple[int, int], int] = {}
    frame_of_node = [-1]
    node, nodes = 0, []
    for number, event in enumerate(thread.events, start=1):
        if event.type == "O":
            parent, node = node, children.setdefault((node, event.frame), len(frame_of_node))
            if node == len(frame_of_node):
                tree.frames[node], tree.parents[node] = frames[event.frame], parent
                frame_of_node.append(event.frame)
        elif event.frame == frame_of_node[node]:
            node = tree.parents[node]
        else:
            raise UnreadableInputError(f"speedscope event {number:,} closes a frame that is not the last one opened")
        nodes.append(node)
    starts = np.array([event.at for event in thread.events], np.float64) * _MICROSECONDS.get(thread.unit, 1)
    weights = np.diff(starts, append=starts[-1:])
    if (weights < 0).any():
        raise UnreadableInputError(f"speedscope event {np.argmax(weights < 0) + 2:,} is earlier than the one before")
    lasts = weights > 0
    used, stack_of = np.unique(np.array(nodes, np.int64)[lasts], return_inverse=True)
    stacks = [stack for _, stack in tree.stacks(used.tolist())]
    return Timeline(stacks, stack_of, starts[lasts], weights[lasts], is_exact=True)


def _without_still_threads(timelines: Sequence[Timeline]) -> list[Timeline]:
    """py-spy shows `time.sleep` only as the line that calls it, and with --idle nothing says that the thread sleeps.

    A thread that never leaves one line is taken to sleep, if another that does move was watched for about as long.
    Without --idle, the main thread is not watched while it waits for the one that does all the work.
    """

    def is_still(timeline: Timeline) -> bool:
        samples = len(timeline.stack_of)
        return samples >= _STILL_SAMPLES and bool(np.bincount(timeline.stack_of).max() >= samples - _STRAY_SAMPLES)

    longest_moving = max((timeline.weights.sum() for timeline in timelines if not is_still(timeline)), default=0)
    return [line for line in timelines if not is_still(line) or longest_moving < _SHARE_AS_LONG * line.weights.sum()]


def _is_of_asyncio(frame: Frame, function: str, file: str) -> bool:
    return frame.name.rpartition(".")[2] == function and frame.file.replace("\\", "/").endswith(f"asyncio/{file}")


def _waits_for_events(stack: Stack) -> bool:
    is_in_loop = any(_is_of_asyncio(frame, "_run_once", "base_events.py") for frame in stack[-5:])
    return is_in_loop and not _from_callback(stack) and is_asleep(stack)


def _from_callback(stack: Stack) -> Stack:
    depth = next((at for at, frame in enumerate(stack) if _is_of_asyncio(frame, "_run", "events.py")), len(stack))
    return tuple(frame for frame in stack[depth + 1 :] if frame.file != "<built-in>" and frame.name != "[self]")
