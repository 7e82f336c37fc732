"""Turn a chunk's events into weighted stacks, for each measure."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hang_assets.sources.profilers.jfr.chunks import Chunk
from hang_assets.sources.profilers.jfr.names import Names
from hang_assets.sources.profilers.jfr.settings import EXECUTION_SAMPLE, RecorderSettings
from hang_assets.sources.profilers.weighing.frames import JAVA_LIB
from hang_assets.stacks.profile import Frame

WALL_SAMPLE = "profiler.WallClockSample"
CPU_TIME_SAMPLE = "jdk.CPUTimeSample"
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
    """A charge is an amount, in nanoseconds, bytes or samples, that goes to one stack of one thread."""

    stack_id: int | None
    thread_id: int | None
    amount: int
    events: int = 1
    holder_id: int | None = None
    """This thread held the lock that was waited for."""


class ThreadSample(NamedTuple):
    nanoseconds: int
    stack_id: int
    thread_id: int
    is_wall_clock: bool
    is_asleep: bool
    repeats: int


class Events:
    def __init__(self, chunk: Chunk, settings: RecorderSettings) -> None:
        self.names = Names(chunk)
        self._chunk = chunk
        self._settings = settings
        self._is_idle = functools.cache(lambda stack_id: _is_idle(self.names.stack(stack_id)))

    def measures(self) -> list[str]:
        """Return the chunk's measures, its default first. A recording of locks in which none waited has `waits`."""
        settings, measures = self._settings, []
        if settings.samples_only_wall_clock:
            measures += ["wall", "time", "samples"]
        elif self._records(CPU_TIME_SAMPLE):
            measures += ["time", "samples"]
        elif self._records(EXECUTION_SAMPLE):
            measures += ["time", "samples"] if settings.cpu_interval_ns else ["samples"]
            measures += ["wall"] if settings.wall_interval_ns else []
        elif self._records(WALL_SAMPLE):
            measures += ["samples"]
        if self._records(MONITOR_ENTER, PARK):
            measures += ["waits"]
        if "waits" in measures or ("time" in measures and self.running_samples()[1]):
            measures += ["hangs"]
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
        if measure in ("time", "samples") and self._records(CPU_TIME_SAMPLE):
            return self._cpu_time_samples(is_timed=measure == "time")
        samples, interval = self._samples(measure)
        return (Charge(each.stack_id, each.thread_id, each.repeats * interval, each.repeats) for each in samples)

    def running_samples(self) -> tuple[Iterator[ThreadSample], int]:
        """Return the samples that `time` is made of, and their interval. Without one, there are none."""
        only_wall = self._settings.samples_only_wall_clock
        interval = self._settings.wall_interval_ns if only_wall else self._settings.cpu_interval_ns
        samples = self._sampled(EXECUTION_SAMPLE, WALL_SAMPLE) if interval else ()
        return (each for each in samples if each.is_wall_clock == only_wall and not each.is_asleep), interval or 0

    def _records(self, *type_names: str) -> bool:
        return any(self._chunk.has_events(name) or self._settings.is_enabled(name) for name in type_names)

    def _samples(self, measure: str) -> tuple[Iterator[ThreadSample], int]:
        """Return a measure's samples, and what each weighs."""
        if measure == "time":
            return self.running_samples()
        if measure == "native_samples":
            return (each for each in self._sampled(NATIVE_SAMPLE) if not self._is_idle(each.stack_id)), 1
        if measure == "wall":
            return self._wall_samples(), self._settings.wall_interval_ns or 0
        if self._settings.samples_only_wall_clock or not self._records(EXECUTION_SAMPLE):
            return self._wall_samples(), 1
        return (each for each in self._sampled(EXECUTION_SAMPLE) if not each.is_wall_clock), 1

    def _sampled(self, *type_names: str) -> Iterator[ThreadSample]:
        only_wall, has_wall = self._settings.samples_only_wall_clock, bool(self._settings.wall_interval_ns)
        for type_name in type_names:
            for event in self._chunk.events(type_name):
                state = self.names.state(event.get("state"))
                is_asleep = state == "STATE_SLEEPING"
                # Where async-profiler writes both kinds as one type, only those of the wall clock have a state.
                is_wall = type_name == WALL_SAMPLE or only_wall or is_asleep or (has_wall and state != "STATE_DEFAULT")
                nanoseconds, repeats = self._chunk.nanoseconds(int(event["startTime"])), int(event.get("samples", 1))
                yield ThreadSample(
                    nanoseconds, event["stackTrace"], event["sampledThread"], is_wall, is_asleep, repeats
                )

    def _wall_samples(self) -> Iterator[ThreadSample]:
        """Sleep counts only in a thread that also ran, and only where it was not waiting for work."""
        ran = {each.thread_id for each in self._sampled(EXECUTION_SAMPLE, WALL_SAMPLE) if not each.is_asleep}
        for each in self._sampled(EXECUTION_SAMPLE, WALL_SAMPLE):
            if each.is_wall_clock and not (
                each.is_asleep and (each.thread_id not in ran or self._is_idle(each.stack_id))
            ):
                yield each

    def _cpu_time_samples(self, is_timed: bool) -> Iterator[Charge]:
        for event in self._chunk.events(CPU_TIME_SAMPLE):
            amount = self._chunk.nanoseconds(int(event["samplingPeriod"])) if is_timed else 1
            yield Charge(event["stackTrace"], event["eventThread"], amount)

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
