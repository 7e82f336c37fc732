"""Read dates as people type them, and say what day it is."""

import datetime as dt
import os
import re

from hang_assets.errors import UsageError

TODAY_VARIABLE = "HANG_ASSETS_TODAY"


def today() -> dt.date:
    """Return the date in UTC. The environment can pin it, to replay the past as it would have looked."""
    pinned = os.environ.get(TODAY_VARIABLE)
    return parse_date(pinned) if pinned else dt.datetime.now(dt.UTC).date()


def parse_date(text: str) -> dt.date:
    """Read a date whose year comes first. Day-first and month-first spellings are ambiguous, so they are refused."""
    text = text.strip()
    match = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text) or re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text)
    try:
        return dt.date(*map(int, match.groups() if match else (0, 0, 0)))
    except ValueError:
        raise UsageError(f"{text!r} is not a date. Write it as 2026-04-01 or 20260401.") from None


def dates_between(first: dt.date, last: dt.date) -> list[dt.date]:
    """List every day from `first` to `last`, both included."""
    return [first + dt.timedelta(days=n) for n in range((last - first).days + 1)]
