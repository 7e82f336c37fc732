"""Gather the CPU profiles that a Chrome trace holds in pieces."""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import Time
from hang_assets.sources.profilers.v8.cpu import V8Thread
from hang_assets.sources.profilers.v8.nodes import build_tree
from hang_assets.sources.profilers.v8.schema import EventArgs, ProfileData, TraceEvent, TraceId, TraceMetadata
from hang_assets.sources.profilers.weighing.frames import make_annotations
from hang_assets.stacks.profile import Annotations

ThreadId = tuple[TraceId, TraceId]

_TASK_EVENTS = ("RunTask", "ThreadControllerImpl::RunTask", "MessageLoop::RunTask")
_RANK_BY_SOURCE = {"Internal": 0, "Inspector": 1}
_MAX_PROFILES_OF_A_THREAD = 1000


class ChromeTrace:
    """A trace keeps its events by name."""

    def __init__(self, events: Sequence[TraceEvent]) -> None:
        self._by_name: defaultdict[str | None, list[TraceEvent]] = defaultdict(list)
        for event in events:
            self._by_name[event.name].append(event)
        self._processes = {event.pid: _args(event).name for event in self._by_name["process_name"]}
        self._threads = {(event.pid, event.tid): _args(event).name for event in self._by_name["thread_name"]}

    def annotations(self, thread: ThreadId) -> Annotations:
        return make_annotations(process=self._processes.get(thread[0]), thread=self._threads.get(thread))

    def threads(self) -> list[V8Thread]:
        profiles = self._profiles()
        if not profiles:
            raise UnreadableInputError("the trace holds no CPU profile; record it with JavaScript samples turned on")
        tasks: defaultdict[ThreadId, list[tuple[float, float]]] = defaultdict(list)
        for event in itertools.chain.from_iterable(self._by_name[name] for name in _TASK_EVENTS):
            if (event.pid, event.tid) in profiles and (length := _time(event.dur)):
                tasks[event.pid, event.tid].append((_time(event.ts), length))
        threads: list[V8Thread] = []
        for thread, own in profiles.items():
            own.sort(key=lambda pieces: _RANK_BY_SOURCE.get(pieces[0].source, len(_RANK_BY_SOURCE)))
            joined = [_join(pieces, self.annotations(thread), tasks[thread]) for pieces in own]
            threads += joined if thread[1] is None else _one_at_a_time(joined)
        return threads

    def _profiles(self) -> dict[ThreadId, list[list[ProfileData]]]:
        """A chunk's own tid is the sampler's. The thread that was sampled is on the Profile event, which goes first."""
        pieces: defaultdict[tuple[TraceId, TraceId], list[ProfileData]] = defaultdict(list)
        sampled_threads = {(event.pid, event.id): event.tid for event in self._by_name["Profile"]}
        for name in ("Profile", "ProfileChunk"):
            for event in sorted(self._by_name[name], key=lambda event: _time(event.ts)):
                pieces[event.pid, event.id].append(_args(event).data or ProfileData())
        profiles: defaultdict[ThreadId, list[list[ProfileData]]] = defaultdict(list)
        for key, own in pieces.items():
            profiles[key[0], sampled_threads.get(key)].append(own)
        for event in self._by_name["CpuProfile"]:
            profiles[event.pid, event.tid].append([_args(event).data or ProfileData()])
        return dict(profiles)


def recorded_at(metadata: msgspec.Raw) -> dt.datetime | None:
    """Return the start time that DevTools saves. Other tracers put what they like in the metadata."""
    try:
        start = msgspec.json.decode(metadata, type=TraceMetadata).start_time
        return start.astimezone(dt.UTC) if start else None
    except (msgspec.ValidationError, OverflowError):
        return None


def _one_at_a_time(best_first: Sequence[V8Thread]) -> Iterator[V8Thread]:
    """Profilers that watch one thread at once see the same work, which must count once."""
    if len(best_first) > _MAX_PROFILES_OF_A_THREAD:
        raise UnreadableInputError(f"a thread has more than {_MAX_PROFILES_OF_A_THREAD:,} profiles in one trace")
    kept: list[tuple[float, float]] = []
    for profile in best_first:
        start, end = profile.span()
        if profile.nodes and all(end <= other_start or other_end <= start for other_start, other_end in kept):
            kept.append((start, end))
            yield profile


def _args(event: TraceEvent) -> EventArgs:
    return msgspec.json.decode(event.args, type=EventArgs)


def _time(field: msgspec.Raw) -> float:
    time: float = msgspec.json.decode(field, type=Time)
    return time


def _join(pieces: Sequence[ProfileData], annotations: Annotations, tasks: Sequence[tuple[float, float]]) -> V8Thread:
    start = pieces[0].start_time or pieces[0].cpu_profile.start_time
    deltas = (delta for piece in pieces for delta in piece.time_deltas or piece.cpu_profile.time_deltas)
    return V8Thread(
        build_tree(node for piece in pieces for node in piece.cpu_profile.nodes),
        [node for piece in pieces for node in piece.cpu_profile.samples if isinstance(node, int)],
        list(itertools.accumulate(deltas, initial=start))[1:],
        annotations,
        tasks if start else (),  # Without its start, a profile is not on the tasks' clock.
    )
