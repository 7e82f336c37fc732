"""Turn the symbols of C++ and Rust into the names that their authors wrote."""

import re

import pycxxfilt

MAX_MANGLED_LENGTH = 3296
"""Longer names stay mangled, since the demangler recurses."""

MAX_BACK_REFERENCES = 32
"""Names with more stay mangled too, since each reference to an earlier part can double the result."""

MAX_DEMANGLED_LENGTH = 2**16

_BACK_REFERENCE = {"_Z": re.compile("[ST][0-9A-Z]{0,2}_"), "_R": re.compile("B[0-9a-zA-Z]{0,2}_")}


def demangled(name: str) -> str:
    reference = _BACK_REFERENCE.get(name[:2])
    if not reference or len(name) > MAX_MANGLED_LENGTH or len(reference.findall(name)) > MAX_BACK_REFERENCES:
        return name
    try:
        plain = pycxxfilt.demangle(name)
    except ValueError:
        return name
    return plain if plain and len(plain) <= MAX_DEMANGLED_LENGTH else name
