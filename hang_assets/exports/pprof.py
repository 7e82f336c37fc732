"""pprof's profile.proto, gzipped. It needs only two of protobuf's wire types, so it is encoded here directly."""

import datetime as dt
import functools
import gzip
from collections import Counter
from collections.abc import Iterable

from hang_assets.exports.ids import Ids
from hang_assets.exports.labels import frame_label
from hang_assets.sources.profilers.decoding.wall_clock import EPOCH
from hang_assets.sources.profilers.weighing.frames import NO_STACK
from hang_assets.stacks.profile import Annotations, Frame, Profile
from hang_assets.stacks.units import Unit

_PPROF_UNITS: dict[Unit, str] = {"ms": "microseconds", "samples": "count", "bytes": "bytes", "allocations": "count"}
_INT64_LIMIT = 2**63


def write_pprof(profile: Profile) -> bytes:
    """One sample type, named for the measure. Annotations become labels, and libs become mappings."""
    weights: Counter[tuple[tuple[Frame, ...], Annotations]] = Counter()
    for sample in profile.samples:
        weights[sample.stack or (NO_STACK,), sample.annotations] += sample.weight
    strings, frames, libs = Ids[str](first=0), Ids[Frame](), Ids[str]()
    text = strings.__getitem__
    text("")  # The format requires string 0 to be empty.
    fields = [_bytes(1, _numbers(text(profile.measure), text(_PPROF_UNITS[profile.unit])))]  # sample_type
    for (stack, annotations), weight in sorted(weights.items()):
        locations = _packed(1, map(frames.__getitem__, reversed(stack)))
        labels = b"".join(_bytes(3, _numbers(text(name), text(value))) for name, value in annotations)
        fields.append(_bytes(2, locations + _packed(2, [weight]) + labels))  # sample
    for frame, frame_id in frames.items():
        lib = frame[1]
        line = _bytes(4, _numbers(frame_id))
        fields.append(_bytes(4, _numbers(frame_id, libs[lib] if lib else 0) + line))  # location
        fields.append(_bytes(5, _numbers(frame_id, text(frame_label(frame)))))  # function
    for lib, lib_id in libs.items():
        # has_functions tells pprof not to look for the binary.
        fields.append(_bytes(3, _numbers(lib_id) + _number(5, text(lib)) + _number(7, 1)))  # mapping
    fields += (_number(13, text(loss)) for loss in profile.losses)  # comment
    fields.append(_number(9, _unix_nanoseconds(profile.recorded)))  # time_nanos
    fields += (_bytes(6, value.encode(errors="replace")) for value in strings)  # string_table
    return gzip.compress(b"".join(fields), compresslevel=6, mtime=0)


def _unix_nanoseconds(moment: dt.datetime | None) -> int:
    nanoseconds = (moment - EPOCH) // dt.timedelta(microseconds=1) * 1000 if moment else 0
    return nanoseconds if 0 <= nanoseconds < _INT64_LIMIT else 0


def _numbers(*values: int) -> bytes:
    """A message whose fields 1, 2 and so on are these numbers."""
    return b"".join(_number(field, value) for field, value in enumerate(values, start=1))


def _number(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def _packed(field: int, values: Iterable[int]) -> bytes:
    return _bytes(field, b"".join(map(_varint, values)))


def _bytes(field: int, content: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(content)) + content


@functools.lru_cache(maxsize=2**16)
def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
