"""Heap profiles in Perfetto traces: native heaps and ART's sampled Java heap. Needs the extra `perfetto`."""

import io

from hang_assets.errors import MissingExtraError
from hang_assets.stacks.profile import Profile


def read(stream: io.BufferedReader, measure: str | None) -> Profile:
    try:
        # Imported late: the extra may be missing, and Perfetto's message classes are slow to load.
        from hang_assets.sources.profilers.heapprofd.reader import read_trace
    except ModuleNotFoundError as error:
        raise MissingExtraError("Reading a Perfetto trace", "perfetto") from error
    return read_trace(stream, measure)
