"""Reads plain, gzip and zstd content alike, as a stream. The magic bytes decide, never the file's name."""

import io
from typing import Any, BinaryIO

import pyarrow as pa

from hang_assets.errors import UnreadableInputError

MAX_EXPANSION = 1000
"""Output may be this many times the compressed bytes consumed, once it is past `UNCHECKED_OUTPUT_BYTES`."""

UNCHECKED_OUTPUT_BYTES = 256 * 2**20

_BUFFER_BYTES = 2**20
_MAGIC_BYTES = 4
_CODEC_BY_MAGIC = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd starts with a skippable frame.
}


def is_compressed(head: bytes) -> bool:
    """Whether a file that starts with these bytes (four are enough) is gzip or zstd."""
    return _codec_of(head) is not None


def open_decompressed(file: BinaryIO) -> io.BufferedReader:
    """A buffered reader of the content, from the file's current position. Closing it leaves `file` open.

    Reading raises UnreadableInputError if an archive is cut off, is corrupt, or expands past MAX_EXPANSION.
    """
    head = file.read(_MAGIC_BYTES)
    source = _CountedSource(head, file)
    codec = _codec_of(head)
    return io.BufferedReader(_Decompressor(source, codec) if codec else source, _BUFFER_BYTES)


def _codec_of(head: bytes) -> str | None:
    return next((codec for magic, codec in _CODEC_BY_MAGIC.items() if head.startswith(magic)), None)


class _CountedSource(io.RawIOBase):
    """The file with its magic bytes put back, so that it need not be seekable."""

    def __init__(self, head: bytes, file: BinaryIO) -> None:
        self._head = head
        self._file = file
        self.consumed = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._head = self._head[: len(buffer)], self._head[len(buffer) :]
        data += self._file.read(min(len(buffer), _BUFFER_BYTES) - len(data))
        buffer[: len(data)] = data
        self.consumed += len(data)
        return len(data)


class _Decompressor(io.RawIOBase):
    """Arrow's decompressor, because it reports a cut zstd frame and bounds the output of each step."""

    def __init__(self, source: _CountedSource, codec: str) -> None:
        self._source = source
        self._codec = codec
        self._stream = pa.CompressedInputStream(pa.PythonFile(source, mode="r"), codec)
        self._produced = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._stream.readinto(memoryview(buffer)[:_BUFFER_BYTES])
        except OSError as error:
            raise UnreadableInputError(f"the {self._codec} archive is cut off or corrupt ({error})") from error
        self._produced += size
        if self._produced > max(UNCHECKED_OUTPUT_BYTES, MAX_EXPANSION * self._source.consumed):
            raise UnreadableInputError(
                f"the {self._codec} archive expands more than {MAX_EXPANSION} times; decompress it first if it is real"
            )
        return size
