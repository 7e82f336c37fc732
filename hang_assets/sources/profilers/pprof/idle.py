"""Leave out the samples of threads and goroutines that had nothing to do."""

import itertools

import numpy as np

from hang_assets.sources.profilers.weighing.sleep import is_asleep
from hang_assets.stacks.profile import SampleTable

_SLEEPS = ("runtime.gopark", "runtime.notetsleepg")
_WAITS_FOR_WORK = ("runtime.chanrecv", "runtime.selectgo", "sync.(*Cond).Wait", "sync.(*WaitGroup).Wait")


def without_waits_for_work(table: SampleTable) -> SampleTable:
    """Most of a server's block profile is goroutines that wait for their next job or tick."""
    is_idle = np.array([frame.name.startswith(_WAITS_FOR_WORK) for frame in table.frames], np.bool_)
    return table.take(np.flatnonzero(~is_idle[table.stacks.values[table.stacks.ends - 1]]))


def without_sleepers(table: SampleTable) -> SampleTable:
    """Leave out Node's idle samples, and the threads and goroutines that were never seen awake."""
    stacks, names = table.stacks, [frame.name for frame in table.frames]
    leaves = stacks.values[stacks.ends - 1]
    is_idle = np.array([name == "(idle)" for name in names], np.bool_)[leaves]
    sleeps = np.array([frame.name in _SLEEPS or is_asleep((frame,)) for frame in table.frames], np.bool_)[leaves]
    if sleeps.any():
        # A thread with no name is known by the function that it started in.
        has_body = np.array([name == "runtime.goexit" for name in names])[stacks.values[stacks.starts]]
        starts = stacks.values[stacks.starts + (has_body & (stacks.lengths > 1))].tolist()
        threads = [
            dict(pairs).get("thread", names[start]) for pairs, start in zip(table.annotations, starts, strict=True)
        ]
        awake = set(itertools.compress(threads, ~sleeps))
        is_idle |= np.array([thread not in awake for thread in threads])
    return table.take(np.flatnonzero(~is_idle)) if is_idle.any() else table
