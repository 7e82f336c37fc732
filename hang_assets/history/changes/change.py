"""What the replay keeps of a lasting change. Every part carries the day that showed it, so it can be rewound."""

import datetime as dt

from msgspec import Struct, structs

from hang_assets.history.rates.window import Measure


class Step(Struct, frozen=True):
    """A hotspot's change of level."""

    hotspot: int
    measure: Measure
    platform: str | None
    """Set if that platform alone shows it."""
    rises: bool
    baseline_from: dt.date
    onset: dt.date
    before: dict[str, float]
    after: dict[str, float]
    """Rates by platform."""
    dispersion: float
    score: float


class Folded(Struct, frozen=True):
    hotspot: int
    name: str
    onset: dt.date
    seen: dt.date


class Change(Struct, kw_only=True):
    step: Step
    era: str
    raised: dt.date
    name: str
    """Of the step's hotspot."""
    function: str
    """The one that explains it. If the time only moved, the caller under which it did."""
    moved: tuple[str, str] | None = None
    """From which hotspot, and to which."""
    annotation: str | None = None
    folded: list[Folded] = []
    recovered: dt.date | None = None
    recovery_seen: dt.date | None = None

    def before(self, date: dt.date) -> "Change":
        """As it stood before that day was replayed."""
        earlier = structs.replace(self, folded=[fold for fold in self.folded if fold.seen < date])
        if self.recovery_seen and self.recovery_seen >= date:
            earlier.recovered = earlier.recovery_seen = None
        return earlier

    @property
    def is_regression(self) -> bool:
        return self.step.rises and not self.moved

    def fresh_starts(self) -> list[tuple[int, dt.date]]:
        """Hotspots, each with a date on which it took a new level."""
        starts = [(self.step.hotspot, self.step.onset), *((fold.hotspot, fold.onset) for fold in self.folded)]
        if self.recovered and self.is_regression:
            starts += [(hotspot, self.recovered) for hotspot, _ in starts]
        return starts
