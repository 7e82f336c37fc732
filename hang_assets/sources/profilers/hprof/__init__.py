"""Read HPROF CPU samples, binary and text, from Android's profiler and the JDK's agent. `exports` writes them.

The file has no interval, so counts are never turned into time. Android samples all threads, and the JDK's agent the
runnable ones; threads that only sleep stay out of a dataset. A table that the agent's `cutoff` has shortened counts,
with a warning, as in the lenient mode of Android's own reader. Dates in text have no zone, and are taken as UTC.
"""

import io

from hang_assets.sources.profilers.hprof.binary import Tag, read_binary
from hang_assets.sources.profilers.hprof.recording import (
    NATIVE_LINE,
    NO_THREAD,
    UNKNOWN_LINE,
    JavaFrame,
    Recording,
    ThreadEnd,
    ThreadStart,
    Trace,
    to_profile,
)
from hang_assets.sources.profilers.hprof.text import DATE_FORMAT, read_text
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.stacks.profile import Profile

__all__ = [
    "DATE_FORMAT",
    "NATIVE_LINE",
    "NO_THREAD",
    "UNKNOWN_LINE",
    "JavaFrame",
    "Recording",
    "Tag",
    "ThreadEnd",
    "ThreadStart",
    "Trace",
    "read_binary",
    "read_binary_profile",
    "read_text",
    "read_text_profile",
]


def read_binary_profile(stream: io.BufferedReader, request: Request) -> Profile:
    return to_profile(read_binary(stream), request)


def read_text_profile(stream: io.BufferedReader, request: Request) -> Profile:
    return to_profile(read_text(stream), request)
