"""Split a trace into packets, so that only one is in memory at a time."""

import io
import zlib
from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TracePacket

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.blocks import read_at_most, read_blocks
from hang_assets.streams import open_content

Message = Any
"""Perfetto's protobuf classes are made at run time, and have no types."""

MAX_PACKET_BYTES = 256 * 2**20
"""This is also the most that one compressed packet may expand to."""

_PACKET_TAG = b"\x0a"
_MAX_LENGTH_BYTES = 10
_FILE = "the Perfetto trace"


def read_packets(stream: io.BufferedIOBase) -> Iterator[Message]:
    """Yield the packets in order, with compressed ones expanded in place."""
    for packet in _split(stream):
        if not _is_compressed(packet):
            yield packet
            continue
        for inner in _split(io.BytesIO(_expand(packet))):
            if _is_compressed(inner):
                raise UnreadableInputError(f"{_FILE} has compressed packets inside compressed packets")
            yield inner


def as_text(value: str | bytes) -> str:
    """Protobuf gives bytes for a string field that is not UTF-8."""
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def _split(stream: io.BufferedIOBase) -> Iterator[Message]:
    while tag := stream.read(1):
        if tag != _PACKET_TAG:
            raise UnreadableInputError(f"{_FILE} is damaged: something else stands where a packet should start")
        try:
            yield TracePacket.FromString(b"".join(read_blocks(stream, _read_length(stream), _FILE)))
        except DecodeError as error:
            raise UnreadableInputError(f"{_FILE} has a damaged packet") from error


def _read_length(stream: io.BufferedIOBase) -> int:
    length = 0
    for position in range(_MAX_LENGTH_BYTES):
        byte = stream.read(1)
        if not byte:
            raise UnreadableInputError(f"{_FILE} is cut off")
        length |= (byte[0] & 0x7F) << (7 * position)
        if length > MAX_PACKET_BYTES:
            break
        if byte[0] < 0x80:
            return length
    raise UnreadableInputError(f"{_FILE} has a packet of more than {MAX_PACKET_BYTES:,} bytes")


def _is_compressed(packet: Message) -> bool:
    return bool(packet.HasField("compressed_packets") or packet.HasField("zstd_compressed_packets"))


def _expand(packet: Message) -> bytes:
    if packet.HasField("zstd_compressed_packets"):
        content = open_content(io.BytesIO(packet.zstd_compressed_packets))
        expanded = read_at_most(content, MAX_PACKET_BYTES + 1)
    else:
        inflater = zlib.decompressobj()
        try:
            expanded = inflater.decompress(packet.compressed_packets, MAX_PACKET_BYTES + 1)
        except zlib.error as error:
            raise UnreadableInputError(f"{_FILE} has a damaged compressed packet ({error})") from error
        if not inflater.eof and len(expanded) <= MAX_PACKET_BYTES:
            raise UnreadableInputError(f"{_FILE} has a compressed packet that is cut off")
    if len(expanded) > MAX_PACKET_BYTES:
        raise UnreadableInputError(f"{_FILE} has a packet that expands to more than {MAX_PACKET_BYTES:,} bytes")
    return expanded
