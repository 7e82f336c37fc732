"""Apply the mapping that ProGuard or R8 wrote."""

import re
import tempfile
from collections.abc import Sequence

from symbolic.proguard import ProguardMapper

from hang_assets.symbols.maps.frames import JVM_FRAME, Chain, Original, Position

_UNKNOWN_METHOD = "<obfuscated>"


def apply_mapping(content: bytes, frames: Sequence[Position]) -> list[Chain]:
    with tempfile.NamedTemporaryFile() as file:
        # A space at the end of a line would be read as part of a name.
        file.write(re.sub(rb"(?m)(?<![ \t])[ \t]++\r?$", b"", content))
        file.flush()
        mapper = ProguardMapper.open(file.name)
        return [_chain(mapper, frame) for frame in frames]


def _chain(mapper: ProguardMapper, frame: Position) -> Chain:
    parts = JVM_FRAME.fullmatch(frame.name)
    assert parts
    owner, method = parts["owner"].replace("/", "."), parts["method"]
    if not (original_owner := mapper.remap_class(owner)):
        return []
    found = mapper.remap_frame(owner, method, frame.line or int(parts["line"] or 0))
    # Frames with lines were inlined into each other, innermost first. Those without are only candidates.
    if found and all(original.line for original in found):
        methods = [(one.class_name, one.method, one.file or "", one.line) for one in reversed(found)]
    elif only := mapper.remap_method(owner, method):
        methods = [(*only, "", 0)]
    else:
        # Several methods share this letter, and the next build gives them another, so the class is all that is known.
        methods = [(original_owner, _UNKNOWN_METHOD if re.fullmatch(r"\w{1,2}", method) else method, "", 0)]
    separator = "/" if "/" in parts["owner"] else "."
    return [Original(f"{owner.replace('.', separator)}.{name}", file, line) for owner, name, file, line in methods]
