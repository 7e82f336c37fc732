"""How often findings are false, and how soon true ones come, in simulated months of hang pings.

    .venv/bin/python benchmarks/error_rates.py [--runs 40]

Clients differ in how much they hang and in what they hang on, hangs come in bursts, and weekends are quiet. A ping
leaves at every 51st hang, as Firefox's do, and on the onset the heaviest hotspot is fixed, so that pings get fewer.
"""

import argparse
import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.replay import Replay
from hang_assets.history.cohorts import Cohort
from hang_assets.history.finding import Finding
from hang_assets.history.rates.exposure import DayHotspots, with_exposure
from hang_assets.history.rates.window import window_up_to
from hang_assets.history.releases import order_releases
from hang_assets.history.reporting.describing import describe_changes
from hang_assets.settings import FindingSettings
from hang_assets.sources.kinds import traits_of
from hang_assets.stacks.columns import Floats, constant, decode
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import Calls, MergedStacks
from hang_assets.workers import map_in_processes, usable_cores

HOTSPOTS, CALLERS, CLIENTS, HANGS, DAYS, ONSET = 1000, 100, 2000, 30_000, 44, 30
FIRST_DATE = dt.date(2026, 1, 1)
PLATFORMS = {"Darwin": 0.1, "Linux": 0.1, "Windows": 0.8}
MEAN_BURST, FAVOURITE_SHARE, PING_HANGS = 1.5, 0.2, 51
PLANTED = [(hangs, ratio) for hangs in (10, 30, 100, 300) for ratio in (1.3, 2.0)]
"""These hotspots come first. Each has so many hangs a day, and rises by that ratio."""
FIXED = len(PLANTED)


def findings_of(samples: Iterable[tuple[dt.date, Cohort]]) -> list[Finding]:
    """Replay the one thread of some days that are held in memory, as the findings asset replays stored ones."""
    settings, threads, earlier = FindingSettings(), {}, list[DayHotspots]()
    for date, sample in samples:
        (threads[date],) = sample.threads.values()
        sums = sample.hotspots()._replace(day=replace(sample.day, basis=structs.replace(sample.day.basis, date=date)))
        earlier.append(sums._replace(day=with_exposure(sums, earlier)))
    days, evidence = [sums.day for sums in earlier], Evidence(threads.get)
    replay = Replay(evidence, settings, [])
    for day in days:
        replay.add_day(window_up_to(days, day))
    releases = list(order_releases({day.date: day.releases for day in days}))
    return describe_changes(replay.changes, days, releases, evidence, settings.min_change)


def simulate_day(daily_hangs: Floats, rng: np.random.Generator) -> Cohort:
    causes = np.repeat(np.arange(HOTSPOTS), rng.poisson(daily_hangs / MEAN_BURST))
    clients = (CLIENTS * rng.random(len(causes)) ** 2).astype(np.int64)
    # Some of a hotspot's hangs come from the ten clients that are prone to it.
    prone = (causes * 37 + rng.integers(10, size=len(causes))) % CLIENTS
    clients = np.where(rng.random(len(causes)) < FAVOURITE_SHARE, prone, clients)
    bursts = rng.geometric(1 / MEAN_BURST, len(causes))
    order = np.argsort(clients, kind="stable")
    causes, clients = (np.repeat(values[order], bursts[order]) for values in (causes, clients))
    pings = clients * HANGS + (np.arange(len(clients)) - clients.searchsorted(clients)) // PING_HANGS
    platforms = np.searchsorted(np.cumsum(list(PLATFORMS.values())), clients * 0.618 % 1)
    hangs = {
        "weight": (128_000 + rng.lognormal(11.5, 1.2, len(causes))).astype(np.int64),
        "count": np.ones(len(causes)),
        "platform": decode(platforms, pa.array(list(PLATFORMS))),
        "labels": constant("{}", len(causes)),
        "annotations": constant("[]", len(causes)),
        "client": clients.astype(np.uint64),
        "ping_key": pings.astype(np.uint64),
    }
    seen, stack_of_hang = np.unique(causes, return_inverse=True)
    frames = [(name, "") for cause in seen for name in ("loop", f"caller{cause % CALLERS}", f"f{cause}")]
    rows, functions = Functions.from_frames(frames)
    calls = Calls(functions, rows, np.zeros(len(rows), np.int16))
    stacks = Ragged.of(np.full(len(seen), 3), np.arange(len(rows)))
    profile = MergedStacks(calls, stacks, stack_of_hang, pa.table(hangs)).profile("main")
    return Cohort.of([profile], Rules(), traits_of("pings"), "ms")


def simulate(job: tuple[int, float]) -> list[Finding]:
    """`variation` is how much every true rate varies from build to build."""
    seed, variation = job
    rng = np.random.default_rng(seed)
    usual = HANGS / np.arange(1, HOTSPOTS + 1) / np.log(HOTSPOTS)
    usual = np.concatenate([[hangs for hangs, _ in PLANTED], usual[: -len(PLANTED)]])
    changed = usual * np.pad([*(ratio for _, ratio in PLANTED), 0], (0, HOTSPOTS - FIXED - 1), constant_values=1)
    samples = []
    for day in range(DAYS):
        date = FIRST_DATE + dt.timedelta(days=day)
        rates = (changed if day >= ONSET else usual) * rng.lognormal(0, variation, HOTSPOTS)
        samples.append((date, simulate_day(rates * (0.7 if date.weekday() >= 5 else 1), rng)))
    return findings_of(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=40, help="for each amount of variation (default: 40)")
    parser.add_argument("--workers", type=int, default=usable_cores())
    options, onset = parser.parse_args(), FIRST_DATE + dt.timedelta(days=ONSET)
    planted = {f"f{cause}": cause for cause in range(len(PLANTED))}
    for variation in (0.0, 0.15):
        false, delays = Counter[str](), defaultdict(list)
        for findings in map_in_processes(
            simulate, [(seed, variation) for seed in range(options.runs)], options.workers
        ):
            unfound = dict(planted)
            for finding in findings:
                if finding.function in unfound and finding.kind == "regression" and finding.raised >= onset:
                    delays[unfound.pop(finding.function)].append((finding.raised - onset).days)
                elif (finding.function, finding.kind) != (f"f{FIXED}", "improvement"):
                    false["regressions" if finding.kind == "regression" else "others"] += 1
        print(f"Variation of {variation:.0%}, over {options.runs * (DAYS - 6) / 30:.0f} months")
        print(f"  false regressions: {false['regressions']}; other false findings: {false['others']}")
        for cause, (hangs, ratio) in enumerate(PLANTED):
            soon, at_all = (sum(delay <= days for delay in delays[cause]) / options.runs for days in (4, DAYS))
            print(f"  {hangs:>4} hangs a day, times {ratio}: {soon:4.0%} within 4 days, {at_all:4.0%} within 13")


if __name__ == "__main__":
    main()
