"""Turns a chunk's events into weighted stacks, for each measure."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hang_assets.sources.profilers.jfr.chunks import Chunk
from hang_assets.sources.profilers.jfr.names import Names
from hang_assets.sources.profilers.jfr.settings import EXECUTION_SAMPLE, Settings
from hang_assets.sources.profilers.weighing.frames import JAVA_LIB
from hang_assets.stacks.profile import Frame

WALL_SAMPLE = "profiler.WallClockSample"
NATIVE_SAMPLE = "jdk.NativeMethodSample"
MONITOR_ENTER, PARK = "jdk.JavaMonitorEnter", "jdk.ThreadPark"
ALLOCATION_SAMPLE = "jdk.ObjectAllocationSample"
TLAB_SIZES = {"jdk.ObjectAllocationInNewTLAB": "tlabSize", "jdk.ObjectAllocationOutsideTLAB": "allocationSize"}

# A thread that is parked on anything else, such as a condition or a queue, is waiting for work.
_LOCKS = tuple(
    f"java.util.concurrent.{name}"
    for name in ("locks.ReentrantLock", "locks.ReentrantReadWriteLock", "locks.StampedLock", "Semaphore")
)
_WAITS_FOR_WORK = frozenset(
    {
        "java.util.concurrent.ThreadPoolExecutor.getTask",
        "java.util.concurrent.ForkJoinPool.awaitWork",
        "java.util.concurrent.ArrayBlockingQueue.take",
        "java.util.concurrent.LinkedBlockingQueue.take",
        "java.util.concurrent.LinkedBlockingDeque.take",
        "java.util.concurrent.DelayQueue.take",
        "java.lang.ref.ReferenceQueue.remove",
        "java.lang.ref.Reference.waitForReferencePendingList",
        "java.net.ServerSocket.accept",
        "java.awt.EventQueue.getNextEvent",
        "sun.nio.ch.SelectorImpl.lockAndDoSelect",
        "sun.nio.ch.ServerSocketChannelImpl.accept",
        "io.netty.channel.epoll.Native.epollWait",
        "kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park",
    }
)
_TIMER_LOOP = "java.util.TimerThread.mainLoop"


class Charge(NamedTuple):
    """An amount, in nanoseconds, bytes or samples, that goes to one stack of one thread."""

    stack_id: int | None
    thread_id: int | None
    amount: int
    events: int = 1
    holder_id: int | None = None
    """This thread held the lock that was waited for."""


class _Sampled(NamedTuple):
    stack_id: int
    thread_id: int
    is_asleep: bool


class Events:
    def __init__(self, chunk: Chunk, settings: Settings) -> None:
        self.names = Names(chunk)
        self._chunk = chunk
        self._settings = settings

    def measures(self) -> list[str]:
        """Return the chunk's measures, its default first. A recording of locks in which none waited has `waits`."""
        settings, measures = self._settings, []
        if settings.samples_only_wall_clock:
            measures += ["wall", "time", "samples"]
        elif self._records(EXECUTION_SAMPLE):
            measures += ["time", "samples"] if settings.cpu_interval_ns else ["samples"]
            measures += ["wall"] if settings.wall_interval_ns else []
        elif self._records(WALL_SAMPLE):
            measures += ["samples"]
        if self._records(MONITOR_ENTER, PARK):
            measures += ["waits", "hangs"]
        if self._records(ALLOCATION_SAMPLE, *TLAB_SIZES):
            measures += ["allocated"]
        if self._records(NATIVE_SAMPLE):
            measures += ["native_samples"]
        return measures

    def charges(self, measure: str) -> Iterator[Charge]:
        if measure in ("waits", "hangs"):
            return self._lock_waits()
        if measure == "allocated":
            return self._allocations()
        counts, interval = self._samples(measure)
        return (Charge(stack, thread, count * interval, count) for (stack, thread, _), count in counts.items())

    def _records(self, *type_names: str) -> bool:
        return any(self._chunk.has_events(name) or self._settings.is_enabled(name) for name in type_names)

    def _samples(self, measure: str) -> tuple[dict[_Sampled, int], int]:
        """Return how often each stack was seen, and what one sample weighs."""
        settings = self._settings
        if measure == "native_samples":
            counts = Counter(
                _Sampled(event["stackTrace"], event["sampledThread"], False)
                for event in self._chunk.events(NATIVE_SAMPLE)
            )
            return {key: count for key, count in counts.items() if not _is_idle(self.names.stack(key.stack_id))}, 1
        cpu, wall = self.cpu_and_wall_samples()
        if measure == "wall":
            return self._without_idle(wall), settings.wall_interval_ns or 0
        if measure == "samples":
            return cpu if cpu or settings.cpu_interval_ns else self._without_idle(wall), 1
        if settings.samples_only_wall_clock:
            return {key: count for key, count in wall.items() if not key.is_asleep}, settings.wall_interval_ns or 0
        return cpu, settings.cpu_interval_ns or 0

    def cpu_and_wall_samples(self) -> tuple[Counter[_Sampled], Counter[_Sampled]]:
        cpu: Counter[_Sampled] = Counter()
        wall: Counter[_Sampled] = Counter()
        only_wall, has_wall = self._settings.samples_only_wall_clock, bool(self._settings.wall_interval_ns)
        for type_name in (EXECUTION_SAMPLE, WALL_SAMPLE):
            for event in self._chunk.events(type_name):
                state = self.names.state(event.get("state"))
                is_asleep = state == "STATE_SLEEPING"
                # Where async-profiler writes both kinds as one type, only those of the wall clock have a state.
                is_wall = type_name == WALL_SAMPLE or only_wall or is_asleep or (has_wall and state != "STATE_DEFAULT")
                key = _Sampled(event["stackTrace"], event["sampledThread"], is_asleep)
                (wall if is_wall else cpu)[key] += event.get("samples", 1)
        return cpu, wall

    def _without_idle(self, wall: Counter[_Sampled]) -> dict[_Sampled, int]:
        """Sleep counts only in a thread that also ran, and only where it was not waiting for work."""
        ran = {key.thread_id for key in wall if not key.is_asleep}
        if not self._settings.samples_only_wall_clock:
            ran |= {event["sampledThread"] for event in self._chunk.events(EXECUTION_SAMPLE) if self._is_awake(event)}
        return {
            key: count
            for key, count in wall.items()
            if not (key.is_asleep and (key.thread_id not in ran or _is_idle(self.names.stack(key.stack_id))))
        }

    def _is_awake(self, event: dict[str, int]) -> bool:
        return self.names.state(event.get("state")) != "STATE_SLEEPING"

    def _lock_waits(self) -> Iterator[Charge]:
        for type_name in (MONITOR_ENTER, PARK):
            for event in self._chunk.events(type_name):
                if type_name == MONITOR_ENTER or self.names.java_class(event["parkedClass"]).startswith(_LOCKS):
                    duration = self._chunk.nanoseconds(int(event["duration"]))
                    yield Charge(event.get("stackTrace"), event["eventThread"], duration, 1, event.get("previousOwner"))

    def _allocations(self) -> Iterator[Charge]:
        """The JDK has two ways to record the same allocations, so only the more exact one is read."""
        if not any(map(self._chunk.has_events, TLAB_SIZES)):
            yield from self._sampled_allocations()
        for type_name, size in TLAB_SIZES.items():
            for event in self._chunk.events(type_name):
                yield Charge(event.get("stackTrace"), event["eventThread"], int(event[size]))

    def _sampled_allocations(self) -> Iterator[Charge]:
        """A sample weighs all that its thread allocated since its last one, which may be before the recording began.

        So a thread's first sample weighs no more than the heaviest later one: its own, or else any thread's.
        """
        by_thread: defaultdict[int, list[tuple[int, int, int | None]]] = defaultdict(list)
        for event in self._chunk.events(ALLOCATION_SAMPLE):
            by_thread[event["eventThread"]].append((event["startTime"], int(event["weight"]), event.get("stackTrace")))
        for samples in by_thread.values():
            samples.sort(key=lambda sample: sample[0])
        heaviest = {thread: max((sample[1] for sample in each[1:]), default=0) for thread, each in by_thread.items()}
        heaviest_of_all = max(heaviest.values(), default=0)
        for thread, ((_, weight, stack), *later) in by_thread.items():
            yield Charge(stack, thread, min(weight, heaviest[thread] or heaviest_of_all or weight))
            yield from (Charge(stack, thread, weight) for _, weight, stack in later)


def _is_idle(stack: tuple[Frame, ...]) -> bool:
    """Say whether a sleeping stack is one of the JVM's own threads, or is waiting for work."""
    names = [frame.name for frame in stack if frame.lib == JAVA_LIB]
    if _TIMER_LOOP in names and all(name.startswith("java.") for name in names):
        return True
    return not names or not _WAITS_FOR_WORK.isdisjoint(names)
