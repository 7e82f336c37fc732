"""What processing is given, wherever the recordings are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from hang_assets.stacks.rules import Rules
from hang_assets.stacks.traits import Traits
from hang_assets.symbols.stores import SymbolStores
from hang_assets.workers import Progress, no_progress


@dataclass(frozen=True)
class PartReader:
    """A part's large tables are read only when they are needed, so that few are in memory at once."""

    pings: pa.Table
    """They have at least `key`, `client`, `labels` and `build_id`."""
    frames: Callable[[], pa.Table]
    hangs: Callable[[], pa.Table]
    """A hang's `ping` is a row of `pings`."""


@dataclass(frozen=True)
class EarlierAnswers:
    """What the symbol stores said when these recordings were last processed."""

    addresses: pa.Table | None = None
    mapped_frames: pa.Table | None = None
    are_from_same_stores: bool = False


@dataclass(frozen=True)
class Job:
    parts: Sequence[PartReader]
    rules: Rules
    traits: Traits
    stores: SymbolStores
    earlier: EarlierAnswers = field(default_factory=EarlierAnswers)
    workers: int = 1
    progress: Progress = no_progress
