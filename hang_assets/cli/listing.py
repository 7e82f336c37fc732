"""The `status` and `top` commands."""

from collections.abc import Sequence
from typing import Annotated

import typer

from hang_assets.cli.options import AsJson, Config, DatasetName, Day, Out, Thread
from hang_assets.cli.printing import complain, note, print_json, print_table, warn
from hang_assets.pipeline.status import DayStatus, dataset_status
from hang_assets.pipeline.top import top_hotspots
from hang_assets.pipeline.workspace import open_workspace
from hang_assets.stacks.units import format_amount

SHOWN_WARNINGS = 10


def status(dataset: DatasetName = None, as_json: AsJson = False, out: Out = None, config: Config = None) -> None:
    """Show each day's pings, hangs, rejects, symbol coverage and checks."""
    workspace = open_workspace(out, config)
    datasets = [workspace.dataset(dataset)] if dataset else workspace.datasets() or [workspace.dataset()]
    days = {chosen.name: dataset_status(chosen) for chosen in datasets}
    if as_json:
        print_json([day for own in days.values() for day in own])
    for chosen in datasets:
        if not as_json:
            print_days(days[chosen.name])
        for file, unreadable in chosen.manifest().unreadable.items():
            warn(f"Cannot read {file}: {unreadable.cause}.")


def print_days(days: Sequence[DayStatus]) -> None:
    """One dataset's days, and below them what went wrong."""
    if not days:
        note("No day has been ingested yet.")
        return
    headings = (days[0].dataset, "state", ">pings", ">hangs", ">total", ">symbols", "checks", "rejected")
    print_table(headings, [_day_row(day) for day in days])
    warnings = [
        f"{day.date} {check.name}: {check.summary}"
        for day in days
        for check in day.checks
        if not check.passed and not check.blocking
    ]
    for warning in warnings[-SHOWN_WARNINGS:]:
        warn(warning)
    if earlier := warnings[:-SHOWN_WARNINGS]:
        note(f"{len(earlier)} earlier warnings are in: hang-assets status --json")
    for day in days:
        if day.state == "failed":
            complain(f"{day.date}: {day.detail}")


def _day_row(day: DayStatus) -> list[str]:
    failed = [check.name for check in day.checks if not check.passed]
    reasons = [f"{count:,.0f} {reason}" for reason, count in (day.rejected | day.quarantined).items()]
    remarks = [day.detail] * (day.state == "out of date") + ["provisional"] * day.provisional
    return [
        str(day.date),
        day.state + (f" ({', '.join(remarks)})" if remarks else ""),
        "-" if day.pings is None else f"{day.pings:,}",
        "-" if day.hangs is None else f"{day.hangs:,.0f}",
        "-" if day.total is None else format_amount(day.total, day.unit),
        f"{min(day.symbol_coverage.values()):.1%}" if day.symbol_coverage else "-",
        ", ".join(failed) or (f"{len(day.checks)} passed" if day.checks else "-"),
        ", ".join(reasons) or "-",
    ]


def top(
    date: Day = None,
    thread: Thread = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many for each thread.")] = 15,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """List a day's heaviest hotspots."""
    hotspots = top_hotspots(open_workspace(out, config).dataset(dataset), date, thread, limit)
    if as_json:
        print_json(hotspots)
        return
    note(f"Build date {hotspots[0].date}" if hotspots else "Nothing hung on that day.")
    rows = [
        [
            hotspot.thread,
            hotspot.id,
            format_amount(hotspot.total, hotspot.unit)
            + (f" ± {format_amount(hotspot.margin, hotspot.unit)}" if hotspot.margin else ""),
            f"{hotspot.share:.1%}",
            f"{hotspot.hangs:,.0f}",
            "-" if hotspot.clients is None else f"{hotspot.clients:,}",
            hotspot.function,
        ]
        for hotspot in hotspots
    ]
    print_table(("thread", "hotspot", ">total", ">share", ">count", ">clients", "function"), rows)
