"""The table of profiler formats. A file is recognised by its content and handed to its row's reader."""

import io
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from hang_assets.errors import MissingExtraError
from hang_assets.sources.profilers.perf.syntax import is_perf
from hang_assets.sources.profilers.pprof.signature import is_pprof
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.stacks.profile import Profile
from hang_assets.streams import open_content

if TYPE_CHECKING:
    from hang_assets.sources.profilers.hprof import Recording

_HEAD_BYTES = 4096

Reader = Callable[[io.BufferedReader, Request], Profile]


@dataclass(frozen=True, kw_only=True)
class Format:
    names: tuple[str, ...]
    """Its reader gives one of these as `Profile.format`. Stores remember them, so they never change."""
    title: str
    signature: Callable[[bytes], object]
    """This is true of a file's first bytes, once it is decompressed."""
    reader: str
    """A `Reader` is named as `module:function` in this package, so that a run imports only those that it needs."""
    measures: tuple[str, ...]
    """A file of this format has some or all of these."""
    rules: str
    """A dataset of this format has this preset unless its settings name another."""
    extra: str | None = None
    """The reader needs this extra of the package."""


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return re.compile(pattern, re.DOTALL).match


# Rows are tried in order. A Perfetto trace has no magic and starts with a newline, so it goes before the text
# formats: protobuf's small field tags are control characters, which text lacks.
FORMATS = (
    Format(
        names=("hprof",),
        title="binary HPROF",
        signature=_starts(rb"JAVA PROFILE 1\.0\.\d\0"),
        reader="hprof:read_binary_profile",
        measures=("samples",),
        rules="jvm",
    ),
    Format(
        names=("jfr",),
        title="JFR",
        signature=_starts(rb"FLR\0"),
        reader="jfr.reader:read",
        measures=("time", "samples", "wall", "waits", "hangs", "allocated", "native_samples"),
        rules="jvm",
    ),
    Format(
        names=("pprof",),
        title="pprof",
        signature=is_pprof,
        reader="pprof.reader:read",
        measures=("time", "samples", "wall", "waits", "contention", "live", "objects", "allocated", "allocations"),
        rules="native",
    ),
    Format(
        names=("perf",),
        title="perf script",
        signature=is_perf,
        reader="perf.reader:read",
        measures=("time", "samples"),
        rules="native",
    ),
    Format(
        names=("heapprofd",),
        title="Perfetto trace",
        signature=_starts(rb"\n.*[\x00-\x08\x10-\x19]"),
        reader="heapprofd.reader:read",
        measures=("allocated", "live", "peak"),
        rules="native",
        extra="perfetto",
    ),
    Format(
        names=("hprof",),
        title="text HPROF",
        signature=_starts(rb"\s*(JAVA PROFILE 1\.0\.\d,|THREAD (START|END) \(|TRACE \d+:|CPU SAMPLES BEGIN \()"),
        reader="hprof:read_text_profile",
        measures=("samples",),
        rules="jvm",
    ),
    Format(
        names=("heaptrack",),
        title="heaptrack",
        signature=_starts(rb"\s*v [0-9a-f]{5,6}( [0-9a-f]+)?\s"),
        reader="heaptrack:read",
        measures=("live", "peak", "allocated", "allocations"),
        rules="native",
    ),
    Format(
        names=("v8-cpu", "v8-heap"),
        title="V8",
        signature=_starts(rb'\s*(\{\s*["}]|\[\s*[{\]])'),
        reader="v8:read",
        measures=("time", "hangs", "live"),
        rules="node",
    ),
    Format(
        names=("folded",),
        title="folded stacks",
        signature=_starts(b""),
        reader="folded:read",
        measures=("samples", "time", "live", "peak", "allocated", "allocations"),
        rules="native",
    ),
)


def read_profile(file: BinaryIO, measure: str | None = None, *, hang_threshold_ms: float = 128) -> Profile:
    """Read one measure of a profiler's file, which may be gzip or zstd. `None` asks for the file's default measure.

    Raises UnreadableInputError for any fault in the file, a measure that it lacks included, and MissingExtraError
    if its reader needs an extra that is not installed.
    """
    stream = open_content(file)
    profile = _reader(_recognise(stream))(stream, Request(measure, hang_threshold_ms))
    profile.check()
    return profile


def read_hprof_recording(file: BinaryIO) -> "Recording | None":
    """Read all that an HPROF file says of its CPU samples, which is more than a Profile holds. Others give None."""
    from hang_assets.sources.profilers import hprof

    stream = open_content(file)
    reader = {"binary HPROF": hprof.read_binary, "text HPROF": hprof.read_text}.get(_recognise(stream).title)
    return reader(stream) if reader else None


def default_rules(format_name: str | None) -> str:
    """Return the preset for a `Profile.format`. A dataset that has read nothing yet gets that of the last row."""
    return next((row for row in FORMATS if format_name in row.names), FORMATS[-1]).rules


def _recognise(stream: io.BufferedReader) -> Format:
    head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    return next(row for row in FORMATS if row.signature(head))


def _reader(row: Format) -> Reader:
    try:
        reader: Reader = pkgutil.resolve_name(f"{__package__}.{row.reader}")
    except ModuleNotFoundError as error:
        if row.extra is None:
            raise
        raise MissingExtraError(f"Reading a {row.title}", row.extra) from error
    return reader
