"""Apply each language's rules, which are in `languages.toml`, to the frames that are in that language."""

import re
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct

from hang_assets.stacks.naming.brackets import without_brackets
from hang_assets.stacks.naming.rewrites import MAX_NAME_LENGTH, Expression, Rewrite, apply_all, read_builtin_toml

# Most native names are this simple, and need none of the rules. Swift's argument labels end in a colon.
_PLAIN = re.compile(r"([\w:~]++)(?<!operator)(?<!::h[0-9a-f]{16})\([^()]*(?<!:)\)(?: const)?")


class _Language(Struct, forbid_unknown_fields=True):
    name: str
    frames: Expression
    rewrites: list[Rewrite]
    drops_brackets: bool = False
    after_brackets: list[Rewrite] = []


class _Languages(Struct, forbid_unknown_fields=True):
    marks: list[Rewrite]
    language: list[_Language]


@cache
def _rules() -> _Languages:
    return read_builtin_toml(Path(__file__).with_suffix(".toml"), _Languages)


@lru_cache(maxsize=2**17)
def hotspot_name(function: str) -> str:
    """Remove what differs between builds of one function, such as its parameters, hashes, numbers and line."""
    name = function[:MAX_NAME_LENGTH]
    if plain := _PLAIN.fullmatch(name):
        return plain[1]
    name = apply_all(_rules().marks, name)
    language = next(language for language in _rules().language if language.frames.search(name))
    name = apply_all(language.rewrites, name)
    if language.drops_brackets and (bare := without_brackets(name)) != name:
        name = apply_all(language.after_brackets, bare).strip()
    return name or function
