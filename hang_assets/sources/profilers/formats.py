"""Recognises a profiler file from its first bytes, and hands it to its reader."""

import io
import re
from typing import BinaryIO

from hang_assets.sources.profilers import folded, heapprofd, heaptrack, hprof, v8
from hang_assets.stacks.profile import Profile
from hang_assets.streams import open_content

_HEAD_BYTES = 4096

# Tried in order. A Perfetto trace has no magic and starts with a newline, so it goes before the text formats:
# protobuf's small field tags are control characters, which text lacks.
_SIGNATURES = {
    "hprof": re.compile(rb"JAVA PROFILE 1\.0\.\d\0"),
    "heapprofd": re.compile(rb"\n.*[\x00-\x08\x10-\x19]", re.DOTALL),
    "hprof-text": re.compile(rb"\s*(JAVA PROFILE 1\.0\.\d,|THREAD (START|END) \(|TRACE \d+:|CPU SAMPLES BEGIN \()"),
    "heaptrack": re.compile(rb"\s*v [0-9a-f]{5,6}( [0-9a-f]+)?\s"),
    "v8": re.compile(rb'\s*(\{\s*["}]|\[\s*[{\]])'),
}


def read_profile(file: BinaryIO, measure: str | None = None, *, hang_threshold_ms: float = 128) -> Profile:
    """One measure of a profiler file, which may be gzip or zstd. `None` asks for the format's default measure.

    Raises UnreadableInputError for any fault in the file, a measure that it lacks included, and MissingExtraError
    for a Perfetto trace when that extra is not installed.
    """
    stream = open_content(file)
    match _recognise(stream):
        case "hprof":
            return hprof.to_profile(hprof.read_binary(stream), measure)
        case "hprof-text":
            return hprof.to_profile(hprof.read_text(stream), measure)
        case "heapprofd":
            return heapprofd.read(stream, measure)
        case "heaptrack":
            return heaptrack.read(stream, measure)
        case "v8":
            return v8.read(stream, measure, hang_threshold_ms)
        case _:
            return folded.read(stream, measure)


def read_hprof_recording(file: BinaryIO) -> hprof.Recording | None:
    """All that an HPROF file says about its CPU samples, which is more than a Profile holds. None for other formats."""
    stream = open_content(file)
    reader = {"hprof": hprof.read_binary, "hprof-text": hprof.read_text}.get(_recognise(stream))
    return reader(stream) if reader else None


def _recognise(stream: io.BufferedReader) -> str:
    head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), "folded")
