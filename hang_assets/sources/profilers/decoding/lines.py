"""Stream the lines of a text format."""

import io
import itertools
from collections.abc import Iterator

from hang_assets.errors import UnreadableInputError

MAX_LINE_CHARACTERS = 16 * 2**20

_BLOCK_CHARACTERS = 2**18


def numbered_lines(stream: io.BufferedReader) -> Iterator[tuple[int, str]]:
    """Yield lines without their endings, counted from 1. Bytes that are not UTF-8 come as lone surrogates."""
    return enumerate(itertools.chain.from_iterable(blocks_of_lines(stream)), start=1)


def quote(line: str) -> str:
    """Return the start of a line for a message, unless it is not text."""
    start = line[:60].replace("\t", " ")
    if not start.isprintable():
        return "(it is not text)"
    return f"'{start}...'" if len(line) > len(start) else f"'{start}'"


def blocks_of_lines(stream: io.BufferedReader) -> Iterator[list[str]]:
    with io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape") as text:
        unfinished = ""
        while block := text.read(_BLOCK_CHARACTERS):
            *lines, unfinished = (unfinished + block).split("\n")
            if len(unfinished) > MAX_LINE_CHARACTERS:
                raise UnreadableInputError(f"a line is longer than {MAX_LINE_CHARACTERS:,} characters")
            yield lines
        yield [unfinished]
