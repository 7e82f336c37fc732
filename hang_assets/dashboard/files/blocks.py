"""Encode the site's binary files, in which a browser can use a column of a million numbers without parsing it.

    file  = (length, block in zlib's format)...
    block = length, JSON of the plain values and of each column's name, type and size, columns...

A length is four bytes, and all numbers are little-endian. Each column starts at a multiple of eight bytes. A
large table has several blocks, and the page joins their columns and lists end to end.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
from isal import isal_zlib

from hang_assets.stacks.columns import Numbers

SITE_FORMAT = 7
"""Raise it when a day's or a month's files change in form, and they are all written again."""

_LENGTH = struct.Struct("<I")
_ALIGNMENT = 8
_LEVEL = 2
"""At this level ISA-L packs as tightly as zlib at its fastest, in a quarter of the time."""


def block(**values: object) -> bytes:
    """Encode some arrays and plain values. Blocks that are joined end to end make a file."""
    columns = {name: _narrowed(value) for name, value in values.items() if isinstance(value, np.ndarray)}
    header = orjson.dumps(
        {
            "values": {name: value for name, value in values.items() if name not in columns},
            "columns": [(name, column.dtype.name, len(column)) for name, column in columns.items()],
        }
    )
    pieces = [_LENGTH.pack(len(header)) + header, *(column.tobytes() for column in columns.values())]
    compressed = isal_zlib.compress(b"".join(piece + bytes(-len(piece) % _ALIGNMENT) for piece in pieces), _LEVEL)
    return _LENGTH.pack(len(compressed)) + compressed


def split_blocks(file: bytes) -> Iterator[memoryview]:
    at = 0
    while at < len(file):
        end = at + _LENGTH.size + _LENGTH.unpack_from(file, at)[0]
        yield memoryview(file)[at:end]
        at = end


def read_block(encoded: bytes | memoryview) -> dict[str, Any]:
    content = isal_zlib.decompress(encoded[_LENGTH.size :])
    at = _LENGTH.size + _LENGTH.unpack_from(content)[0]
    header = orjson.loads(content[_LENGTH.size : at])
    values: dict[str, Any] = header["values"]
    for name, kind, size in header["columns"]:
        at += -at % _ALIGNMENT
        values[name] = np.frombuffer(content, np.dtype(kind).newbyteorder("<"), size, at)
        at += values[name].nbytes
    return values


def _narrowed(column: Numbers) -> Numbers:
    """Choose the smallest of the types that a browser has, among those that hold every value."""
    largest = column.max(initial=0)
    if column.min(initial=0) >= 0 and largest < 2**32:
        narrow = column.astype(np.min_scalar_type(int(largest)).newbyteorder("<"))
        if column.dtype.kind != "f" or np.array_equal(narrow, column):
            return narrow
    return column.astype("<f8")
