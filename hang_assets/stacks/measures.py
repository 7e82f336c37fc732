"""A profile can be read for these quantities. A file may add names of its own, as perf does for its events."""

from typing import NamedTuple

from hang_assets.stacks.units import Unit


class Measure(NamedTuple):
    unit: Unit
    meaning: str


MEASURES: dict[str, Measure] = {
    "time": Measure("ms", "time spent working"),
    "wall": Measure("ms", "time that passed, sleep included"),
    "hangs": Measure("ms", "tasks or waits that lasted longer than the threshold, one by one"),
    "waits": Measure("ms", "time spent waiting for locks, charged to the stack that waited"),
    "blocked": Measure("ms", "time spent waiting for anything, the next job included"),
    "contention": Measure("ms", "time spent waiting for locks, charged to the stack that held them"),
    "samples": Measure("samples", "the number of samples"),
    "live": Measure("bytes", "memory that was still held at the end"),
    "peak": Measure("bytes", "memory that was held when the most was"),
    "allocated": Measure("bytes", "all memory that was allocated"),
    "allocations": Measure("allocations", "the number of allocations"),
    "objects": Measure("allocations", "the number of allocations that were still held at the end"),
    "native_samples": Measure("samples", "the number of samples of a JVM's threads in native code"),
}
