"""Write JSON whose long arrays arrive in pieces, and are never whole in memory."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import orjson
import xxhash

from hang_assets.stacks.columns import NONE, Ints

Json = dict[str, Any]

_GAP = b"\0"
"""It marks where a long array goes. JSON never holds this byte."""


class LongArray:
    """Its pieces are each a JSON array. They are asked for once, as the file reaches them."""

    def __init__(self, pieces: Iterable[bytes | memoryview]) -> None:
        self.pieces = pieces


def to_json(content: object) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def rows_to_json(rows: Ints) -> bytes:
    """Return a column of row numbers as JSON, with null for NONE."""
    text = to_json(rows)
    return text.replace(b"%d" % NONE, b"null") if NONE in rows else text


def write_with_uuid(file: BinaryIO, content: Json) -> None:
    """Write an object to a new file, led by a `uuid` that depends on nothing but the rest."""
    digest = xxhash.xxh3_128(b"{")
    file.write(_opening(digest.hexdigest()))
    for text in _after_opening(content):
        digest.update(text)
        file.write(text)
    file.seek(0)
    file.write(_opening(digest.hexdigest()))


def _opening(uuid: str) -> bytes:
    return b'{"uuid":"%s",' % uuid.encode()


def _after_opening(content: Json) -> Iterator[bytes | memoryview]:
    arrays = []

    def leave_gap(array: LongArray) -> orjson.Fragment:
        arrays.append(array)
        return orjson.Fragment(b"[" + _GAP + b"]")

    first, *rest = orjson.dumps(content, leave_gap, orjson.OPT_SERIALIZE_NUMPY).split(_GAP)
    yield memoryview(first)[1:]
    for array, following in zip(arrays, rest, strict=True):
        separator = b""
        for piece in array.pieces:
            if items := memoryview(piece)[1:-1]:
                yield from (separator, items)
                separator = b","
        yield following
