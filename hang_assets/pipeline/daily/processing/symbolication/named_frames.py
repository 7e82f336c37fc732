"""Resolve the frames that arrive with a name. A map gives a minified one its author's name back."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.stacks.columns import Mask
from hang_assets.stacks.functions import FRAME_SEPARATOR, LIB_SEPARATOR, clean_name, place_text
from hang_assets.symbols.maps import Chain, Position, WantedMap, map_for, unminify, without_map


@dataclass(frozen=True)
class NamedFrames:
    """Each column has a row for each text that `frame_texts` gave."""

    texts: pa.Array
    """These and `places` are as a symbol file's answers."""
    places: pa.Array
    needs_map: Mask
    is_mapped: Mask
    answers: pa.Table
    """These are what maps said, to be stored."""
    maps: dict[WantedMap, bool]
    """Of each map that would apply, this says whether it answered."""
    missing_maps: dict[WantedMap, int]
    """Each is in no store, and so many frames need it."""


def frame_texts(frames: pa.Table, release: str) -> pa.Array:
    """Join all that is known of each named frame into one text, by which equal frames are found. Others are null."""
    if not release and frames["file"].null_count == frames["line"].null_count == len(frames):
        return frames["name"]
    known = (frames[column].cast(pa.large_string()).fill_null("") for column in ("file", "line", "column"))
    last = (pa.scalar(text, pa.large_string()) for text in (clean_name(release), LIB_SEPARATOR))
    return pc.binary_join_element_wise(frames["name"], *known, *last)


def resolve_named_frames(job: Job, texts: list[str]) -> NamedFrames:
    frames, releases = zip(*map(_parsed, texts), strict=True)
    names, places = [frame.name for frame in frames], [place_text(frame.file, frame.line) for frame in frames]
    rows_of_map: dict[WantedMap, list[int]] = defaultdict(list)
    for row, wanted in enumerate(map(map_for, frames, releases)):
        # A daily file's frames are final, and need no store.
        if wanted and not job.traits.is_trimmed:
            rows_of_map[wanted].append(row)

    earlier = {row["frame"]: (row["functions"], row["places"]) for row in _stored_rows(job)}
    needs_map, is_mapped = np.zeros((2, len(texts)), np.bool_)
    missing, same_stores = {}, job.earlier.are_from_same_stores
    for wanted, rows in rows_of_map.items():
        answers = {row: earlier[texts[row]] for row in rows if texts[row] in earlier}
        own = [frames[row] for row in rows]
        is_needed = wanted.is_needed_for(own)
        # A map that is not named for its build may since have been replaced by the next build's, so answers stand.
        if job.stores and (len(answers) < len(rows) or not same_stores):
            chains = unminify(wanted, own, job.stores, was_absent=same_stores and not answers)
            if chains is None and is_needed and not answers:
                missing[wanted] = len(rows)
            if chains and any(chains):
                new = dict(zip(rows, map(_joined, chains, own), strict=True))
                answers = new | answers if same_stores else new
        needs_map[rows] = is_needed and bool(job.stores or answers)
        if is_needed and wanted.script and job.rules.names.relative_paths:
            for row in rows:
                names[row] = without_map(names[row])
        for row, answer in answers.items():
            is_mapped[row], (names[row], places[row]) = True, answer

    name_column, place_column = (pa.array(column, pa.large_string()) for column in (names, places))
    everything = {"frame": pa.array(texts, pa.large_string()), "functions": name_column, "places": place_column}
    maps = {wanted: bool(is_mapped[rows].any()) for wanted, rows in rows_of_map.items()}
    answered = pa.table(everything).filter(is_mapped).sort_by("frame")
    return NamedFrames(name_column, place_column, needs_map, is_mapped, answered, maps, missing)


def _parsed(text: str) -> tuple[Position, str]:
    if LIB_SEPARATOR not in text:
        return Position(text), ""
    name, file, line, column, release = text.split(LIB_SEPARATOR)
    return Position(name, file, int(line or 0), int(column or 0)), release


def _stored_rows(job: Job) -> list[dict[str, str]]:
    return job.earlier.mapped_frames.to_pylist() if job.earlier.mapped_frames else []


def _joined(chain: Chain, frame: Position) -> tuple[str, str]:
    """A frame of which its map says nothing stays as it is."""
    if not chain:
        return frame.name, place_text(frame.file, frame.line)
    names = (clean_name(original.name) for original in chain)
    places = (place_text(original.file, original.line) for original in chain)
    return FRAME_SEPARATOR.join(names), FRAME_SEPARATOR.join(places)
