"""What the replay keeps of a lasting change. Every part carries the day that showed it, so it can be rewound."""

import datetime as dt

from msgspec import Struct, structs

from hang_assets.history.changes.evidence import Evidence
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.symbols import SymbolLevel
from hang_assets.history.rates.window import Statistic, Window
from hang_assets.stacks.naming import hotspot_id


class Step(Struct, frozen=True):
    """A change of level that a hotspot showed. Its rates are the hotspot's, or those of the caller that explains it."""

    hotspot: int
    statistic: Statistic
    platform: str | None
    """Set if that platform alone shows it."""
    rises: bool
    baseline_from: dt.date
    onset: dt.date
    before: dict[str, float]
    after: dict[str, float]
    symbols: dict[str, SymbolLevel]
    """By platform: the rates, and the symbols with which they were taken."""
    dispersion: float
    score: float


class Folded(Struct, frozen=True):
    hotspot: int
    name: str
    onset: dt.date
    seen: dt.date


class TrackedChange(Struct, kw_only=True):
    step: Step
    era: str
    raised: dt.date
    name: str
    """Of the step's hotspot."""
    function: str
    """The one that explains it."""
    moved: tuple[str, str] | None = None
    """From which function, and to which."""
    formerly: str | None = None
    """The function's earlier name, if it grew as it was renamed."""
    renamed: list[Folded] = []
    """Its later names."""
    annotation: str | None = None
    folded: list[Folded] = []
    recovered: dt.date | None = None
    recovery_seen: dt.date | None = None

    def before(self, date: dt.date) -> "TrackedChange":
        """As it stood before that day was replayed."""
        folded, renamed = ([fold for fold in folds if fold.seen < date] for folds in (self.folded, self.renamed))
        earlier = structs.replace(self, folded=folded, renamed=renamed)
        if self.recovery_seen and self.recovery_seen >= date:
            earlier.recovered = earlier.recovery_seen = None
        return earlier

    @property
    def is_regression(self) -> bool:
        return self.step.rises and not self.moved

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.formerly]), self.function, *(later.name for later in self.renamed)]

    @property
    def hotspot(self) -> int:
        """The step's, under its latest name."""
        return self.renamed[-1].hotspot if self.renamed and self.function == self.name else self.step.hotspot

    @property
    def ends(self) -> list[int]:
        """The step's, and for a move its other end too."""
        return [self.step.hotspot, *map(hotspot_id, self.moved or ())]

    def followed(self, window: Window, evidence: Evidence) -> Cells:
        """The sums that the step's rates are of."""
        lookup = evidence.hotspots if self.function == self.name else evidence.functions
        return Cells.gather(window, lookup, [hotspot_id(name) for name in self.names]).summed()

    def fresh_starts(self) -> list[tuple[dt.date, bool, int]]:
        """A date on which a hotspot took a new level, whether that is its usual one again, and the hotspot."""
        starts = [(self.step.onset, False, self.step.hotspot), *((f.onset, False, f.hotspot) for f in self.folded)]
        if self.recovered and self.is_regression:
            starts += [(self.recovered, True, hotspot) for hotspot in {self.hotspot, *(s[2] for s in starts)}]
        return starts
