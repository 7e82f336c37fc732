"""What became of a hotspot, function or bug after a build date."""

import datetime as dt
from typing import Literal

from msgspec import Struct

from hang_assets.history.finding import Effect
from hang_assets.stacks.units import Unit

VerdictOutcome = Literal["fixed", "reduced", "moved", "unchanged", "worse", "too_early"]


class Verdict(Struct, kw_only=True):
    verdict: VerdictOutcome
    subject: str
    """The normalised name, or `bug 123`."""
    matched_by: Literal["hotspot", "function", "tags"]
    threads: list[str]
    since: dt.date
    days_before: int
    days_after: int
    unit: Unit
    effect: Effect | None = None
    moved_to: str | None = None
    more_days: int | None = None
    """If it is too early: about how many more days it needs. None where no wait would help."""
    text: str = ""
    """To paste into a bug."""
