"""How often findings are false, and how soon true ones come, in simulated months.

    .venv/bin/python benchmarks/error_rates.py [--runs 40]

Clients differ in how many pings they send and in what they hang on, hangs come in bursts, and weekends are quiet.
"""

import argparse
import datetime as dt
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from hang_assets.history.changes.evidence import DayStacks
from hang_assets.history.changes.replay import Replay
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.denominators import DayBasis
from hang_assets.history.rates.sums import DaySums
from hang_assets.history.rates.window import HistoryDay, window_up_to
from hang_assets.history.summary import summarize_thread
from hang_assets.settings import FindingSettings
from hang_assets.sources.kinds import traits_of
from hang_assets.stacks.columns import Floats, decode, numbers, whole
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import Calls, build_thread_profile
from hang_assets.workers import map_in_processes, usable_cores

HOTSPOTS, PINGS, HANGS, DAYS, ONSET = 1000, 4000, 30_000, 44, 30
FIRST_DATE = dt.date(2026, 1, 1)
PLATFORMS = {"Darwin": 0.1, "Linux": 0.1, "Windows": 0.8}
MEAN_BURST, FAVOURITE_SHARE = 1.5, 0.2
PLANTED = [(hangs, ratio) for hangs in (10, 30, 100, 300) for ratio in (1.3, 2.0)]
"""Hangs a day, and the ratio by which they rise."""


@dataclass
class Simulated:
    days: list[HistoryDay] = field(default_factory=list)
    tables: dict[dt.date, tuple[DaySums, DaySums, DayStacks]] = field(default_factory=dict)

    def hotspots(self, date: dt.date) -> DaySums:
        return self.tables[date][0]

    def functions(self, date: dt.date) -> DaySums:
        return self.tables[date][1]

    def stacks(self, date: dt.date) -> DayStacks:
        return self.tables[date][2]

    def name(self, date: dt.date, hotspot: int) -> str:
        return self.stacks(date).callers(hotspot)[0][1][0]

    def annotations(self, date: dt.date, hotspot: int) -> Counter[str]:
        return Counter()

    def add_day(self, date: dt.date, daily_hangs: Floats, rng: np.random.Generator) -> None:
        volume = 0.7 if date.weekday() >= 5 else 1
        client_of_ping = (PINGS * rng.random(round(PINGS * volume)) ** 1.5).astype(np.int64)
        platform_of_client = np.searchsorted(np.cumsum(list(PLATFORMS.values())), np.arange(PINGS) * 0.618 % 1)
        causes = np.repeat(np.arange(HOTSPOTS), rng.poisson(daily_hangs * volume / MEAN_BURST))
        clients = rng.choice(client_of_ping, len(causes))
        # Some of a hotspot's hangs come from the ten clients that are prone to it.
        prone = (causes * 37 + rng.integers(10, size=len(causes))) % PINGS
        clients = np.where(rng.random(len(causes)) < FAVOURITE_SHARE, prone, clients)
        bursts = rng.geometric(1 / MEAN_BURST, len(causes))
        causes, clients = np.repeat(causes, bursts), np.repeat(clients, bursts)
        hangs = {
            "weight": (128_000 + rng.lognormal(11.5, 1.2, len(causes))).astype(np.int64),
            "count": np.ones(len(causes)),
            "platform": decode(platform_of_client[clients], pa.array(list(PLATFORMS))),
            "client": clients.astype(np.uint64),
            "ping_key": clients.astype(np.uint64),
        }
        seen, stack_of_hang = np.unique(causes, return_inverse=True)
        rows, functions = Functions.from_frames([(f"f{cause}", "") for cause in seen])
        calls = Calls(functions, rows, np.zeros(len(seen), np.int16))
        stacks = Ragged.of(np.ones(len(seen), np.int64), np.arange(len(seen)))
        profile = build_thread_profile("main", calls, stacks, stack_of_hang, pa.table(hangs))
        summary = summarize_thread(profile, Rules(), traits_of("pings"))
        hotspots, leaves, _, counts = map(numbers, summary.signature_hotspots.columns)
        ids, names = summary.function_ids.columns
        self.tables[date] = (
            DaySums.of(summary.hotspot_index),
            DaySums.of(summary.function_index),
            DayStacks(profile.signatures, numbers(ids), whole(names), hotspots, leaves, counts),
        )
        pings = dict(zip(PLATFORMS, np.bincount(platform_of_client[client_of_ping]).tolist(), strict=True))
        basis = DayBasis(date, "pings", traits_of("pings"), "", len(client_of_ping), None, pings)
        self.days.append(HistoryDay(basis, "ms", True, False, summary.platform_counts(), basis.pings, basis.pings))


def simulate(job: tuple[int, float]) -> list[TrackedChange]:
    """The first hotspots are the planted ones. `variation` is how much every rate varies from build to build."""
    seed, variation = job
    rng, world = np.random.default_rng(seed), Simulated()
    usual = HANGS / np.arange(1, HOTSPOTS + 1) / np.log(HOTSPOTS)
    usual = np.concatenate([[hangs for hangs, _ in PLANTED], usual[: -len(PLANTED)]])
    risen = usual * np.pad([ratio for _, ratio in PLANTED], (0, HOTSPOTS - len(PLANTED)), constant_values=1)
    replay = Replay(world, FindingSettings(), [])
    for day in range(DAYS):
        rates = (risen if day >= ONSET else usual) * rng.lognormal(0, variation, HOTSPOTS)
        world.add_day(FIRST_DATE + dt.timedelta(days=day), rates, rng)
        replay.add_day(window_up_to(world.days, world.days[-1]))
    return replay.changes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=40, help="for each amount of variation (default: 40)")
    runs, onset = parser.parse_args().runs, FIRST_DATE + dt.timedelta(days=ONSET)
    for variation in (0.0, 0.15):
        false, delays = Counter[str](), defaultdict(list)
        for changes in map_in_processes(simulate, [(seed, variation) for seed in range(runs)], usable_cores()):
            found = set()
            for change in changes:
                cause = int(change.name[1:])
                if cause < len(PLANTED) and change.is_regression and change.raised >= onset and cause not in found:
                    delays[cause].append((change.raised - onset).days)
                    found.add(cause)
                else:
                    false["regressions" if change.is_regression else "others"] += 1
        months = runs * (DAYS - 6) / 30
        print(f"Variation of {variation:.0%}, over {months:.0f} months")
        print(f"  false regressions: {false['regressions']}; other false findings: {false['others']}")
        for cause, (hangs, ratio) in enumerate(PLANTED):
            soon, at_all = (sum(delay <= days for delay in delays[cause]) / runs for days in (4, DAYS))
            print(f"  {hangs:>4} hangs a day, times {ratio}: {soon:4.0%} within 4 days, {at_all:4.0%} within 13")


if __name__ == "__main__":
    main()
