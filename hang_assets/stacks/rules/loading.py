"""Load presets, and files that extend them."""

from functools import cache
from pathlib import Path
from typing import Any

from hang_assets.errors import UsageError
from hang_assets.settings import names_a_file, read_toml, validated
from hang_assets.stacks.rules.schema import Rules

PRESETS = Path(__file__).with_name("presets")
MAX_EXTENDS = 16


def load_rules(name_or_file: str) -> Rules:
    """Load a preset by its name, or a TOML file by its path."""
    return _load(name_or_file) if names_a_file(name_or_file) else _load_preset(name_or_file)


def _load(name_or_file: str) -> Rules:
    return validated(_merged_table(_locate(name_or_file, Path()), MAX_EXTENDS), Rules, name_or_file)


_load_preset = cache(_load)


def _locate(name_or_file: str, folder: Path) -> Path:
    if names_a_file(name_or_file):
        return folder / name_or_file
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    if name_or_file.lower() not in presets:
        raise UsageError(
            f"There are no rules named {name_or_file!r}. Give a .toml file, or one of: {', '.join(presets)}."
        )
    return presets[name_or_file.lower()]


def _merged_table(path: Path, steps_left: int) -> dict[str, Any]:
    table = read_toml(path)
    # Without a base nothing is trimmed and no lib is foreign, which nobody should get by forgetting a line.
    if "extends" not in table and path.parent != PRESETS:
        raise UsageError(
            f'{path} needs a first line such as extends = "firefox", or extends = "" to start from nothing.'
        )
    extends, without = table.pop("extends", ""), table.pop("without", [])
    parents = extends if isinstance(extends, list) else [extends]
    if not all(isinstance(parent, str) for parent in parents) or not isinstance(without, list):
        raise UsageError(f"{path}: `extends` names a preset or file, or lists several, and `without` is a list.")
    if not steps_left:
        raise UsageError(f"{path}: `extends` goes round in a circle, or through more than {MAX_EXTENDS} files.")
    base: dict[str, Any] = {}
    for parent in filter(None, parents):
        base = _extended(base, _merged_table(_locate(parent, path.parent), steps_left - 1))
    for entry in without:
        base, before = _without(base, entry), base
        if base == before:
            raise UsageError(f"{path}: `without` names {entry!r}, which the extended rules do not have.")
    merged: dict[str, Any] = _extended(base, table)
    return merged


def _extended(base: Any, addition: Any) -> Any:
    """Tables merge, lists grow, and anything else is replaced."""
    if isinstance(base, dict) and isinstance(addition, dict):
        return base | {key: _extended(base.get(key), value) for key, value in addition.items()}
    return base + addition if isinstance(base, list) and isinstance(addition, list) else addition


def _without(value: Any, entry: object) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, entry) for key, item in value.items() if key != entry}
    return [_without(item, entry) for item in value if item != entry] if isinstance(value, list) else value
