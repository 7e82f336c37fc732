"""Gather a dataset's `index.json`."""

import datetime as dt
from collections.abc import Mapping
from typing import Any

import msgspec

from hang_assets.blame.links import links_with_code
from hang_assets.dashboard.files.index import (
    DayFolder,
    HeavyHotspot,
    MonthFolder,
    SiteDay,
    SiteIndex,
    SiteThread,
    Trend,
)
from hang_assets.history.denominators import BIASES
from hang_assets.history.finding import Finding
from hang_assets.history.summing.hotspots import DURATION_EDGES_MS
from hang_assets.pipeline.rollups.site.bugs import site_bugs
from hang_assets.pipeline.rollups.site.folders import SiteFolders
from hang_assets.pipeline.rollups.site.labels import LabelledDay, offered_labels, site_releases
from hang_assets.pipeline.rollups.site.presets import presets, usual_sides
from hang_assets.pipeline.rollups.site.trends import TrendSubject, trend_dates, trends
from hang_assets.stacks.naming import hotspot_id, id_text
from hang_assets.stacks.units import weight_per_unit
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.paths import LOG_TABLE
from hang_assets.warehouse.records import DROPPED_BY_RULES
from hang_assets.warehouse.run_log import read_run_log

HEAVIEST = 15


def site_index(folders: SiteFolders, label_sets: str, answers: str) -> SiteIndex:
    history, dataset = folders.history, folders.history.dataset
    shown_day, releases = history.shown_day() if history.days else None, site_releases(history, folders.days)
    return SiteIndex(
        name=dataset.name,
        unit=dataset.unit,
        scale=weight_per_unit(dataset.unit),
        traits=history.bases[shown_day].traits if shown_day else dataset.expected_traits,
        links={name: link or "" for name, link in msgspec.structs.asdict(links_with_code(dataset)).items()},
        biases=BIASES,
        duration_edges=DURATION_EDGES_MS.tolist(),
        days=_days(history, folders.days),
        shown_day=shown_day,
        days_until_findings=history.days_until_findings,
        budget=dataset.settings.budget,
        labels=offered_labels(folders.days, releases),
        label_sets=f"{dataset.name}/{label_sets}",
        answers=f"{dataset.name}/{answers}",
        usual_sides=usual_sides(history) if history.days else None,
        presets=presets(history) if history.days else {},
        releases=releases,
        threads=[_thread(folders, name) for name in history.threads],
        findings=_findings(folders),
        trend_dates=trend_dates(list(history.days)),
        bugs=site_bugs(history),
    )


def _days(history: History, labelled: Mapping[dt.date, LabelledDay]) -> list[SiteDay]:
    """List the days that are in the history, and those that a run has failed to bring there."""
    dataset, days = history.dataset, []
    for date in sorted({*history.days, *dataset.store.days(LOG_TABLE)}):
        log, record = read_run_log(dataset.store, date), history.days.get(date)
        if not record and not log.faults:
            continue
        day = SiteDay(
            date=date,
            state="failed" if log.faults else "published",
            provisional=dataset.is_provisional(date),
            # The site is public, and a failed step's error may name paths and servers, so only checks are quoted.
            failed_checks=[check.summary for check in log.checks.values() if not check.passed],
        )
        if record:
            if record.raw.traits.has_recordings:
                day.recordings, day.clients = record.raw.pings, record.raw.clients
            day.count = sum(thread.totals.count for thread in record.threads)
            for reason, totals in record.rejected.items():
                (day.left_out if reason in DROPPED_BY_RULES else day.rejected)[reason] = totals.count
            day.quarantined, day.basis = record.raw.quarantined, labelled[date].basis
            day.symbol_coverage, day.sampling_interval = history.bases[date].coverage, record.raw.sampling_interval
            day.hang_rate = record.raw.hang_rate
        days.append(day)
    return days


def _thread(folders: SiteFolders, name: str) -> SiteThread:
    history, dataset = folders.history, folders.history.dataset
    days = {
        date: DayFolder(
            f"{dataset.name}/{folders.day_name(name, date)}", own.totals.weight, own.totals.count, day.hotspots[name]
        )
        for date, day in history.days.items()
        if (own := history.summary(date, name))
    }
    months = {
        month: MonthFolder(f"{dataset.name}/{folder}", len(folders.contents[folder].sizes))
        for month, (folder, _) in folders.months_of(name).items()
    }
    table = history.table(history.shown_day(), name, tables.HOTSPOTS, ["hotspot", "name", "weight", "count", "clients"])
    rows = [] if table is None else table.sort_by([("weight", "descending")])[:HEAVIEST].to_pylist()
    rates = trends(folders, name, [TrendSubject(row["hotspot"], "own_weight", {}) for row in rows])
    scale = weight_per_unit(dataset.unit)
    heaviest = [
        HeavyHotspot(row["hotspot"], row["name"], row["weight"] / scale, row["count"], row["clients"], trend)
        for row, trend in zip(rows, rates, strict=True)
    ]
    return SiteThread(name, history.threads[name], days, months, heaviest)


def _findings(folders: SiteFolders) -> list[dict[str, Any]]:
    findings = read_findings(folders.history.dataset)
    rates: dict[str, Trend] = {}
    for thread in folders.history.threads:
        own = [finding for finding in findings if finding.thread == thread and finding.kind != "data"]
        subjects = [TrendSubject(hotspot_id(finding.function), "weight", finding.labels) for finding in own]
        rates.update(zip((finding.id for finding in own), trends(folders, thread, subjects), strict=True))
    return [_finding(finding, rates.get(finding.id, [])) for finding in findings]


def _finding(finding: Finding, trend: Trend) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(finding)
    return fields | {
        "function_id": id_text(hotspot_id(finding.function)) if finding.function else "",
        "is_open": finding.is_open_regression,
        "warning": finding.warning,
        "trend": trend,
        # Only teams are published. The other owners are people's handles and e-mail addresses.
        "owners": [owner for owner in finding.owners if owner.startswith("@") and "/" in owner],
    }
