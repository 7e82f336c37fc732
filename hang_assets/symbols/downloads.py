"""Every downloaded file goes through these checks before it may be cached."""

from typing import IO

from hang_assets.errors import HangAssetsError, UnreadableInputError
from hang_assets.streams import open_content
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES, Module, StoredFile

_GZIP_MAGIC = b"\x1f\x8b"


class BadContentError(Exception):
    """What arrived is not a whole symbol file. The message is the cause."""


def is_gzipped(file: IO[bytes]) -> bool:
    """Stores keep gzipped files under their plain names, and do not always say so."""
    file.seek(0)
    magic = file.read(len(_GZIP_MAGIC))
    file.seek(0)
    return magic == _GZIP_MAGIC


def unpack(file: IO[bytes], wanted: StoredFile, into: IO[bytes]) -> None:
    file.seek(0)
    try:
        content = open_content(file)
        while block := content.read(2**20):
            into.write(block)
            refuse_oversize(into.tell(), wanted)
    except UnreadableInputError as error:
        raise BadContentError(str(error)) from None
    into.seek(0)
    # A proxy's or a service's own page says nothing of the file. Anything else is the file, however broken it is.
    if into.read(1024).lstrip()[:1] in (b"", b"<", b"{" if isinstance(wanted, Module) else b""):
        raise BadContentError("its answer is empty, or is a page or a message, and not the file")


def refuse_oversize(size: int, wanted: StoredFile) -> None:
    if size > MAX_SYMBOL_FILE_BYTES:
        raise HangAssetsError(f"The symbols for {wanted} are past the size limit of 8 GiB for a symbol file.")


def has_header(file: IO[bytes]) -> bool:
    """Mozilla's server keeps whatever third parties' tools wrote, and some of that is no Breakpad file."""
    file.seek(0)
    return file.read(1024).lstrip().startswith(b"MODULE ")
