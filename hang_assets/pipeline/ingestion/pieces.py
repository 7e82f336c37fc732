"""Deal input out to workers, in batches of about equal work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hang_assets.errors import MissingExtraError, UnreadableInputError
from hang_assets.pipeline.ingestion.listing import Input
from hang_assets.sources.bigquery import read_rows
from hang_assets.sources.pings.cutting import PIECE_BYTES, PingTexts, Span, cut_into_pieces

MAX_PIECES_PER_BATCH = 1000
WHOLE_FILE_COST = 8
"""A byte of a profile or daily file, which is often compressed, takes about as long as so many bytes of pings."""


@dataclass(frozen=True)
class WholeFile:
    """A profile, a daily file or a segment of uploads is not cut."""

    size: int


@dataclass(frozen=True)
class EndOfFile:
    error: Exception | None = None
    size: int = 0


@dataclass(frozen=True)
class Piece:
    input: Input
    content: Span | PingTexts | WholeFile | EndOfFile


def batches(inputs: Iterable[Input]) -> Iterator[list[Piece]]:
    """Share large files among batches, and let small ones share a batch. A file's pieces stay in order."""
    batch: list[Piece] = []
    size = 0
    for entry in inputs:
        for content in _contents(entry):
            is_full = size + content.size > 1.25 * PIECE_BYTES or len(batch) >= MAX_PIECES_PER_BATCH
            if batch and content.size and is_full:
                yield batch
                batch, size = [], 0
            batch.append(Piece(entry, content))
            size += content.size
    if batch:
        yield batch


def _contents(entry: Input) -> Iterator[Span | PingTexts | WholeFile | EndOfFile]:
    try:
        if entry.query:
            yield from read_rows(entry.query)
        elif entry.is_segment and entry.kind == "pings":
            yield WholeFile(entry.file.size)
        elif entry.earlier:
            size = entry.file.size
            yield from (Span(start, min(start + PIECE_BYTES, size)) for start in range(entry.start, size, PIECE_BYTES))
        elif entry.kind == "pings":
            with entry.file.open() as file:
                yield from cut_into_pieces(file, entry.file.size)
        else:
            yield WholeFile(entry.file.size * WHOLE_FILE_COST)
    except (UnreadableInputError, MissingExtraError, OSError) as error:
        yield EndOfFile(error)
    else:
        yield EndOfFile()
