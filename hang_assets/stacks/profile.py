"""Weighted stacks with their frames spelled out: what profiler readers give and what exports take."""

import datetime as dt
from dataclasses import dataclass
from typing import NamedTuple

from hang_assets.stacks.units import Unit

Frame = tuple[str, str]
"""A function's name and its lib. The lib is "" for labels."""

Annotations = tuple[tuple[str, str], ...]
"""Name and value pairs, sorted by name."""


class Sample(NamedTuple):
    """One stack, root first, and what was charged to it."""

    stack: tuple[Frame, ...]
    weight: int
    """Microseconds when the unit is ms; otherwise the unit itself."""
    events: int = 1
    """How many hangs, samples or allocations the weight stands for."""
    annotations: Annotations = ()
    """Where it happened: `thread`, `process`, `heap`."""


@dataclass(frozen=True)
class Profile:
    """One measure of one recording, with its stacks whole."""

    format: str
    measure: str
    unit: Unit
    samples: list[Sample]
    recorded: dt.datetime | None = None
    """When the file says that it was recorded, in UTC."""
    losses: tuple[str, ...] = ()
    """What the profiler says that it lost, a short phrase each."""
    sampling_interval: int | None = None
    """Mean bytes between samples, where weights are estimates from a sampling heap profiler."""
