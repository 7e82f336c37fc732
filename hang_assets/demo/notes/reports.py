"""Invented users each run the newest release for a while, and meet hangs that were recorded in it."""

import datetime as dt
import json
import random
from collections import defaultdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from hang_assets.demo.notes.history import write_repository
from hang_assets.demo.pings import Story

FROZEN_FUNCTION = "find_near_duplicate"

_DAYS = 13
_USERS = 150
_LONGEST_SESSION_HOURS = 3
_HANGS_PER_HOUR = 1.5
"""Each action that hangs is taken this often."""
_PLATFORMS = ("Windows", "Darwin", "Linux")

HangsByAction = dict[str, list[Any]]


def write_notes(story: Story, folder: Path) -> None:
    """Write `folder/repository`, and a file for each day in `folder/reports`."""
    rng = random.Random(story.seed)
    releases = write_repository(folder / "repository", story.last_day)
    recording = json.loads(files(__package__).joinpath("recording.json").read_bytes())
    of_all_releases = _by_action([hang for hangs in recording.values() for hang in hangs])
    (folder / "reports").mkdir()
    for date in story.dates[-_DAYS:]:
        release = releases[max(day for day in releases if day <= date)]
        stacks = _by_action(recording[release])
        reports = (_report(date, user, release, stacks, of_all_releases, rng) for user in range(_USERS))
        lines = "".join(f"{json.dumps(report)}\n" for report in reports)
        (folder / "reports" / f"{date}.jsonl").write_text(lines, encoding="utf-8", newline="\n")


def _by_action(hangs: list[Any]) -> HangsByAction:
    by_action = defaultdict(list)
    for hang in hangs:
        by_action[hang["frames"][1]["function"]].append(hang)
    return by_action


def _report(
    date: dt.date, user: int, release: str, stacks: HangsByAction, durations: HangsByAction, rng: random.Random
) -> dict[str, Any]:
    """An action's durations come from all releases, or the recording machine's ups and downs would be findings."""
    hours, slowness = _LONGEST_SESSION_HOURS * rng.random(), random.Random(user).uniform(1, 1.6)
    hangs = []
    for action in stacks:
        elapsed = 0.0
        while (elapsed := elapsed + rng.expovariate(_HANGS_PER_HOUR)) < hours:
            duration = rng.choice(durations[action])["duration_ms"] * slowness * rng.uniform(1, 1.3)
            hangs.append(rng.choice(stacks[action]) | {"duration_ms": round(duration, 1)})
    return {
        "format": "hang-report/1",
        "id": f"{date}-{user}",
        "time": f"{date}T{rng.randrange(7, 21):02}:00:00Z",
        "client": f"user-{user}",
        "labels": {"release": release, "platform": _PLATFORMS[user % len(_PLATFORMS)]},
        "observed_ms": round(hours * 3_600_000) + 1,
        "hangs": hangs,
    }
