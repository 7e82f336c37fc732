"""Read binary content a block at a time. A plain `read(n)` allocates n bytes first, whatever the file holds."""

import io
from collections.abc import Iterator

from hang_assets.errors import UnreadableInputError

_BLOCK_BYTES = 2**20


def read_blocks(stream: io.BufferedIOBase, length: int, holder: str) -> Iterator[bytes]:
    """Yield exactly `length` bytes, in pieces. `holder` names the file in the error if it ends sooner."""
    while length:
        block = stream.read(min(length, _BLOCK_BYTES))
        if not block:
            raise UnreadableInputError(f"{holder} is cut off")
        length -= len(block)
        yield block


def read_at_most(stream: io.BufferedIOBase, limit: int) -> bytes:
    content = io.BytesIO()
    while block := stream.read(min(limit - content.tell(), _BLOCK_BYTES)):
        content.write(block)
    return content.getvalue()
