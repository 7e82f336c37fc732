"""A finding tells of a lasting change in a function, or gives a notice about the data."""

import datetime as dt
from typing import Literal

from msgspec import Struct

from hang_assets.history.denominators import Per
from hang_assets.history.reporting.attribution import Bounds, CommitRange, Component, Decision, Suspect
from hang_assets.stacks.units import Unit

REGRESSIONS = "regressions"
"""This check fails while a regression is new."""

FindingKind = Literal["regression", "improvement", "moved", "data"]
Pattern = Literal[
    "step",
    "creep",
    "duration",
    "new",
    "gone",
    "returned",
    "moved",
    "volume",
    "symbols",
    "loud_client",
    "basis",
    "common",
]


class Effect(Struct, frozen=True):
    """Rates are in the dataset's unit for each `per`. Intervals are of 99%."""

    per: Per
    before: float
    after: float
    ratio: float | None
    """It is after over before, and None, like `high`, where there was nothing before."""
    low: float
    high: float | None


class Finding(Struct, kw_only=True):
    id: str = ""
    kind: FindingKind
    pattern: Pattern
    thread: str = ""
    """It is empty, like `function` and `hotspot`, in a notice about a whole day."""
    function: str = ""
    hotspot: str = ""
    """This is the id of the hotspot that changed most: `function`, or one that `function` calls."""
    onset: dt.date
    """This is the first bad build date."""
    last_good: dt.date | None = None
    raised: dt.date
    """This is the first build date that shows it without any later one."""
    recovered: dt.date | None = None
    """This is the first build date on which it was over."""
    lapsed: bool = False
    """It is true where it ended only because new rules or a new source no longer show its function."""
    effect: Effect | None = None
    added_per_day: float = 0
    """It is in `unit` at the latest volume, and negative for an improvement. For a level, it is one profile's."""
    share: float = 0
    """This is what it adds, as a share of the thread's total before it."""
    unit: Unit = "ms"
    clients: int | None = None
    """This many distinct clients a day hung in the function."""
    platform: str | None = None
    labels: dict[str, str] = {}
    annotation: str | None = None
    """These three say where the change concentrates, if it does. The platform is also among the labels."""
    folded: list[str] = []
    """These other hotspots changed for the same cause."""
    moved_to: str | None = None
    bug: str | None = None
    """This fixed bug has returned."""
    summary: str = ""
    releases: Bounds | None = None
    builds: Bounds | None = None
    """These are build ids, where the recordings have them."""
    file: str | None = None
    line: int | None = None
    source_url: str | None = None
    commits: CommitRange | None = None
    suspects: list[Suspect] = []
    """The likeliest is first."""
    owners: list[str] = []
    component: Component | None = None
    triage: Decision | None = None

    @property
    def is_open_regression(self) -> bool:
        return self.kind == "regression" and not self.recovered and not self.is_set_aside

    @property
    def is_set_aside(self) -> bool:
        """Say whether its team has triaged it, and it has not grown since."""
        return self.triage is not None and not self.triage.outgrown

    @property
    def warning(self) -> str | None:
        """Say what a comparison that takes in a notice's days must repeat of it. Its advice is left out."""
        if self.pattern not in ("symbols", "loud_client"):
            return None
        subject = f"{self.function}: " if self.function else ""
        return f"{self.onset}: {subject}{self.summary.rpartition('. ')[0]}."
