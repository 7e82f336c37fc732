"""A tracked change is one that the replay has raised. Each part has the day that showed it, so it can be rewound."""

import datetime as dt
from typing import NamedTuple

from msgspec import Struct, structs

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.steps import Step, Subject
from hang_assets.history.rates.window import Window
from hang_assets.history.reporting.attribution import Bounds
from hang_assets.stacks.naming import hotspot_id


class Folded(Struct, frozen=True):
    subject: Subject
    name: str
    """It is empty for a caller or callee that only followed along, and is not worth listing."""
    onset: dt.date
    seen: dt.date


class Start(NamedTuple):
    """A start is the date since which a subject has had its present level."""

    date: dt.date
    is_familiar: bool
    """A level that it has had before, or that a known change accounts for, needs fewer days to be known."""


class TrackedChange(Struct, kw_only=True):
    step: Step
    """Its subject is the function, or that function's own hotspot."""
    era: str
    raised: dt.date
    function: str
    name: str
    """This names the hotspot that changed most."""
    moved: tuple[str, str] | None = None
    """These are the function that it moved from, and the one that it moved to."""
    is_silent: bool = False
    formerly: str | None = None
    """This is the function's earlier name, if it grew as it was renamed."""
    renamed: list[Folded] = []
    """These are its later names."""
    inlined_into: list[str] = []
    annotation: str | None = None
    labels: dict[str, str] = {}
    clients: int | None = None
    releases_at: dict[dt.date, Bounds | None] = {}
    """The releases around each onset that it has been given are kept, since stacks may have to be read for them."""
    folded: list[Folded] = []
    recovered: dt.date | None = None
    recovery_seen: dt.date | None = None

    def before(self, date: dt.date) -> "TrackedChange":
        """Return it as it stood before that day was replayed."""
        folded, renamed = ([fold for fold in folds if fold.seen < date] for folds in (self.folded, self.renamed))
        earlier = structs.replace(self, folded=folded, renamed=renamed)
        if self.recovery_seen and self.recovery_seen >= date:
            earlier.recovered = earlier.recovery_seen = None
        return earlier

    @property
    def is_regression(self) -> bool:
        return self.step.rises and not self.moved and not self.is_silent

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.formerly]), self.function, *(later.name for later in self.renamed)]

    @property
    def ids(self) -> list[int]:
        """These are of the function under each of its names, or of a move's two ends."""
        return [hotspot_id(name) for name in self.moved or self.names]

    @property
    def hotspot(self) -> int:
        """This is the hotspot that changed most, under its latest name."""
        return hotspot_id(self.names[-1] if self.function == self.name else self.name)

    def followed(self, window: Window, evidence: Evidence) -> Cells:
        """Return the sums that the step's rates are of."""
        ids = [self.step.subject.id] if self.moved else self.ids
        return Cells.gather(window, evidence.lookup(self.step.subject.is_inclusive), ids).summed()

    def starts(self) -> list[tuple[Start, Subject]]:
        own = [self.step.subject, Subject(self.step.subject.id, is_inclusive=True)]
        starts = [(Start(self.step.onset, False), subject) for subject in own]
        starts += [(Start(f.onset, f.subject.is_inclusive and f.subject not in own), f.subject) for f in self.folded]
        if self.recovered and self.is_regression:
            subjects = {Subject(self.hotspot), *(subject for _, subject in starts)}
            starts += [(Start(self.recovered, True), subject) for subject in subjects]
        return starts
