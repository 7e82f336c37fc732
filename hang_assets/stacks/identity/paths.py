"""Make a source file's path relative to its application or package. The rules are in `paths.toml`."""

from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.naming.rewrites import MAX_NAME_LENGTH, Rewrite, apply_all, apply_first, read_builtin_toml


class _PathRules(Struct, forbid_unknown_fields=True):
    old_node: list[Rewrite]
    spelling: list[Rewrite]
    roots: list[Rewrite]
    guesses: list[Rewrite]
    hashes: list[Rewrite]


@cache
def _rules() -> _PathRules:
    return read_builtin_toml(Path(__file__).with_suffix(".toml"), _PathRules)


@lru_cache(maxsize=2**16)
def source_path(location: str) -> str:
    """Return the path from the application's root. Where that is unknown, the path stays absolute."""
    path = location[-MAX_NAME_LENGTH:]
    if path.startswith("file://"):
        path = clean_name(unquote(path.removeprefix("file://")))
    path = apply_all(_rules().spelling, path.replace("\\", "/"))
    relative = apply_first(_rules().roots, path)
    return apply_all(_rules().hashes, path if relative is None else relative or "/")


@lru_cache(maxsize=2**16)
def script_path(location: str) -> str:
    """Return the path as a function's name has it, which is never absolute."""
    path = source_path(location)
    return apply_first(_rules().guesses, path) or path


def with_node_scheme(address: str) -> str:
    return apply_all(_rules().old_node, address)


def has_content_hash(path: str) -> bool:
    """Say whether the file's name belongs to one build alone."""
    path = path[-MAX_NAME_LENGTH:]
    return apply_all(_rules().hashes, path) != path
