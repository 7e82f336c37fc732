"""Parse only the new lines of a file that has grown.

A checksum shows that the earlier lines are as they were. It covers every byte, so that a correction among them is never
missed, and takes a small fraction of the time that parsing them would.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from xxhash import xxh3_64

from hang_assets.errors import UnreadableInputError
from hang_assets.pipeline.ingestion.catalog import Catalog
from hang_assets.pipeline.ingestion.listing import Input, must_be_read_again
from hang_assets.sources.pings.cutting import Span, cut_into_pieces
from hang_assets.storage.locations import stamped_time
from hang_assets.streams import is_plain
from hang_assets.warehouse.ingested.input_log import Checkpoint, ReadFile

MIN_BYTES = 2**20
"""A smaller file is parsed whole, which takes a few milliseconds."""

_BLOCK_BYTES = 2**20


def with_checkpoints(inputs: list[Input], catalog: Catalog) -> Iterator[Input]:
    """Yield the inputs, with a checkpoint for each file that may grow, and with what need not be read again.

    A file may grow if it has changed before, or is the newest of its place. The others are spared the checksum.
    """
    large = [entry for entry in inputs if _is_large_local_file_of_pings(entry)]
    newest = {entry.root: entry.id for entry in sorted(large, key=lambda entry: stamped_time(entry.file.stamp))}
    may_grow = {entry.id for entry in large if entry.id in catalog.files}.union(newest.values())
    for entry in inputs:
        checked = entry
        if entry.id in may_grow:
            # Reading it will meet the same error, and report it.
            with suppress(OSError, UnreadableInputError), entry.file.open() as file:
                if _is_plain_lines(file, entry.file.size):
                    checked = _checked(entry, file, _resumable_reading(entry, catalog))
        yield checked


def _is_large_local_file_of_pings(entry: Input) -> bool:
    return entry.kind == "pings" and bool(entry.file.path) and not entry.is_segment and entry.file.size >= MIN_BYTES


def _is_plain_lines(file: BinaryIO, size: int) -> bool:
    head = file.read(4)
    file.seek(0)
    return is_plain(head) and isinstance(next(cut_into_pieces(file, size), None), Span)


def _resumable_reading(entry: Input, catalog: Catalog) -> ReadFile | None:
    earlier = catalog.files.get(entry.id)
    if not earlier or not earlier.days or earlier.forgotten:
        return None
    return None if must_be_read_again(entry.id, earlier, catalog.store, catalog.manifest) else earlier


def _checked(entry: Input, file: BinaryIO, earlier: ReadFile | None) -> Input:
    """Take the checksum before the file is parsed, so that a change in between shows the next time."""
    content, size = _Content(file), entry.file.size
    if earlier and (old := earlier.checkpoint) and old.size <= size:
        content.read_to(old.size)
        # Whatever was joined to a last line that had no end makes another line of it.
        lines_stand = old.next_line <= content.last_line or content.next_byte() in b"\r\n"
        if content.checksum == old.checksum and lines_stand:
            entry = replace(entry, earlier=earlier)
    content.read_to(size)
    if content.next_byte() and content.last_line > entry.start:
        # It is being written right now. Its unfinished line is left to the next run.
        entry = replace(entry, file=replace(entry.file, size=content.last_line))
    return replace(entry, checkpoint=Checkpoint(size, content.checksum, content.last_line))


class _Content:
    """It hashes a file from its start."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._hash = xxh3_64()
        self._position = 0
        self.last_line = 0
        """This is the position after the last line end so far."""

    @property
    def checksum(self) -> int:
        return self._hash.intdigest()

    def read_to(self, end: int) -> None:
        self._file.seek(self._position)
        while block := self._file.read(min(_BLOCK_BYTES, end - self._position)):
            self._hash.update(block)
            if (line_end := block.rfind(b"\n")) >= 0:
                self.last_line = self._position + line_end + 1
            self._position += len(block)

    def next_byte(self) -> bytes:
        return self._file.read(1)
