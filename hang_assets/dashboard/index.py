"""`index.json`: all that the overview shows of a dataset, and where everything else is. Weights are as stored."""

import datetime as dt

from msgspec import Struct

from hang_assets.history.denominators import DayBasis, Per
from hang_assets.history.finding import Finding
from hang_assets.history.known_bugs import KnownBug
from hang_assets.stacks.units import Unit

Trend = list[int]
"""A weight for each of `SiteIndex.trend_dates`."""


class Day(Struct, kw_only=True):
    date: dt.date
    state: str
    provisional: bool
    problems: list[str]
    pings: int | None = None
    clients: int | None = None
    hangs: float | None = None
    rejected: dict[str, float] = {}
    quarantined: dict[str, int] = {}
    symbol_coverage: dict[str, float] = {}
    basis: DayBasis | None = None
    """None for a day that is not in the history."""
    has_durations: bool = False
    sampling_interval: int | None = None


class Folder(Struct):
    folder: str
    shards: int


class DayFolder(Folder):
    weight: int
    count: float
    hotspots: int


class HeavyHotspot(Struct):
    id: int
    name: str
    weight: int
    count: float
    clients: int
    trend: Trend


class Thread(Struct):
    name: str
    tag: str
    days: dict[dt.date, DayFolder]
    months: dict[str, Folder]
    heaviest: list[HeavyHotspot]
    """Of the dataset's newest day."""


class SiteIndex(Struct, kw_only=True):
    name: str
    unit: Unit
    scale: int
    """The stored weight in one unit."""
    links: dict[str, str]
    biases: dict[Per, str]
    duration_edges: list[float]
    days: list[Day]
    threads: list[Thread]
    findings: list[Finding]
    finding_trends: dict[str, Trend]
    """By the finding's id: of its hotspot, on its platform if it has one."""
    trend_dates: list[dt.date]
    bugs: list[KnownBug]
