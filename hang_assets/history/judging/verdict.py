"""A verdict says what became of a hotspot, function or bug after a build date or release."""

import datetime as dt
from typing import Literal

from msgspec import Struct

from hang_assets.history.finding import Effect
from hang_assets.stacks.units import Unit

VerdictOutcome = Literal["fixed", "reduced", "moved", "unchanged", "worse", "too_early"]


class Verdict(Struct, kw_only=True):
    verdict: VerdictOutcome
    subject: str
    """This is the normalised name, or `bug 123`."""
    matched_by: Literal["hotspot", "function", "tags"]
    threads: list[str]
    since: dt.date
    release: str | None = None
    """If a release was asked for, `since` is the date on which it was first seen."""
    days_before: int
    days_after: int
    unit: Unit
    effect: Effect | None = None
    moved_to: str | None = None
    more_days: int | None = None
    """If it is too early, it needs about so many more days. It is None where no wait would help."""
    text: str = ""
    """This is for pasting into a bug."""
