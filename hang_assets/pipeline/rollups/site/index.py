"""Gathering a dataset's `index.json`."""

import datetime as dt
from collections.abc import Mapping, Sequence

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.bugs.watching import read_bugs
from hang_assets.dashboard.index import Day, DayFolder, Folder, HeavyHotspot, SiteIndex, Thread, Trend
from hang_assets.history.denominators import BIASES
from hang_assets.history.finding import Finding
from hang_assets.history.summary import DURATION_EDGES_MS
from hang_assets.pipeline.rollups.site.parts import Part
from hang_assets.stacks.naming import parse_id
from hang_assets.stacks.units import weight_per_unit
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.paths import LOG_TABLE
from hang_assets.warehouse.run_log import read_run_log

TREND_DAYS = 42
HEAVIEST = 15

_Subject = tuple[int, str | None]
"""A hotspot, on one platform or on all."""


def site_index(history: History, shards: Mapping[Part, int]) -> SiteIndex:
    dataset, findings = history.dataset, read_findings(history.dataset)
    newest = max(history.days, default=dt.date.max)
    dates = [date for date in history.days if (newest - date).days < TREND_DAYS]
    threads = []
    finding_trends: dict[str, Trend] = {}
    for name, tag in history.threads.items():
        table = history.table(newest, name, tables.HOTSPOTS, ["hotspot", "name", "weight", "count", "clients"])
        heavy = [] if table is None else table.sort_by([("weight", "descending")])[:HEAVIEST].to_pylist()
        subjects = _subjects([finding for finding in findings if finding.thread == name])
        trends = _trends(history, name, dates, [*subjects.values(), *((row["hotspot"], None) for row in heavy)])
        finding_trends |= {finding: trends[subject] for finding, subject in subjects.items()}
        heaviest = [
            HeavyHotspot(
                row["hotspot"], row["name"], row["weight"], row["count"], row["clients"], trends[row["hotspot"], None]
            )
            for row in heavy
        ]
        own = {part: count for part, count in shards.items() if part.thread == name}
        threads.append(Thread(name, tag, _day_folders(history, own), _month_folders(history, own), heaviest))
    return SiteIndex(
        name=dataset.name,
        unit=dataset.unit,
        scale=weight_per_unit(dataset.unit),
        links={name: link or "" for name, link in msgspec.structs.asdict(dataset.links).items()},
        biases=BIASES,
        duration_edges=DURATION_EDGES_MS.tolist(),
        days=_days(history),
        threads=threads,
        findings=findings,
        finding_trends=finding_trends,
        trend_dates=dates,
        bugs=read_bugs(dataset),
    )


def _days(history: History) -> list[Day]:
    """List the days that are in the history, and those that a run has failed to bring there."""
    dataset, days = history.dataset, []
    for date in sorted({*history.days, *dataset.store.days(LOG_TABLE)}):
        log, record = read_run_log(dataset.store, date), history.days.get(date)
        if not record and not log.faults:
            continue
        day = Day(
            date=date,
            state="failed" if log.faults else "published",
            provisional=dataset.is_provisional(date),
            # The site is public, and a failed step's error may name paths and servers, so only checks are quoted.
            problems=[check.summary for check in log.checks.values() if not check.passed],
        )
        if record:
            if record.raw.traits.has_recordings:
                day.pings, day.clients = record.raw.pings, record.raw.clients
            day.hangs = sum(thread.totals.count for thread in record.threads)
            day.rejected = {reason: totals.count for reason, totals in record.rejected.items()}
            day.quarantined, day.basis = record.raw.quarantined, history.bases[date]
            day.symbol_coverage = day.basis.coverage
            day.has_durations, day.sampling_interval = record.raw.traits.has_single_events, record.raw.sampling_interval
        days.append(day)
    return days


def _day_folders(history: History, shards: Mapping[Part, int]) -> dict[dt.date, DayFolder]:
    return {
        part.dates[0]: DayFolder(
            f"{history.dataset.name}/{part.name}",
            count,
            summary.totals.weight,
            summary.totals.count,
            history.days[part.dates[0]].hotspots[part.thread],
        )
        for part, count in shards.items()
        if not part.is_month and (summary := history.summary(part.dates[0], part.thread))
    }


def _month_folders(history: History, shards: Mapping[Part, int]) -> dict[str, Folder]:
    return {
        f"{part.dates[0]:%Y-%m}": Folder(f"{history.dataset.name}/{part.name}", count)
        for part, count in shards.items()
        if part.is_month
    }


def _subjects(findings: Sequence[Finding]) -> dict[str, _Subject]:
    return {
        finding.id: (hotspot, finding.platform)
        for finding in findings
        if (hotspot := parse_id(finding.hotspot)) is not None
    }


def _trends(history: History, thread: str, dates: list[dt.date], subjects: list[_Subject]) -> dict[_Subject, Trend]:
    trends = {subject: [0] * len(dates) for subject in subjects}
    wanted = pa.array([hotspot for hotspot, _ in subjects], pa.int64())
    for position, date in enumerate(dates):
        table = history.table(date, thread, tables.HOTSPOT_PLATFORMS, ["hotspot", "platform", "weight"])
        if table is None:
            continue
        for row in table.filter(pc.is_in(table["hotspot"], wanted)).to_pylist():
            for subject in trends.keys() & {(row["hotspot"], None), (row["hotspot"], row["platform"])}:
                trends[subject][position] += row["weight"]
    return trends
