"""Find long tasks in the samples of the JVM's UI threads."""

import itertools
from collections import defaultdict

import numpy as np

from hang_assets.sources.profilers.jfr.events import Events
from hang_assets.sources.profilers.weighing.frames import JAVA_LIB, make_annotations
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.sources.profilers.weighing.tasks import find_hangs
from hang_assets.sources.profilers.weighing.timeline import Stack, Timeline

# A server's event loop is not among these. Samples so far apart cannot tell one long task from a queue of short ones,
# and only for a UI are both a freeze.
_UI_THREADS = ("AWT-EventQueue-", "JavaFX Application Thread")
_LOOP_PACKAGES = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "javafx.")
_MAX_GAP_IN_INTERVALS = 2.9
"""Only running threads are sampled, so a longer gap is a wait. A busy sampler does miss single samples."""


def add_long_tasks(events: Events, tally: Tally, request: Request) -> None:
    names = events.names
    samples, interval = events.running_samples()
    by_thread = defaultdict(list)
    for sample in samples:
        by_thread[sample.thread_id].append((sample.nanoseconds, sample.stack_id))
    for thread_id, own in by_thread.items():
        if not (thread := names.thread(thread_id)).startswith(_UI_THREADS):
            continue
        own.sort(key=lambda pair: pair[0])
        rows: defaultdict[int, int] = defaultdict(itertools.count().__next__)
        stack_of = np.array([rows[stack_id] for _, stack_id in own])
        starts = np.array([(nanoseconds - own[0][0]) / 1000 for nanoseconds, _ in own])
        gaps = np.diff(starts, append=np.inf)
        weights = np.where(gaps <= _MAX_GAP_IN_INTERVALS * interval / 1000, gaps, interval / 1000)
        stacks = [names.stack(stack_id) for stack_id in rows]
        timeline = Timeline(stacks, stack_of, starts, weights, make_annotations(thread=thread))
        is_unclear = timeline.where(not any(frame.lib == JAVA_LIB for frame in stack) for stack in stacks)
        timeline.add_hangs(tally, find_hangs(timeline, list(map(_from_callback, stacks)), request, is_unclear))


def _from_callback(stack: Stack) -> Stack:
    return tuple(
        itertools.dropwhile(lambda frame: frame.lib != JAVA_LIB or frame.name.startswith(_LOOP_PACKAGES), stack)
    )
