"""How the readers spell frames and annotations."""

import re

from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.profile import Annotations, Frame

NO_STACK: Frame = ("(no stack)", "")
"""Stands for a stack with no frames, so that its weight has somewhere to go."""

UNKNOWN: Frame = ("(unknown)", "")
"""Stands for a frame or stack that the file uses and never defines."""

JAVA_LIB = "java"
V8_LIB = "v8"

# Lone surrogates stand for bytes that were not UTF-8.
_SURROGATE = re.compile("[\ud800-\udfff]")


def make_frame(name: str, lib: str = "") -> Frame:
    return _storable(name), _storable(lib)


def native_frame(function: str, module_path: str, offset: str) -> Frame:
    """A function in the module's file, or `module+offset` when the function has no name."""
    lib = file_name(module_path).removesuffix(" (deleted)")
    if "[" not in lib:  # Android has mappings such as `[anon:dalvik-classes.dex extracted from /data/app/base.apk]`.
        lib = lib.removesuffix("]")
    if not function and not lib:
        return UNKNOWN  # A bare address differs in every run.
    return make_frame(function or f"{lib}+{offset}", lib)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def make_annotations(**values: str | None) -> Annotations:
    """The values that are known, sorted by name."""
    return tuple((name, _storable(value)) for name, value in sorted(values.items()) if value)


def _storable(text: str) -> str:
    return clean_name(_SURROGATE.sub("\ufffd", text))
