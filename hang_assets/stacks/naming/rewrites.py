"""The built-in tables of names and paths hold regular expressions with their replacements."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias, TypeVar

import msgspec

Model = TypeVar("Model")
Expression: TypeAlias = re.Pattern[str]

MAX_NAME_LENGTH = 2000
"""Longer names and paths are cut, which bounds the time that the tables' expressions can take."""


class Rewrite(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    match: Expression
    replace: str = ""


def read_builtin_toml(path: Path, model: type[Model]) -> Model:
    return msgspec.toml.decode(path.read_bytes(), type=model, dec_hook=lambda _, pattern: re.compile(pattern))


def apply_all(rewrites: Iterable[Rewrite], text: str) -> str:
    for rewrite in rewrites:
        text = rewrite.match.sub(rewrite.replace, text)
    return text


def apply_first(rewrites: Iterable[Rewrite], text: str) -> str | None:
    """Return None if no rewrite matches."""
    for rewrite in rewrites:
        if rewrite.match.search(text):
            return str(rewrite.match.sub(rewrite.replace, text, count=1))
    return None
