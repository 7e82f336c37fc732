"""Open the content of a file, however it was compressed or encoded. Its first bytes decide, never its name."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from typing import IO, Any

from hang_assets.errors import UnreadableInputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_EXPANSION = 1000
"""Output may be this many times the compressed bytes consumed, once it is past `UNCHECKED_OUTPUT_BYTES`."""

UNCHECKED_OUTPUT_BYTES = 256 * 2**20

_BLOCK_BYTES = 2**20
_MAGIC_BYTES = 4
_CODEC_BY_MAGIC = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd starts with a skippable frame.
}
_ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
"""The library's default refuses what `zstd --long=28` and above write."""
_MARKED_ENCODINGS = {"utf-8-sig", "utf-16", "utf-32"}


def open_content(file: IO[bytes]) -> io.BufferedReader:
    """Read a file from its current position, decompressed. Closing the reader leaves `file` open.

    Text that starts with a byte order mark comes as UTF-8 without one. All other content, binary formats included,
    comes as it is. Opening and reading raise UnreadableInputError if the file is cut off or corrupt, or if it
    expands past MAX_EXPANSION.
    """
    content = _buffered(iter(lambda: file.read(_BLOCK_BYTES), b""))
    if codec := _codec_of(content.peek(_MAGIC_BYTES)):
        content = _buffered(_decompressed(content, codec))
    if encoding := _marked_encoding(content.peek(_MAGIC_BYTES)):
        content = _buffered(_as_utf8(content, encoding))
    return content


def is_plain(head: bytes) -> bool:
    """Tell from a file's first four bytes whether `open_content` leaves it as it is, so that offsets hold."""
    return not _codec_of(head) and not _marked_encoding(head)


def _codec_of(head: bytes) -> str | None:
    return next((codec for magic, codec in _CODEC_BY_MAGIC.items() if head.startswith(magic)), None)


def _marked_encoding(head: bytes) -> str | None:
    encoding = json.detect_encoding(head)
    return encoding if encoding in _MARKED_ENCODINGS else None


def _decompressed(archive: io.BufferedReader, codec: str) -> Iterator[bytes]:
    produced = 0
    reader = gzip.GzipFile(fileobj=archive) if codec == "gzip" else zstd.ZstdFile(archive, options=_ZSTD_OPTIONS)
    try:
        while block := reader.read(_BLOCK_BYTES):
            produced += len(block)
            if produced > max(UNCHECKED_OUTPUT_BYTES, MAX_EXPANSION * archive.tell()):
                raise UnreadableInputError(
                    f"the {codec} archive expands more than {MAX_EXPANSION} times; decompress it first if it is real"
                )
            yield block
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError):
        raise UnreadableInputError(f"the {codec} archive is cut off or corrupt") from None


def _as_utf8(content: io.BufferedReader, encoding: str) -> Iterator[bytes]:
    # A stray byte in UTF-8 passes through, so that it spoils one line and not the file.
    text = io.TextIOWrapper(content, encoding, errors="surrogateescape", newline="")
    try:
        while block := text.read(_BLOCK_BYTES):
            yield block.encode(errors="surrogateescape")
    except UnicodeError:
        raise UnreadableInputError(f"its {encoding.upper()} text is cut off or corrupt") from None


def _buffered(blocks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_BlockStream(blocks), _BLOCK_BYTES)


class _BlockStream(io.RawIOBase):
    """Present an iterator of blocks as a stream."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        self._position += size
        return size
