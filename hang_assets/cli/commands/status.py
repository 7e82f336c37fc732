"""Define the `status` command."""

from collections.abc import Sequence
from typing import Annotated

import typer

from hang_assets.alerts.events import Event
from hang_assets.alerts.freshness import check_freshness
from hang_assets.alerts.ledger import read_ledger
from hang_assets.alerts.messages import headline
from hang_assets.cli.opening import chosen_datasets, open_store
from hang_assets.cli.options import AsJson, Config, DatasetName, Out
from hang_assets.cli.printing import complain, note, print_json, print_table, warn
from hang_assets.errors import UsageError
from hang_assets.history.hang_rates import HangRate, rates_across_days
from hang_assets.queries.status import DayStatus, Stragglers, dataset_status, dataset_stragglers
from hang_assets.stacks.units import format_amount
from hang_assets.text import counted
from hang_assets.warehouse.workspace import Dataset

SHOWN_WARNINGS = 10
SHOWN_ALERTS = 5
SHOWN_RELEASES = 10
RATE_HEADINGS = (">s hung/hour", ">clients hung")


def status(
    dataset: DatasetName = None,
    alerts: Annotated[bool, typer.Option("--alerts", help="Show the whole alert log instead.")] = False,
    stragglers: Annotated[
        bool, typer.Option("--stragglers", help="Count the pings that are set aside instead, by build date.")
    ] = False,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """Show each day's figures and checks, and the latest alerts."""
    workspace = open_store(out, config)
    datasets = chosen_datasets(workspace, dataset)
    if stragglers:
        if alerts:
            raise UsageError("Give --alerts or --stragglers, not both.")
        _print_stragglers([row for chosen in datasets for row in dataset_stragglers(chosen)], as_json)
        return
    events = sorted((event for chosen in datasets for event in read_ledger(chosen.store).log), key=lambda e: e.time)
    if as_json:
        print_json(events if alerts else [day for chosen in datasets for day in dataset_status(chosen)])
    elif alerts:
        _print_alerts(events, in_full=True)
    else:
        for chosen in datasets:
            print_days(chosen, days := dataset_status(chosen))
            _print_releases(days)
        if events:
            print()
            _print_alerts(events[-SHOWN_ALERTS:], in_full=False)
        if earlier := events[:-SHOWN_ALERTS]:
            note(f"For {counted(len(earlier), 'earlier alert')}, add --alerts.")
    for chosen in datasets:
        _warn_of_dataset(chosen)


def _print_stragglers(rows: Sequence[Stragglers], as_json: bool) -> None:
    if as_json:
        print_json(rows)
    elif rows:
        print_table(("dataset", "build date", ">pings"), [[r.dataset, str(r.date), f"{r.pings:,}"] for r in rows])
    else:
        note("No ping is set aside.")


def _print_alerts(events: Sequence[Event], in_full: bool) -> None:
    columns = slice(None if in_full else 4)
    rows = [
        [
            f"{event.time:%Y-%m-%d %H:%M}",
            event.dataset,
            str(event.date or "-"),
            headline(event),
            event.detail,
            event.link,
        ]
        for event in events
    ]
    headings = ("alerted (UTC)", "dataset", "build date", "what", "detail", "link")
    print_table(headings[columns], [row[columns] for row in rows])


def _warn_of_dataset(dataset: Dataset) -> None:
    for file, cause in dataset.manifest().unreadable_inputs().items():
        warn(f"Cannot read {file}: {cause}.")
    note_stragglers(dataset)
    if (freshness := check_freshness(dataset)) and not freshness.passed:
        warn(f"{dataset.name} {freshness.name}: {freshness.summary}")
    if undelivered := read_ledger(dataset.store).undelivered:
        warn(f"{dataset.name}: a channel has yet to get {counted(undelivered, 'alert')}.")


def note_stragglers(dataset: Dataset) -> None:
    if stragglers := dataset.manifest().stragglers:
        dates = " to ".join(map(str, sorted({min(stragglers), max(stragglers)})))
        note(
            f"{dataset.name} has set aside {counted(sum(stragglers.values()), 'straggler')}, for builds of {dates}. "
            "Such pings are too late to make a day, or too few to replace an imported one. "
            f"See: {dataset.command('status', '--stragglers')}"
        )


def print_days(dataset: Dataset, days: Sequence[DayStatus]) -> None:
    """Print one dataset's days, and below them what went wrong."""
    if not days:
        note("No day has been ingested yet.")
        return
    traits = dataset.manifest().traits(days[-1].date)
    counts = (f">{traits.recordings}", ">hangs" if traits.counts_hangs else ">events")
    rates = RATE_HEADINGS if traits.observes_quiet_time else ()
    headings = (dataset.name, "state", *counts, ">total", *rates, ">symbols", "checks", "rejected")
    print_table(headings, [_day_row(day, traits.observes_quiet_time) for day in days])
    warnings = [
        f"{day.date} {check.name}: {check.summary}"
        for day in days
        for check in day.checks
        if not check.passed and not check.blocking
    ]
    for warning in warnings[-SHOWN_WARNINGS:]:
        warn(warning)
    if earlier := warnings[:-SHOWN_WARNINGS]:
        note(f"For {counted(len(earlier), 'earlier warning')}, see: {dataset.command('status', '--json')}")
    for day in days:
        if day.state == "failed":
            complain(f"{day.date}: {day.detail}")


def _print_releases(days: Sequence[DayStatus]) -> None:
    if releases := list(rates_across_days(day.releases for day in days).items())[-SHOWN_RELEASES:]:
        print()
        rows = [[release, f"{rate.hours:,.1f}", *_rate_cells(rate)] for release, rate in releases]
        print_table(("release", ">hours observed", *RATE_HEADINGS), rows)


def _rate_cells(rate: HangRate | None) -> list[str]:
    return [
        "-" if not rate or rate.seconds_per_hour is None else f"{rate.seconds_per_hour:,.2f}",
        "-" if not rate or rate.share_of_clients is None else f"{rate.share_of_clients:.1%}",
    ]


def _day_row(day: DayStatus, with_rate: bool) -> list[str]:
    failed = [check.name for check in day.checks if not check.passed]
    reasons = [f"{count:,.0f} {reason}" for reason, count in (day.rejected | day.quarantined).items()]
    remarks = [day.detail] if day.state == "out of date" else []
    if day.provisional:
        remarks.append("provisional")
    if day.waiting:
        remarks.append(f"{day.waiting:,} waiting")
    return [
        str(day.date),
        day.state + (f" ({', '.join(remarks)})" if remarks else ""),
        "-" if day.pings is None else f"{day.pings:,}",
        "-" if day.hangs is None else f"{day.hangs:,.0f}",
        "-" if day.total is None else format_amount(day.total, day.unit),
        *(_rate_cells(day.hang_rate) if with_rate else ()),
        f"{min(day.symbol_coverage.values()):.1%}" if day.symbol_coverage else "-",
        ", ".join(failed) or (f"{len(day.checks)} passed" if day.checks else "-"),
        ", ".join(reasons) or "-",
    ]
