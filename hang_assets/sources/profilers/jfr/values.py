"""Decode JFR's values, by the types that each chunk describes for itself."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from hang_assets.errors import UnreadableInputError

MAX_NESTING = 16
MAX_ARRAY_LENGTH = 100_000

Record = dict[str, Any]
"""A record has a value's fields by name. A field that points into a constant pool holds the constant's id."""

_NUMBERS = frozenset({"char", "short", "int", "long"})
_FIXED_BYTES = {"boolean": 1, "byte": 1, "float": 4, "double": 8}
_NUMBER_PATTERN = rb"[\x80-\xff]{0,8}+."
_NULL, _EMPTY, _POOLED, _UTF8, _CHARACTERS, _LATIN1 = range(6)

STRING = "java.lang.String"


class Field(NamedTuple):
    name: str
    type_id: int
    is_pooled: bool
    is_array: bool


class ValueType(NamedTuple):
    name: str
    fields: list[Field]


def damaged(cause: str) -> UnreadableInputError:
    return UnreadableInputError(f"the JFR recording is damaged: {cause}")


class Cursor:
    """A cursor is a position in a chunk or an event. Reading past the end raises IndexError."""

    __slots__ = ("data", "position")

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def number(self) -> int:
        """Read a signed 64-bit number: seven bits from each byte, but all eight from a ninth."""
        data, position = self.data, self.position
        byte = data[position]
        value, shift = byte & 0x7F, 7
        while byte > 0x7F:
            position += 1
            byte = data[position]
            if shift == 56:
                value |= (byte - 256 if byte > 0x7F else byte) << 56
                break
            value |= (byte & 0x7F) << shift
            shift += 7
        self.position = position + 1
        return value

    def count(self) -> int:
        """Read how many items follow. Each takes at least a byte, so a false count is caught before any work."""
        count = self.number()
        if not 0 <= count <= len(self.data) - self.position:
            raise IndexError
        return count

    def take(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        if self.position > len(self.data):
            raise IndexError
        return self.data[start : self.position]

    def text(self) -> str | int:
        """Read a string, or the id of one in the pool of strings."""
        encoding = self.take(1)[0]
        if encoding in (_NULL, _EMPTY):
            return ""
        if encoding == _POOLED:
            return self.number()
        if encoding == _LATIN1:
            return self.take(self.count()).decode("latin-1")
        if encoding == _UTF8:
            content = self.take(self.count())
            try:
                halves = content.decode(errors="surrogatepass")
            except UnicodeDecodeError:
                return content.decode(errors="replace")
        elif encoding == _CHARACTERS:
            halves = "".join([chr(self.number() & 0xFFFF) for _ in range(self.count())])
        else:
            raise damaged(f"a string has the unknown encoding {encoding}")
        # The JVM writes a character past U+FFFF as its two UTF-16 halves, even in UTF-8.
        return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Decoder = Callable[[Cursor], Any]


class Decoders:
    """Build a function for each type of one chunk, when the type is first needed."""

    def __init__(self, types: dict[int, ValueType]) -> None:
        self._types = types
        self._decoders: dict[tuple[int, int], Decoder] = {}

    def of(self, type_id: int, depth: int = 0) -> Decoder:
        if depth > MAX_NESTING:
            raise damaged(f"its types nest more than {MAX_NESTING} deep")
        if (type_id, depth) not in self._decoders:
            self._decoders[type_id, depth] = self._build(self._type(type_id), depth)
        return self._decoders[type_id, depth]

    def _type(self, type_id: int) -> ValueType:
        if type_id not in self._types:
            raise damaged(f"it uses the type {type_id}, which it does not describe")
        return self._types[type_id]

    def _build(self, value_type: ValueType, depth: int) -> Decoder:
        if value_type.name in _NUMBERS:
            return Cursor.number
        if value_type.name == STRING:
            return Cursor.text
        if size := _FIXED_BYTES.get(value_type.name):
            return lambda cursor: int.from_bytes(cursor.take(size))
        if not value_type.fields:
            raise damaged("it uses a type that has no fields")
        fields = [(field.name, self._of_field(field, depth + 1)) for field in value_type.fields]
        return lambda cursor: {name: decode(cursor) for name, decode in fields}

    def _of_field(self, field: Field, depth: int) -> Decoder:
        decode = Cursor.number if field.is_pooled else self.of(field.type_id, depth)
        if not field.is_array:
            return decode
        if not field.is_pooled and (pattern := self._pattern(field.type_id)):
            decode = _sharing_equal_values(decode, pattern)

        def decode_array(cursor: Cursor) -> list[Any]:
            if (length := cursor.count()) > MAX_ARRAY_LENGTH:
                raise damaged(f"an array has more than {MAX_ARRAY_LENGTH:,} items")
            return [decode(cursor) for _ in range(length)]

        return decode_array

    def _pattern(self, type_id: int) -> re.Pattern[bytes] | None:
        """Return what matches one value of a type that holds only numbers, as a stack frame does."""
        fields = self._type(type_id).fields
        if fields and all(
            not field.is_array and (field.is_pooled or self._type(field.type_id).name in _NUMBERS) for field in fields
        ):
            return re.compile(b"(?:%s){%d}" % (_NUMBER_PATTERN, len(fields)), re.DOTALL)
        return None


def _sharing_equal_values(decode: Decoder, pattern: re.Pattern[bytes]) -> Decoder:
    """Decode each distinct value once. Most of a recording's pools are the same few frames, over and over."""
    decode_bytes = functools.cache(lambda content: decode(Cursor(content)))

    def decode_shared(cursor: Cursor) -> Any:
        match = pattern.match(cursor.data, cursor.position)
        if not match:
            raise IndexError
        cursor.position = match.end()
        return decode_bytes(match[0])

    return decode_shared
