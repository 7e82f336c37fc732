"""What a day's sums are divided by, and which days may be compared at all."""

import datetime as dt
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from hang_assets.stacks.traits import Traits

Per = Literal["ping", "usage hour", "profile", "day"]

BIASES: dict[Per, str] = {
    "ping": "Only clients that hung send pings, so a change in how many clients hang at all is understated.",
    "usage hour": "The hours are those that the source reports, which may cover only clients that hung.",
    "profile": "Profiles are taken to record the same work each day.",
    "day": "Neither pings nor usage hours are known, so more users cannot be told from more of every hang. Findings "
    "and verdicts scale each day by the hangs of its lesser hotspots; diffs do not.",
}


class Recorded(Struct, frozen=True):
    """This is how much was recorded on one platform. Time and work are None unless every recording states them."""

    recordings: int
    clients: int = 0
    usage_ms: float | None = None
    work: float | None = None


class DayBasis(Struct, frozen=True):
    date: dt.date
    kind: str
    """The kind of source. It is compared between days, and says nothing else: for that there are the traits."""
    traits: Traits
    rules: str
    """A fingerprint."""
    pings: int
    """Or profiles."""
    usage_hours: float | None
    platform_pings: dict[str, int] = {}
    coverage: dict[str, float] = {}
    """By platform, the share of frames in own libs that have a symbol."""
    has_clients: bool = False

    def is_comparable(self, other: "DayBasis") -> bool:
        """Other rules charge the same hang to another hotspot, and another source counts other hangs."""
        return (self.kind, self.rules) == (other.kind, other.rules)


def denominators(days: Sequence[DayBasis]) -> tuple[Per, list[float]]:
    """For comparable days: usage hours if every one knows them; else pings or profiles; else 1 for a daily file."""
    if all(day.usage_hours for day in days):
        return "usage hour", [day.usage_hours or 0 for day in days]
    traits = days[0].traits
    return traits.exposure, [float(day.pings) if traits.has_recordings else 1.0 for day in days]
