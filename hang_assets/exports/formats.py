"""Choose an export format by its name."""

from collections.abc import Callable

from hang_assets.errors import UsageError
from hang_assets.exports.folded import write_folded
from hang_assets.exports.hprof_binary import write_binary
from hang_assets.exports.hprof_recording import to_recording
from hang_assets.exports.hprof_text import write_text
from hang_assets.exports.pprof import write_pprof
from hang_assets.exports.tree import write_tree
from hang_assets.sources.profilers.hprof import Recording
from hang_assets.stacks.profile import Profile

HPROF_WRITERS: dict[str, Callable[[Recording], bytes]] = {"hprof": write_binary, "hprof-text": write_text}

_WRITERS: dict[str, Callable[[Profile], bytes]] = {
    "folded": write_folded,
    "pprof": write_pprof,
    "hprof": lambda profile: write_binary(to_recording(profile)),
    "hprof-text": lambda profile: write_text(to_recording(profile)),
    "tree": write_tree,
}

FORMATS = tuple(_WRITERS)


def export_profile(profile: Profile, format: str) -> bytes:
    """Raise UsageError for an unknown format, and for a profile too large for HPROF's 32-bit counts."""
    if format not in _WRITERS:
        raise UsageError(f"There is no export format {format!r}. There is: {', '.join(FORMATS)}.")
    return _WRITERS[format](profile)
