"""Write folded stacks, for flame graphs, speedscope and the Firefox Profiler."""

import re

from hang_assets.exports.spelling import frame_text, weights_by_text
from hang_assets.stacks.profile import Frame, Profile

_COMMENT_START = re.compile("^#(?= |$)")


def write_folded(profile: Profile) -> bytes:
    """Write one sorted line for each distinct stack. Weights are whole numbers, and time is in microseconds."""
    weights = weights_by_text(profile, _folded_text)
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in sorted(weights.items())).encode()


def _folded_text(frame: Frame) -> str:
    """The format has no escapes, so what would split a frame or hide a line is respelled."""
    return _COMMENT_START.sub("(#)", frame_text(frame).strip().replace(";", ":"))
