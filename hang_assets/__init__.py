"""Hang Assets: from stack samples in the field to a short list of what got slower.

These names are the public Python interface. Everything else in the package may change.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hang_assets import leaf_grouping
    from hang_assets.mozilla.profile_processor import ProfileProcessor
    from hang_assets.orchestration.defs.factory import Definitions

__all__ = ["ProfileProcessor", "build_definitions", "leaf_grouping"]


def build_definitions(
    *, out: str | os.PathLike[str] | None = None, config: str | os.PathLike[str] | None = None
) -> "Definitions":
    """Return our assets, checks, jobs, schedules and sensors, to merge into a Dagster project of your own.

    `out` and `config` are as the flags `--out` and `--config`.
    """
    # Importing dagster takes a second, which the other names should not cost.
    from hang_assets.orchestration.defs.factory import store_definitions

    return store_definitions(Path(out) if out else None, Path(config) if config else None)


def __getattr__(name: str) -> object:
    """Import a name when it is first used, since every command imports this module and needs neither."""
    if name == "leaf_grouping":
        return import_module("hang_assets.leaf_grouping")
    if name == "ProfileProcessor":
        return import_module("hang_assets.mozilla.profile_processor").ProfileProcessor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
