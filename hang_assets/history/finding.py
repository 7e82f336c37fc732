"""What a finding says."""

import datetime as dt
from typing import Literal

from msgspec import Struct

from hang_assets.history.attribution import CommitRange, Component, Decision, Releases, Suspect
from hang_assets.history.denominators import Per
from hang_assets.stacks.units import Unit

REGRESSIONS = "regressions"
"""The check that fails while a regression is new."""

FindingKind = Literal["regression", "improvement", "moved", "data"]
Pattern = Literal[
    "step", "creep", "duration", "new", "gone", "returned", "moved", "volume", "symbols", "loud_client", "basis"
]


class Effect(Struct, frozen=True):
    """Rates are in the dataset's unit for each `per`. Intervals are of 99%."""

    per: Per
    before: float
    after: float
    ratio: float | None
    """After over before. None, like `high`, where there was nothing before."""
    low: float
    high: float | None


class Finding(Struct, kw_only=True):
    id: str = ""
    kind: FindingKind
    pattern: Pattern
    thread: str = ""
    """Empty, like `function` and `hotspot`, in a notice about a whole day."""
    function: str = ""
    hotspot: str = ""
    """The id of the hotspot that changed most. It is `function`, or one that `function` calls."""
    onset: dt.date
    """The first bad build date."""
    last_good: dt.date | None = None
    raised: dt.date
    """The first build date that shows it without any later one."""
    recovered: dt.date | None = None
    """The first build date on which it was over."""
    effect: Effect | None = None
    added_per_day: float = 0
    """In `unit`, at the latest days' volume. Negative for an improvement."""
    unit: Unit = "ms"
    clients: int | None = None
    """Distinct clients a day that hung in the hotspot."""
    platform: str | None = None
    """Where the change concentrates, if it does. So is `annotation`, as `name=value`."""
    annotation: str | None = None
    folded: list[str] = []
    """Other hotspots that changed for the same cause."""
    moved_to: str | None = None
    bug: str | None = None
    """The fixed bug that has returned."""
    summary: str = ""
    releases: Releases | None = None
    builds: Releases | None = None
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
