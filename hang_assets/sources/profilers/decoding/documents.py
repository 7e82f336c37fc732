"""Decode the formats that are one JSON document."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import msgspec

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.blocks import read_at_most

MAX_JSON_BYTES = 2 * 2**30

Time = Annotated[float, msgspec.Meta(ge=-(2**53), le=2**53)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class CamelCase(msgspec.Struct, rename="camel", gc=False):
    """Decoding checks the types of the fields that a subclass declares, and skips all others."""


def read_document(stream: io.BufferedReader) -> bytes:
    content = read_at_most(stream, MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise UnreadableInputError(f"the JSON is larger than {MAX_JSON_BYTES:,} bytes; record for less time")
    return content


def top_level_keys(content: bytes) -> set[str]:
    with decoding("a profile"):
        return set(msgspec.json.decode(content, type=dict[str, msgspec.Raw]))


@contextmanager
def decoding(expected: str) -> Iterator[None]:
    """Turn the decoder's errors into ours. `expected` says what the document should have been."""
    try:
        yield
    except msgspec.ValidationError as error:
        raise UnreadableInputError(f"the JSON is not {expected} ({str(error)[:200]})") from error
    except msgspec.DecodeError as error:
        raise UnreadableInputError(f"the JSON is cut off or damaged ({error})") from error
    except UnicodeDecodeError as error:
        raise UnreadableInputError("the JSON is damaged, or is not in UTF-8") from error
    except RecursionError as error:
        raise UnreadableInputError("the JSON is nested far deeper than any profiler nests it") from error
