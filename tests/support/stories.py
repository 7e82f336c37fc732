"""Weeks of small seeded pings, in which a test says how each cause behaves."""

import datetime as dt
import random
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.pings import hang, ping, write_pings

FIRST = dt.date(2026, 4, 1)
PINGS = 120
PLATFORMS = ("Windows", "Windows", "Linux")


def date_of(day):
    return FIRST + dt.timedelta(days=day)


@dataclass
class Cause:
    stack: str | Callable
    """Labels, root first, as `a > b`; or a function of the day that gives them."""
    hangs: float = 60
    """A day."""
    factor: Callable = lambda day, platform: 1
    ms: Callable = lambda day: 300
    annotations: tuple = ()


def from_day(first, value, usual=1, until=999):
    return lambda day, platform=None: value if first <= day < until else usual


def day_pings(causes, day, pings=PINGS, seed=0):
    rng, made = random.Random(f"{seed} {day}"), []
    for client in range(pings):
        platform, hangs = PLATFORMS[client % len(PLATFORMS)], [hang("Idle::Wait")]
        for cause in causes:
            expected = cause.hangs * cause.factor(day, platform) / PINGS
            stack = cause.stack(day) if callable(cause.stack) else cause.stack
            frames = [int(frame, 16) if frame.startswith("0x") else frame for frame in stack.split(" > ")]
            for _ in range(sum(rng.random() < expected / 8 for _ in range(8))):
                ms = round(cause.ms(day) * rng.uniform(0.7, 1.3))
                hangs.append(hang(*frames, ms=ms, annotations=list(cause.annotations)))
        made.append(ping(*hangs, date=date_of(day), client=client, os=platform, document=day * 10**6 + client + 1))
    return made


def write_story(folder, causes, days, seed=0):
    for day in days:
        write_pings(folder / "pings" / f"{day}.jsonl", day_pings(causes, day, seed=seed))
