"""Frames that arrive with a name. A source map or a ProGuard mapping gives a minified one its author's name back."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.stacks.functions import LIB_SEPARATOR, place_text


@dataclass(frozen=True)
class NamedFrames:
    texts: pa.Array
    """These and `places` are as a symbol file's answers."""
    places: pa.Array


def frame_texts(frames: pa.Table, pings: pa.Table) -> pa.Array:
    """Join all that is known of each named frame into one text, by which equal frames are found. Others are null."""
    if frames["file"].null_count == frames["line"].null_count == len(frames):
        return frames["name"]
    known = (frames[column].cast(pa.large_string()).fill_null("") for column in ("file", "line", "column"))
    return pc.binary_join_element_wise(frames["name"], *known, pa.scalar(LIB_SEPARATOR, pa.large_string()))


def resolve_named_frames(job: Job, texts: list[str]) -> NamedFrames:
    names, places = [], []
    for text in texts:
        name, file, line, *_ = *text.split(LIB_SEPARATOR), "", ""
        names.append(name)
        places.append(place_text(file, int(line or 0)))
    return NamedFrames(pa.array(names, pa.large_string()), pa.array(places, pa.large_string()))
