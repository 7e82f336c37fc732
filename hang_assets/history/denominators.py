"""Decide what a day's sums are divided by, and which days may be compared at all."""

import datetime as dt
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from hang_assets.stacks.traits import Traits

Per = Literal["ping", "usage hour", "recorded hour", "unit of work", "profile", "day"]

_SCALED = "What nearly all functions do alike is taken for a change in how much was recorded, and is left out."
BIASES: dict[Per, str] = {
    "ping": f"Only clients that hung send pings. {_SCALED}",
    "usage hour": f"The hours are those that the source reports. {_SCALED}",
    "recorded hour": _SCALED,
    "unit of work": "The work is what the label `work` states. A change in nearly all functions alike is left out.",
    "profile": _SCALED,
    "day": f"Neither pings nor usage hours are known. {_SCALED}",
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
    """The kind of source is only compared between days. The traits say what follows from it."""
    traits: Traits
    rules: str
    """It is a fingerprint."""
    pings: int
    """Profiles count as pings."""
    usage_hours: float | None
    platform_pings: dict[str, int] = {}
    coverage: dict[str, float] = {}
    """By platform, this is the share of frames in own libs that have a symbol."""
    has_clients: bool = False
    recorded: dict[str, Recorded] = {}
    """It is by platform."""

    @property
    def clients(self) -> int:
        """A profile counts as a client of its own in the tables, and as none here."""
        return sum(own.clients for own in self.recorded.values()) if self.traits.has_clients else 0

    @property
    def work(self) -> float | None:
        amounts = [own.work for own in self.recorded.values()]
        return None if None in amounts else sum(filter(None, amounts))

    @property
    def era(self) -> str:
        """An era is the days with one kind of source and one set of rules. Only within one can rates be compared."""
        return f"{self.kind} {self.rules}"


def denominators(days: Sequence[DayBasis]) -> tuple[Per, list[float]]:
    """Return the best measure that all of some comparable days state: work, time, their recordings, or else 1."""
    traits = days[0].traits
    if all(day.work for day in days):
        return "unit of work", [day.work or 0 for day in days]
    if all(day.usage_hours for day in days):
        return "recorded hour" if traits.exposure == "profile" else "usage hour", [day.usage_hours or 0 for day in days]
    return traits.exposure, [float(day.pings) if traits.has_recordings else 1.0 for day in days]


def is_true_exposure(per: Per, traits: Traits) -> bool:
    """Say whether no change in the code can move it. A busy program's profile gets longer when the code slows down."""
    return per == "unit of work" or (per != traits.exposure and traits.observes_quiet_time)


def stated_exposures(days: Sequence[DayBasis], platform: str | None = None) -> list[list[float]]:
    """Return each way in which the days' own figures say how much they were exposed, the best first.

    Clients come before pings, since a client that hangs more sends more pings.
    """
    per, amounts = denominators(days)
    if not days[0].traits.has_recordings:
        return [amounts]

    def stated(field: str) -> list[float]:
        return [
            sum(getattr(own, field) or 0 for name, own in day.recorded.items() if platform in (None, name))
            for day in days
        ]

    best = stated("work" if per == "unit of work" else "clients" if per == days[0].traits.exposure else "usage_ms")
    if not all(best):
        return [stated("recordings")]
    return [best] if is_true_exposure(per, days[0].traits) else [best, stated("recordings")]
