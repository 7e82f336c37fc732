"""Write pprof's profile.proto, gzipped."""

import datetime as dt
import gzip
from collections import Counter

from hang_assets.exports.ids import Ids
from hang_assets.exports.spelling import frame_text
from hang_assets.sources.profilers.decoding.wall_clock import EPOCH
from hang_assets.sources.profilers.weighing.frames import NO_STACK
from hang_assets.stacks.profile import Annotations, Frame, Profile
from hang_assets.stacks.units import Unit

_PPROF_UNITS: dict[Unit, str] = {"ms": "microseconds", "bytes": "bytes", "events": "events"}
_INT64_LIMIT = 2**63


def write_pprof(profile: Profile) -> bytes:
    """The file has one sample type, named for the measure. Annotations become labels, and libs become mappings."""
    # Loading protobuf would slow every command that exports something else.
    from hang_assets.sources.profilers.pprof.schema import LOSS_COMMENT, LabelMessage, ProfileMessage

    weights: Counter[tuple[tuple[Frame, ...], Annotations]] = Counter()
    for sample in profile.samples:
        weights[sample.stack or (NO_STACK,), sample.annotations] += sample.weight
    strings, frames, functions, libs = Ids[str](first=0), Ids[Frame](), Ids[tuple[str, str]](), Ids[str]()
    text = strings.__getitem__
    text("")  # The format requires string 0 to be empty.
    message = ProfileMessage(
        time_nanos=_nanoseconds(profile.recorded - EPOCH if profile.recorded else dt.timedelta()),
        duration_nanos=min(round((profile.duration_ms or 0) * 1e6), _INT64_LIMIT - 1),
    )
    message.sample_type.add(type=text(profile.measure), unit=text(_PPROF_UNITS.get(profile.unit, "count")))
    for (stack, annotations), weight in sorted(weights.items()):
        written = message.sample.add(location_id=[frames[frame] for frame in reversed(stack)], value=[weight])
        for name, value in annotations:
            written.label.append(LabelMessage(key=text(name), str=text(value)).SerializeToString())
    for frame, frame_id in frames.items():
        location = message.location.add(id=frame_id, mapping_id=libs[frame.lib] if frame.lib else 0)
        location.line.add(function_id=functions[frame_text(frame), frame.file], line=frame.line, column=frame.column)
    for (name, file), function_id in functions.items():
        message.function.add(id=function_id, name=text(name), filename=text(file))
    for lib, lib_id in libs.items():
        # has_functions tells pprof not to look for the binary.
        message.mapping.add(id=lib_id, filename=text(lib), has_functions=True)
    if profile.sampling_interval:
        message.period = profile.sampling_interval
        message.period_type.type, message.period_type.unit = text("space"), text("bytes")
    message.comment.extend(text(LOSS_COMMENT + loss) for loss in profile.losses)
    message.string_table.extend(value.encode(errors="replace") for value in strings)
    return gzip.compress(message.SerializeToString(deterministic=True), compresslevel=6, mtime=0)


def _nanoseconds(since_epoch: dt.timedelta) -> int:
    nanoseconds = since_epoch // dt.timedelta(microseconds=1) * 1000
    return nanoseconds if 0 <= nanoseconds < _INT64_LIMIT else 0
