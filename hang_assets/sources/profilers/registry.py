"""Recognise a file by its content in the table of profiler formats, and hand it to its row's reader.

No row names default rules, since the one preset `profiles` knows the noise of every language.
"""

import io
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from hang_assets.errors import MissingExtraError, UnreadableInputError
from hang_assets.sources.profilers.decoding.documents import read_document, top_level_keys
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
    title: str
    signature: Callable[[bytes], object]
    """This is true of a file's first bytes, once it is decompressed."""
    json_keys: tuple[str, ...] = ()
    """Formats that are a JSON object share a signature. One of these keys at the top tells this one apart."""
    reader: str
    """A `Reader` is named as `module:function` in this package, so that a run imports only those that it needs."""
    measures: tuple[str, ...]
    """A file of this format has some or all of these."""
    extra: str | None = None
    """The reader needs this extra of the package."""


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return re.compile(pattern, re.DOTALL).match


_JSON_OBJECT = _starts(rb'\s*\{\s*["}]')
# OTLP starts with a dictionary whose first entry is empty, or with a resource. A length may stand before either.
_LENGTH = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
_OTLP = _starts(
    rb"(\0...)?(\x12%b[\x0a\x12\x1a\x22\x2a\x32\x3a]\x80{0,9}\0|\n%b(\n%b\n|(\n\0)?\x12%b\n%b\n))" % ((_LENGTH,) * 5)
)

FOLDED = Format(
    title="folded stacks",
    signature=_starts(b""),
    reader="folded:read",
    measures=("samples", "time", "live", "peak", "allocated", "allocations"),
)

# Rows are tried in order. A Perfetto trace has no magic and starts with a newline, so it goes before the text
# formats: protobuf's small field tags are control characters, which text lacks.
FORMATS = (
    Format(
        title="binary HPROF",
        signature=_starts(rb"JAVA PROFILE 1\.0\.\d\0"),
        reader="hprof:read_binary_profile",
        measures=("samples",),
    ),
    Format(
        title="JFR",
        signature=_starts(rb"FLR\0"),
        reader="jfr.reader:read",
        measures=("time", "samples", "wall", "waits", "hangs", "allocated", "native_samples"),
    ),
    Format(
        title="OTLP",
        signature=_OTLP,
        reader="otlp:refuse",
        measures=(),
    ),
    Format(
        title="pprof",
        signature=is_pprof,
        reader="pprof.reader:read",
        measures=(
            "time",
            "samples",
            "wall",
            "waits",
            "blocked",
            "contention",
            "live",
            "objects",
            "allocated",
            "allocations",
        ),
    ),
    Format(
        title="perf script",
        signature=is_perf,
        reader="perf.reader:read",
        measures=("time", "samples"),
    ),
    Format(
        title="Perfetto trace",
        signature=_starts(rb"\n.*[\x00-\x08\x10-\x19]"),
        reader="heapprofd.reader:read",
        measures=("allocated", "live", "peak"),
        extra="perfetto",
    ),
    Format(
        title="text HPROF",
        signature=_starts(rb"\s*(JAVA PROFILE 1\.0\.\d,|THREAD (START|END) \(|TRACE \d+:|CPU SAMPLES BEGIN \()"),
        reader="hprof:read_text_profile",
        measures=("samples",),
    ),
    Format(
        title="heaptrack",
        signature=_starts(rb"\s*v [0-9a-f]{5,6}( [0-9a-f]+)?\s"),
        reader="heaptrack:read",
        measures=("live", "peak", "allocated", "allocations"),
    ),
    Format(
        title="V8",
        signature=_starts(rb'\s*(\{\s*["}]|\[\s*[{\]])'),
        json_keys=("nodes", "head", "traceEvents"),
        reader="v8:read",
        measures=("time", "hangs", "live"),
    ),
    Format(
        title="speedscope",
        signature=_JSON_OBJECT,
        json_keys=("profiles",),
        reader="speedscope:read",
        measures=("time", "wall", "hangs", "samples", "allocated", "live", "peak"),
    ),
    Format(
        title="Firefox Profiler",
        signature=_JSON_OBJECT,
        json_keys=("meta", "profile"),
        reader="firefox:read",
        measures=("time", "wall", "samples", "hangs", "allocated"),
    ),
    Format(
        title="OTLP",
        signature=_JSON_OBJECT,
        json_keys=("resourceProfiles",),
        reader="otlp:refuse",
        measures=(),
    ),
    FOLDED,
)


def read_profile(file: BinaryIO, measure: str | None = None, *, hang_threshold_ms: float = 128) -> Profile:
    """Read one measure of a profiler's file, which may be gzip or zstd. `None` asks for the file's default measure.

    Raises UnreadableInputError for any fault in the file, a measure that it lacks included, and MissingExtraError
    if its reader needs an extra that is not installed.
    """
    row, stream = _recognise(open_content(file))
    profile = _reader(row)(stream, Request(measure, hang_threshold_ms))
    profile.check()
    return profile


def read_hprof_recording(file: BinaryIO) -> "Recording | None":
    """Read all that an HPROF file says of its CPU samples, which is more than a Profile holds. Others give None."""
    from hang_assets.sources.profilers import hprof

    row, stream = _recognise(open_content(file))
    reader = {"binary HPROF": hprof.read_binary, "text HPROF": hprof.read_text}.get(row.title)
    return reader(stream) if reader else None


def unrecognised(cause: str) -> UnreadableInputError:
    titles = ", ".join(sorted(row.title for row in FORMATS if row.measures))
    return UnreadableInputError(f"it is in none of the formats that can be read ({titles}): {cause}")


def _recognise(stream: io.BufferedReader) -> tuple[Format, io.BufferedReader]:
    """Return the file's format, and a stream of all its content."""
    head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    row = next(row for row in FORMATS if row.signature(head))
    if not (row.json_keys and _JSON_OBJECT(head)):
        return row, stream
    # Keys come in any order, so the one that tells may be the last.
    content = read_document(stream)
    keys = top_level_keys(content)
    for row in FORMATS:
        if keys.intersection(row.json_keys):
            return row, io.BufferedReader(io.BytesIO(content))
    raise unrecognised("it is JSON of some other kind")


def _reader(row: Format) -> Reader:
    try:
        reader: Reader = pkgutil.resolve_name(f"{__package__}.{row.reader}")
    except ModuleNotFoundError as error:
        if row.extra is None:
            raise
        raise MissingExtraError(f"Reading a {row.title}", row.extra) from error
    return reader
