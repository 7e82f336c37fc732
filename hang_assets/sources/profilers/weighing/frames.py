"""Spell frames and annotations alike for every reader."""

import re
import uuid

from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.profile import MAX_LINE, MAX_OFFSET, Annotations, Frame

NO_STACK = Frame("(no stack)")
"""This stands for a stack with no frames, so that its weight has somewhere to go."""

UNKNOWN = Frame("(unknown)")
"""This stands for a frame or stack that the file uses and never defines."""

JAVA_LIB = "java"
KERNEL_LIB = "[kernel.kallsyms]"
V8_LIB = "v8"

# Lone surrogates stand for bytes that were not UTF-8.
_SURROGATE = re.compile("[\ud800-\udfff]")
_BUILD_ID = re.compile("(?:[0-9a-fA-F]{2})+")


def make_frame(
    name: str, lib: str = "", file: str | None = None, line: int | None = None, column: int | None = None
) -> Frame:
    """Return a frame that can be stored, whatever the file gave. A line that cannot be one is unknown."""
    line, column = (place if place and 0 < place <= MAX_LINE else 0 for place in (line, column))
    return Frame(storable(name) or UNKNOWN.name, storable(lib), storable(file or ""), line, column)


def native_frame(function: str, module_path: str, offset: str, file: str = "", line: int = 0) -> Frame:
    """Return a function in the module's file, or `module+offset` when the function has no name."""
    lib = file_name(module_path).removesuffix(" (deleted)")
    if "[" not in lib:  # Android has mappings such as `[anon:dalvik-classes.dex extracted from /data/app/base.apk]`.
        lib = lib.removesuffix("]")
    if not function and not lib:
        return UNKNOWN  # A bare address differs in every run.
    return make_frame(function or f"{lib}+{offset}", lib, file, line)


def address_frame(module_path: str, offset: int, build_id: str = "") -> Frame:
    """Return a frame that has no name. Given its module's ELF build id in hexadecimal, `symbols` can resolve it."""
    frame = native_frame("", module_path, hex(offset))
    if not (frame.lib and _BUILD_ID.fullmatch(build_id) and 0 <= offset <= MAX_OFFSET):
        return frame
    # Breakpad reads the first 16 bytes as a little-endian GUID, and appends an age of 0.
    guid = uuid.UUID(bytes_le=bytes.fromhex(build_id)[:16].ljust(16, b"\0"))
    return frame._replace(debug_id=f"{guid.hex.upper()}0", offset=offset)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def make_annotations(**values: str | None) -> Annotations:
    """Return the values that are known, sorted by name."""
    return tuple((name, storable(value)) for name, value in sorted(values.items()) if value)


def storable(text: str) -> str:
    return clean_name(_SURROGATE.sub("\ufffd", text))
