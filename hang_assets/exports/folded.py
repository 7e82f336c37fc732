"""Folded stacks, for flame graphs, speedscope and the Firefox Profiler."""

import re

from hang_assets.exports.labels import frame_label, weights_by_labels
from hang_assets.stacks.profile import Frame, Profile

_COMMENT_START = re.compile("^#(?= |$)")


def write_folded(profile: Profile) -> bytes:
    """One sorted line for each distinct stack. Weights are whole numbers, and time is in microseconds."""
    weights = weights_by_labels(profile, _folded_label)
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in sorted(weights.items())).encode()


def _folded_label(frame: Frame) -> str:
    """The format has no escapes, so what would split a frame or hide a line is respelled."""
    return _COMMENT_START.sub("(#)", frame_label(frame).strip().replace(";", ":"))
