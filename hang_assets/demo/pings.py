"""Sample pings are written as BigQuery would export them, in a file for each day of submission, with their symbols."""

import datetime as dt
import itertools
import json
import math
import random
import uuid
from dataclasses import dataclass
from pathlib import Path

from hang_assets.demo.builds import Build
from hang_assets.demo.causes import (
    ENTRIES,
    EVENT_LOOP,
    FIXED_FUNCTION,
    LEAVES,
    REGRESSED_FUNCTION,
    DemoCause,
    make_causes,
)
from hang_assets.workers import Progress, no_progress

_PLATFORMS = ("Windows",) * 7 + ("Darwin",) * 2 + ("Linux",)
_ANNOTATIONS = (
    (0.4, '["UserInteracting","true"]'),
    (0.12, '["PendingInput","1"]'),
    (0.06, '["ExternalCPUHigh","true"]'),
)
_HANGS_PER_PING = 6
_REGRESSION_FACTOR = 2.5
_WEEKEND_FACTOR = 0.8
_LONGEST_MS = 8000


@dataclass(frozen=True)
class Story:
    """The same story gives the same bytes."""

    last_day: dt.date
    days: int = 28
    pings_per_day: int = 700
    seed: int = 1

    @property
    def dates(self) -> list[dt.date]:
        return [self.last_day - dt.timedelta(days=ago) for ago in reversed(range(self.days))]

    @property
    def regressed_on(self) -> dt.date:
        """It is within the last week, so that the check on findings still warns of it."""
        return self.last_day - dt.timedelta(days=6)

    @property
    def fixed_on(self) -> dt.date:
        return self.last_day - dt.timedelta(days=12)

    def share(self, cause: DemoCause, date: dt.date) -> float:
        if cause.holds(FIXED_FUNCTION) and date >= self.fixed_on:
            return 0
        regressed = cause.holds(REGRESSED_FUNCTION) and date >= self.regressed_on
        return cause.share * (_REGRESSION_FACTOR if regressed else 1)


def write_pings(story: Story, folder: Path, today: dt.date, progress: Progress = no_progress) -> None:
    """Write `folder/pings` and `folder/symbols`. Pings that would arrive after `today` have not come yet."""
    rng = random.Random(story.seed)
    causes = make_causes(max(120, story.pings_per_day // 25), rng)
    usual_total = sum(cause.share for cause in causes)
    (folder / "pings").mkdir(parents=True)
    for done, date in enumerate(story.dates):
        builds = {platform: Build(f"{date:%Y%m%d}094500", platform) for platform in dict.fromkeys(_PLATFORMS)}
        shares = list(itertools.accumulate(story.share(cause, date) for cause in causes))
        # A cause that gets worse adds hangs, and takes none from the others.
        mean_hangs = _HANGS_PER_PING * shares[-1] / usual_total
        count = round(story.pings_per_day * (_WEEKEND_FACTOR if date.weekday() >= 5 else 1))
        delays = sorted(int(rng.expovariate(1.1)) for _ in range(count))
        for delay, pings in itertools.groupby(min(delay, 4) for delay in delays):
            if (sent := date + dt.timedelta(days=delay)) <= today:
                with (folder / "pings" / f"{sent}.jsonl").open("a", encoding="utf-8", newline="\n") as file:
                    for _ in pings:
                        client = int(2 * story.pings_per_day * rng.random() ** 1.5)
                        size = 1 + int(rng.expovariate(math.log(mean_hangs / (mean_hangs - 1))))
                        hung_on = rng.choices(causes, cum_weights=shares, k=min(size, 51))
                        file.write(_ping(builds[_PLATFORMS[client % len(_PLATFORMS)]], client, sent, hung_on, rng))
            progress("Making sample pings", done + (delay + 1) / 5, story.days)
        for build in builds.values():
            build.write_symbols(folder / "symbols")


def _ping(build: Build, client: int, sent: dt.date, causes: list[DemoCause], rng: random.Random) -> str:
    envelope = {
        "document_id": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
        "submission_timestamp": f"{sent} {rng.randrange(12, 24)}:{rng.randrange(60):02}:00.000000 UTC",
        "client_info": {
            "os": build.platform,
            "os_version": f"{10 + client % 3}.0",
            "architecture": "x86_64",
            "app_build": build.id,
            "client_id": str(uuid.UUID(int=client, version=4)),
        },
    }
    hangs = ",".join(_hang(build, cause, rng) for cause in causes)
    objects = f'{{"hangs_modules":{json.dumps(list(build.modules.values()))},"hangs_reports":[{hangs}]}}'
    return f'{json.dumps(envelope)[:-1]},"metrics":{{"object":{objects}}}}}\n'


def _hang(build: Build, cause: DemoCause, rng: random.Random) -> str:
    entry = cause.entries[int(len(cause.entries) * rng.random() ** 2)]
    leaf = cause.usual_leaf if rng.random() < 0.7 or cause.calls[-1][1] == "label" else rng.choice(list(LEAVES))
    stack = build.stack_json(EVENT_LOOP + ENTRIES[entry] + cause.calls + LEAVES[leaf], rng)
    duration = min(_LONGEST_MS, 128 + round(rng.lognormvariate(math.log(cause.typical_ms), 0.9)))
    eagerness = 2 if entry == "InputEvent" else 1
    annotations = ",".join(pair for share, pair in _ANNOTATIONS if rng.random() < share * eagerness)
    process = "default" if cause.thread == "Gecko" else "tab"
    return (
        f'{{"duration":{duration},"thread":"{cause.thread}","process":"{process}","runnableName":"{entry}",'
        f'"annotations":[{annotations}],"stack":{stack}}}'
    )
