"""Give notice of what nearly all functions did alike. Findings leave that out, so it must be said here."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from hang_assets.history.denominators import denominators, stated_exposures
from hang_assets.history.finding import Finding
from hang_assets.history.rates.effects import change_text
from hang_assets.history.rates.series import USUAL_BURST, divide, usual_jump
from hang_assets.history.rates.window import HistoryDay, Window
from hang_assets.history.reporting.notices import notice
from hang_assets.stacks.columns import Floats

_BASELINE_DAYS, _FEWEST_BASELINE_DAYS = 5, 2
_SIGMAS = 2.5
_SAME_ONSET_DAYS = 3
_CAUSES = "That is more or less load, another machine, or something that they all share. It is left out of findings."


def common_change_text(ratio: float, what: str) -> str:
    return f"Nearly all functions changed alike, by {change_text(ratio)} {what}. {_CAUSES}"


def level_texts(days: Sequence[HistoryDay]) -> list[str]:
    """Say what each of the days' stated exposures is of."""
    per, traits = denominators([day.basis for day in days])[0], days[0].basis.traits
    if len(stated_exposures([day.basis for day in days])) == 1:
        return [f"per {per}"]
    return ["per client" if traits.has_clients and per == traits.exposure else f"per {per}", f"per {traits.exposure}"]


def common_notices(days: Sequence[HistoryDay], min_change: float) -> list[Finding]:
    """Return a notice for each lasting shift: over all platforms, or else on one; in amounts, or in durations."""
    notices: list[Finding] = []
    for _, era in groupby((day for day in days if not day.is_filling), key=lambda day: day.era):
        own = list(era)
        overall = list(_amount_notices(own, None, min_change))
        platforms = Window(own).platforms
        notices += overall + [
            found
            for platform in (platforms if len(platforms) > 1 else ())
            for found in _amount_notices(own, platform, min_change)
            if all(abs((found.onset - other.onset).days) > _SAME_ONSET_DAYS for other in overall)
        ]
        timed = [day for day in own if day.exposure.usual_log_duration is not None]
        levels = np.array([[day.exposure.usual_log_duration for day in timed]], np.float64) * math.log(2)
        notices += _shifts(timed, levels, ["in the length of a hang"], min_change, np.zeros(len(timed)))
    return notices


def _amount_notices(days: Sequence[HistoryDay], platform: str | None, min_change: float) -> Iterator[Finding]:
    days = [day for day in days if platform is None or platform in day.exposure.platforms]
    if days:
        estimated = np.array([day.exposure.platforms[platform] if platform else day.exposure.total for day in days])
        levels = np.log(estimated / np.array(stated_exposures([day.basis for day in days], platform)))
        texts = [f"{text} on {platform}" if platform else text for text in level_texts(days)]
        for found in _shifts(days, levels, texts[: len(levels)], min_change, _chance_variances(days, platform)):
            found.platform = platform
            yield found


def _chance_variances(days: Sequence[HistoryDay], platform: str | None) -> Floats:
    """Return the variance that each day's level has by chance alone. It is known from the first day, unlike scatter."""
    traits = days[0].basis.traits
    if traits.exposure == "profile":
        return np.zeros(len(days))
    hangs = [sum(count for name, count in day.platform_counts.items() if platform in (None, name)) for day in days]
    events = np.array(hangs) / USUAL_BURST
    if traits.has_recordings and not traits.observes_quiet_time:
        # A ping is sent because something hung, so all its hangs are one event.
        events = np.minimum(events, stated_exposures([day.basis for day in days], platform)[-1])
    return divide(1, events)


def _shifts(
    days: Sequence[HistoryDay], levels: Floats, texts: Sequence[str], min_change: float, variances: Floats
) -> list[Finding]:
    """Find where rows of logarithms left their level. That level is the first days', so a slow drift shows too."""
    notices: list[Finding] = []
    if not days:
        return notices
    of_profiles = days[0].basis.traits.exposure == "profile"
    # People do other things at weekends, so a shift among them must outlast one.
    lasting, start, earlier_level = 2 if of_profiles else 3, 0, None
    for onset in range(len(days) - lasting + 1):
        if onset - start < _FEWEST_BASELINE_DAYS:
            continue
        baseline = slice(start, min(start + _BASELINE_DAYS, onset))
        level = np.median(levels[:, baseline], axis=1)
        shifts = levels[:, onset : onset + lasting] - level[:, None]
        noise = np.array([usual_jump(np.diff(row[:onset][-4 * _BASELINE_DAYS :])) for row in levels])
        # The days after the onset count as one, since each day's exposure is estimated from those before it.
        chance = math.sqrt(variances[baseline].mean() / (baseline.stop - start) + variances[onset])
        limit = np.maximum(math.log1p(min_change), _SIGMAS * np.maximum(noise, chance))
        has_left = (shifts.min(axis=1) > limit) | (shifts.max(axis=1) < -limit)
        # More pings from as many clients, or more clients with as many pings, is no change in what they do.
        # A job that takes longer for one slow function leaves the others less of each hour, but as much of each run.
        is_steady_per_run = not has_left[-1] and limit[-1] == math.log1p(min_change)
        if not (has_left.any() and not is_steady_per_run if of_profiles else has_left.all()):
            continue
        row, start = int(has_left.argmax()), onset
        if earlier_level is not None and abs(level[row] + shifts[row].mean() - earlier_level[row]) < limit[row] / 2:
            notices[-1].recovered, earlier_level = days[onset].date, None
            continue
        summary = common_change_text(math.exp(shifts[row].mean()), texts[row])
        notices.append(notice("common", days[onset], days[onset - 1].date, summary))
        notices[-1].raised, earlier_level = days[onset + lasting - 1].date, level
    return notices
