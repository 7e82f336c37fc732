"""Say what the days cannot show: anything before there are enough, and a platform's day without its symbols."""

import datetime as dt
from collections.abc import Sequence

from hang_assets.history.rates.steps import FEWEST_DAYS_AFTER, FEWEST_DAYS_BEFORE
from hang_assets.history.rates.symbols import normal_level
from hang_assets.history.rates.window import WINDOW_DAYS, HistoryDay, window_up_to

FEWEST_DAYS = FEWEST_DAYS_BEFORE + FEWEST_DAYS_AFTER


def days_until_findings(days: Sequence[HistoryDay]) -> int:
    """Return how many more build dates like the newest it takes before any change can show."""
    return max(FEWEST_DAYS - (len(window_up_to(days, days[-1]).days) if days else 0), 0)


def unknown_platforms(days: Sequence[HistoryDay]) -> dict[dt.date, dict[str, str]]:
    """Return, by date and platform, why its figures by function are unknown. Other dates and platforms are left out.

    Hangs without symbols are charged to other functions, so a function's zero on such a day is no fix. A day is held
    against the better of the normal coverage up to it and the normal coverage of the days after it.
    """
    unknown: dict[dt.date, dict[str, str]] = {}
    for platform in sorted({platform for day in days for platform in day.symbols}):
        own = [day for day in days if platform in day.symbols]
        levels = [day.symbols[platform] for day in own]
        for at, (day, level) in enumerate(zip(own, levels, strict=True)):
            sides = levels[max(at - WINDOW_DAYS, 0) : at], levels[at + 1 : at + WINDOW_DAYS]
            normal = max((normal_level(side) for side in sides if side), default=level)
            if level < normal and not level.is_like(normal):
                unknown.setdefault(day.date, {})[platform] = (
                    f"Symbols are missing on {platform}: {level.share:.0%} of its frames have one, "
                    f"against {normal.share:.0%} on other days."
                )
    return dict(sorted(unknown.items()))
