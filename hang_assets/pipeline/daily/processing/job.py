"""A job says what processing is given, wherever the recordings are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pyarrow as pa

from hang_assets.spill import Spill
from hang_assets.stacks.columns import Ints, Mask, encode, map_distinct, numbers
from hang_assets.stacks.labels import RELEASE, labels_from_text
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.traits import Traits
from hang_assets.symbols.module import Module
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
    size: int = 0
    """Its hangs take about this many bytes."""
    release: str = ""
    """If this is given, it is the release of all these hangs and frames."""

    def by_release(self) -> list["PartReader"]:
        """Split the part, since one minified frame stands for another function in each release."""
        releases = map_distinct(self.pings["labels"], lambda text: labels_from_text(text).get(RELEASE, ""))
        release_of_ping, names = encode(releases.cast(pa.string()).fill_null(""))
        if len(names) == 1:
            return [replace(self, release=names[0].as_py())]
        return [self._only(release_of_ping == row, name) for row, name in enumerate(names.to_pylist())]

    def _only(self, pings: Mask, release: str) -> "PartReader":
        def narrowed() -> tuple[pa.Table, Ints]:
            hangs = self.hangs()
            hangs = hangs.filter(pings[numbers(hangs["ping"])])
            stacks = Ragged.from_packed(hangs["stack"])
            values, used = encode(stacks.values)
            packed = Ragged(stacks.offsets, values).packed()
            return hangs.drop_columns("stack").append_column("stack", packed), numbers(used)

        size = round(self.size * pings.mean())
        return PartReader(self.pings, lambda: self.frames().take(narrowed()[1]), lambda: narrowed()[0], size, release)


@dataclass(frozen=True)
class EarlierAnswers:
    """The symbol stores said this when these recordings were last processed."""

    addresses: Callable[[Sequence[Module]], pa.Table | None] | None = None
    """It reads a table that has all the answers for some modules."""
    mapped_frames: pa.Table | None = None
    are_from_same_stores: bool = False


@dataclass(frozen=True)
class Job:
    given_parts: Sequence[PartReader]
    rules: Rules
    traits: Traits
    stores: SymbolStores
    spill: Spill = field(default_factory=Spill)
    earlier: EarlierAnswers = field(default_factory=EarlierAnswers)
    workers: int = 1
    progress: Progress = no_progress

    @cached_property
    def parts(self) -> Sequence[PartReader]:
        """Maps are found by release. Clients' pings have no use for them, and would be slow to split."""
        if self.traits.has_clients or not (self.stores or self.earlier.mapped_frames):
            return self.given_parts
        return [piece for part in self.given_parts for piece in part.by_release()]
