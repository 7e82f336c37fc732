"""Cut a file of pings into pieces that workers can parse side by side, and a piece into its pings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import numpy as np

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.pings.limits import MAX_LINES_PER_PIECE, MAX_PING_BYTES
from hang_assets.streams import is_plain, open_content

PIECE_BYTES = 24 * 2**20
_HEAD_BYTES = 2**20
_BLOCK_BYTES = 2**20
_FOREIGN_LINES = 5000
"""A stray log or symbol file is refused after so many, and not copied into quarantine line by line."""
_OBJECT_START = re.compile(rb'\{\s*"')
_ARRAY_START = re.compile(rb"\[\s*\{")
_WHOLE_LINE = re.compile(rb'^\{[ \t]*"[^\n]*\}[ \t\r]*$', re.MULTILINE)
PADDING = " \t\r\n\N{BYTE ORDER MARK}".encode()
"""These may stand around a ping. Joining files with `cat` leaves their marks between the lines."""
_BETWEEN_PINGS = b"[]," + PADDING


@dataclass(frozen=True)
class Span:
    """A worker itself reads the lines that start between these two bytes of a plain file."""

    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


@dataclass(frozen=True)
class PingTexts:
    """Each text should be one ping: a line, or an object that spans lines."""

    texts: list[bytes]
    first_lines: list[int] | None = None
    """Each starts at this line of the file. It is None when they are simply the file's next lines."""

    @property
    def size(self) -> int:
        return sum(map(len, self.texts))


def cut_into_pieces(file: BinaryIO, size: int) -> Iterator[Span | PingTexts]:
    plain = is_plain(file.read(4))
    file.seek(0)
    head = open_content(file).read(_HEAD_BYTES).lstrip()
    if len(head.split(b"\n", _FOREIGN_LINES)) > _FOREIGN_LINES and not _OBJECT_START.search(head):
        raise UnreadableInputError(f"it has content but no pings (none in its first {_FOREIGN_LINES:,} lines)")
    file.seek(0)
    content = open_content(file)
    if _spans_lines(head):
        yield from _documents(content)
    elif not plain:
        while lines := list(chain.from_iterable(_read_lines(content, PIECE_BYTES))):
            yield PingTexts(lines)
    else:
        yield from (Span(start, min(start + PIECE_BYTES, size)) for start in range(0, size, PIECE_BYTES))


def read_span(file: BinaryIO, span: Span) -> Iterator[PingTexts]:
    """Yield a few lines at a time, so that they are parsed while they are still in the processor's cache."""
    start = span.start
    if start:
        file.seek(start - 1)
        start += _skip_line(file, span.size + 1) - 1
    return map(PingTexts, _read_lines(file, span.end - start))


def _spans_lines(head: bytes) -> bool:
    """Tell an array, pretty-printed pings or lines that end in CR from JSON Lines, which may start broken."""
    if _ARRAY_START.match(head) or (b"}\r{" in head and b"\n" not in head):
        return True
    return head.startswith(b"{") and bool(re.search(rb'\n\s*"', head)) and not _WHOLE_LINE.search(head)


def _read_lines(file: BinaryIO, size: int) -> Iterator[list[bytes]]:
    """Read the lines that start in the next `size` bytes. One that is too long is cut just past the limit."""
    count = 0
    while size > 0 and (block := file.read(min(size, _BLOCK_BYTES))):
        size -= len(block)
        # `split` looks at each byte in turn, and `find` at many at once.
        lines, start = [], 0
        while (end := block.find(b"\n", start)) >= 0:
            lines.append(block[start:end])
            start = end + 1
        if begun := block[start:]:
            rest = file.readline(MAX_PING_BYTES + 1 - len(begun))
            size -= len(rest)
            if len(begun) + len(rest) > MAX_PING_BYTES and not rest.endswith(b"\n"):
                size -= _skip_line(file, 2**63)
            lines.append(begun + rest.removesuffix(b"\n"))
        if (count := count + len(lines)) > MAX_LINES_PER_PIECE:
            raise UnreadableInputError(f"it is past the limit of {MAX_LINES_PER_PIECE:,} lines in 24 MiB")
        yield lines


def _skip_line(file: BinaryIO, most: int) -> int:
    skipped = 0
    while skipped < most and (part := file.readline(min(_HEAD_BYTES, most - skipped))):
        skipped += len(part)
        if part.endswith(b"\n"):
            break
    return skipped


def _documents(content: BinaryIO) -> Iterator[PingTexts]:
    """Find the outermost objects of a JSON text by their braces, so that the text is never held whole."""
    text, line, open_arrays = b"", 1, 0
    while block := content.read(PIECE_BYTES // 3):
        text += block
        texts, first_lines, done = [], [], 0
        for start, end in _outermost_objects(text):
            gap = text[done:start]
            open_arrays += gap.count(b"[") - gap.count(b"]")
            if stray := gap.strip(_BETWEEN_PINGS):
                texts.append(stray)
                first_lines.append(line + gap.count(b"\n", 0, gap.find(stray)))
            line += gap.count(b"\n")
            texts.append(text[start:end])
            first_lines.append(line)
            line += text.count(b"\n", start, end)
            done = end
        text = text[done:]
        if len(text) > 2 * MAX_PING_BYTES:
            raise UnreadableInputError(f"the ping after line {line} is broken, or past the size limit of 16 MiB")
        yield PingTexts(texts, first_lines)
    if b"{" in text or open_arrays + text.count(b"[") != text.count(b"]"):
        raise UnreadableInputError(f"its JSON is cut off or broken after line {line}")
    if stray := text.strip(_BETWEEN_PINGS):
        yield PingTexts([stray], [line + text.count(b"\n", 0, text.find(stray))])


def _outermost_objects(text: bytes) -> Iterator[tuple[int, int]]:
    unescaped = np.frombuffer(text.replace(b"\\\\", b"  ").replace(b'\\"', b"  "), np.uint8)
    braces = np.flatnonzero((unescaped == ord("{")) | (unescaped == ord("}")))
    in_string = np.logical_xor.accumulate(unescaped == ord('"'))
    braces = braces[~in_string[braces]]
    opens = unescaped[braces] == ord("{")
    depths = np.cumsum(np.where(opens, 1, -1))
    starts, ends = braces[opens & (depths == 1)], braces[~opens & (depths == 0)] + 1
    return zip(starts.tolist(), ends.tolist(), strict=False)
