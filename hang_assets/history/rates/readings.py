"""Decide whether a change holds however the exposure is read, where our estimate and a stated one disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hang_assets.history.denominators import is_true_exposure
from hang_assets.history.rates.series import CLEAR_SIGMAS, Series, contrast, deviance, usual_jump
from hang_assets.history.rates.window import Window
from hang_assets.stacks.columns import Floats

_DAYS_AT_ONSET = 3
OF_CODE, OF_RUNTIME = (-1, -0.5), (1, 0.5)
"""These are the powers of a common change by which a function may differ from the bulk. When a profile gets longer,
starting up does not grow, and warming up grows by less. On a busy machine, collecting garbage suffers most."""


def holds_on_every_reading(
    before: Series,
    after: Series,
    window: Window,
    spread: float,
    min_change: float,
    sigmas: float = CLEAR_SIGMAS,
    responses: Sequence[float] = OF_CODE,
) -> bool:
    """Say whether one series' change shows on each reading that fits its days about as well as ours does."""
    onset, direction = int((after.exposure[0] > 0).argmax()), np.sign(after.rate[0] - before.rate[0])
    readings = [
        [replace(side, exposure=side.exposure * factors) for side in (before, after)]
        for factors in (np.ones(1), *_other_readings(window, onset, responses))
    ]
    misfits = [sum(deviance(s.amount, s.rate[0] * s.exposure).sum() for s in sides) for sides in readings]
    for (was, now), misfit in zip(readings[1:], misfits[1:], strict=True):
        is_large = (now.rate[0] - was.rate[0]) * direction >= min_change / 2 * was.rate[0]
        is_clear = contrast(was, now)[0] >= sigmas**2 * spread
        if misfit <= misfits[0] + CLEAR_SIGMAS**2 * spread and not (is_large and is_clear):
            return False
    return True


def _other_readings(window: Window, onset: int, responses: Sequence[float]) -> Iterator[Floats]:
    """Yield what each day's exposure would be multiplied by. Among clients, many functions outrank a stated count."""
    traits, levels = window.days[0].basis.traits, [level - level.mean() for level in window.common_levels]
    is_true = is_true_exposure(window.per, traits)
    if traits.exposure == "profile" and not is_true:
        yield from (np.exp(-level) for level in levels[:-1])
        yield from (np.exp(response * levels[-1]) for response in responses)
        yield from (np.exp(responses[0] * shift) for shift in _shifts_near(levels[-1], onset))
    elif is_true or not all(day.exposure.has_bulk for day in window.days[onset : onset + _DAYS_AT_ONSET]):
        yield np.exp(-levels[0])


def _shifts_near(level: Floats, onset: int) -> Iterator[Floats]:
    """Yield each clear shift near the onset, alone. Starting up follows a slower machine, and not a longer profile."""
    least = 2 * usual_jump(np.diff(level))
    for day in range(max(onset - _DAYS_AT_ONSET, 1), min(onset + _DAYS_AT_ONSET + 1, len(level))):
        shift = np.median(level[day : day + _DAYS_AT_ONSET]) - np.median(level[max(day - _DAYS_AT_ONSET, 0) : day])
        if abs(shift) > least:
            yield np.asarray(shift * (np.arange(len(level)) >= day))
