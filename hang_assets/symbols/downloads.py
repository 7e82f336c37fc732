"""What every downloaded symbol file goes through, before it may be cached."""

from typing import IO

from hang_assets.errors import HangAssetsError, UnreadableInputError
from hang_assets.streams import open_content
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES, Module

_GZIP_MAGIC = b"\x1f\x8b"


class BadContentError(Exception):
    """What arrived is not a whole symbol file. The message is the cause."""


def is_gzipped(file: IO[bytes]) -> bool:
    """Stores keep gzipped files under their plain names, and do not always say so."""
    file.seek(0)
    magic = file.read(len(_GZIP_MAGIC))
    file.seek(0)
    return magic == _GZIP_MAGIC


def unpack(file: IO[bytes], module: Module, into: IO[bytes]) -> None:
    file.seek(0)
    try:
        content = open_content(file)
        while block := content.read(2**20):
            into.write(block)
            refuse_oversize(into.tell(), module)
    except UnreadableInputError as error:
        raise BadContentError(str(error)) from None
    into.seek(0)
    if not into.read(64).lstrip().startswith(b"MODULE "):
        raise BadContentError("its answer is not a Breakpad symbol file")


def refuse_oversize(size: int, module: Module) -> None:
    if size > MAX_SYMBOL_FILE_BYTES:
        raise HangAssetsError(f"The symbols for {module} are past the size limit of 8 GiB for a symbol file.")
