"""Streams the lines of a text format."""

import io
import itertools
from collections.abc import Iterator

from hang_assets.errors import UnreadableInputError

MAX_LINE_CHARACTERS = 16 * 2**20

_BLOCK_CHARACTERS = 2**18


def numbered_lines(stream: io.BufferedReader) -> Iterator[tuple[int, str]]:
    """Lines without their endings, counted from 1. Bytes that are not UTF-8 come as lone surrogates."""
    return enumerate(itertools.chain.from_iterable(_blocks_of_lines(stream)), start=1)


def quote(line: str) -> str:
    """The start of a line, safe to put in a message."""
    return repr(line[:60]) + ("..." if len(line) > 60 else "")


def _blocks_of_lines(stream: io.BufferedReader) -> Iterator[list[str]]:
    with io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape") as text:
        unfinished = ""
        while block := text.read(_BLOCK_CHARACTERS):
            *lines, unfinished = (unfinished + block).split("\n")
            if len(unfinished) > MAX_LINE_CHARACTERS:
                raise UnreadableInputError(f"a line is longer than {MAX_LINE_CHARACTERS:,} characters")
            yield lines
        yield [unfinished]
