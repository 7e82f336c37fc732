"""HPROF CPU samples, binary and text, from Android's profiler and the JDK's agent. The writers are in `exports`."""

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
    "read_text",
    "to_profile",
]
