"""Convert one profiler file to another format, with its stacks whole."""

from pathlib import Path
from typing import NamedTuple

from hang_assets.errors import UnreadableInputError
from hang_assets.exports import HPROF_WRITERS, export_profile
from hang_assets.sources.profilers import read_hprof_recording, read_profile


class Conversion(NamedTuple):
    content: bytes
    measures: tuple[str, ...] = ()
    """The file has these, its default first."""
    losses: tuple[str, ...] = ()


def convert_file(path: Path, to: str, measure: str | None, hang_threshold_ms: float) -> Conversion:
    """Raise a UsageError on failure, whose message starts with the path if the file is at fault."""
    try:
        with path.open("rb") as file:
            # From HPROF to HPROF, a Profile in between would lose thread history and flags.
            if to in HPROF_WRITERS and measure in (None, "samples"):
                if recording := read_hprof_recording(file):
                    return Conversion(HPROF_WRITERS[to](recording))
                file.seek(0)
            profile = read_profile(file, measure, hang_threshold_ms=hang_threshold_ms)
    except OSError as error:
        raise UnreadableInputError(f"{path}: {error.strerror or error}") from error
    except UnreadableInputError as error:
        raise UnreadableInputError(f"{path}: {error}") from error
    return Conversion(export_profile(profile, to), profile.measures, profile.losses)
