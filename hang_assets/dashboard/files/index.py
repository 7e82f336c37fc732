"""`index.json` has all that the overview shows of a dataset, and says where everything else is."""

import datetime as dt
from typing import Any

from msgspec import Struct

from hang_assets.history.denominators import Per
from hang_assets.history.hang_rates import HangRate
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import Unit

Trend = list[float | None]
"""It has a rate for each of `SiteIndex.trend_dates`, or None where that is unknown."""
SidePair = tuple[str, str]
"""These are the two sides of a comparison, as `diff` takes them."""


class RateBasis(Struct):
    era: str
    """Rates can be compared only within one."""
    per: Per
    exposure_per_unit: float
    """This is the day's exposure for each `per` that its recordings state."""
    traits: Traits
    has_clients: bool
    unknown: dict[str, str]
    """This says by platform why the figures by function are unknown."""


class SiteDay(Struct, kw_only=True):
    date: dt.date
    state: str
    provisional: bool
    failed_checks: list[str]
    recordings: int | None = None
    clients: int | None = None
    count: float | None = None
    rejected: dict[str, float] = {}
    left_out: dict[str, float] = {}
    """The rules leave these out on purpose."""
    quarantined: dict[str, int] = {}
    symbol_coverage: dict[str, float] = {}
    basis: RateBasis | None = None
    """It is None for a day that is not in the history."""
    sampling_interval: int | None = None
    hang_rate: HangRate | None = None


class SiteLabelSet(Struct):
    """These are the recordings of one day that have the same labels."""

    labels: dict[str, str]
    recordings: int = 0
    exposure: float = 0
    unknown: str | None = None
    weights: dict[str, int] = {}
    """They are by the thread's tag."""
    seconds_hung: float = 0
    hours: float = 0
    """These two are of all threads, and of the recordings that say how long they observed."""


class SiteRelease(Struct):
    name: str
    first_date: dt.date
    last_date: dt.date
    hang_rate: HangRate | None


class DayFolder(Struct):
    folder: str
    weight: int
    count: float
    hotspots: int


class MonthFolder(Struct):
    folder: str
    shards: int


class HeavyHotspot(Struct):
    id: int
    name: str
    total: float
    count: float
    clients: int
    trend: Trend


class SiteThread(Struct):
    name: str
    tag: str
    days: dict[dt.date, DayFolder]
    months: dict[str, MonthFolder]
    heaviest: list[HeavyHotspot]
    """They are those of the day that is shown."""


class SiteIndex(Struct, kw_only=True):
    name: str
    unit: Unit
    scale: int
    """This is the stored weight in one unit."""
    traits: Traits
    links: dict[str, str]
    biases: dict[Per, str]
    duration_edges: list[float]
    days: list[SiteDay]
    shown_day: dt.date | None
    days_until_findings: int
    budget: float | None
    labels: dict[str, list[str]]
    """These are the values to offer for each key, with the newest or commonest first."""
    label_sets: str
    """This folder has every day's label sets."""
    answers: str
    """This folder has the diffs and verdicts that were worked out ahead of time."""
    usual_sides: SidePair | None
    presets: dict[str, SidePair]
    releases: list[SiteRelease]
    threads: list[SiteThread]
    findings: list[dict[str, Any]]
    trend_dates: list[dt.date]
    bugs: list[dict[str, Any]]
