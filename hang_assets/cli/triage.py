"""The `findings`, `verdict` and `diff` commands."""

import datetime as dt
from typing import Annotated

import typer

from hang_assets.bugs.watching import read_bugs
from hang_assets.cli.opening import open_store
from hang_assets.cli.options import AsJson, Config, DatasetName, Out, Thread, Where, date_option
from hang_assets.cli.printing import counted, note, plain, print_json, print_table, warn
from hang_assets.history.denominators import BIASES
from hang_assets.history.finding import Finding
from hang_assets.history.rates.effects import change_text, rate_text
from hang_assets.planning.rollups import findings_are_current
from hang_assets.queries import diff as diffs
from hang_assets.queries import verdict as verdicts
from hang_assets.queries.hotspot_changes import RateChange
from hang_assets.queries.sides import parse_side
from hang_assets.stacks.units import format_amount
from hang_assets.warehouse.history import History, read_findings

RECENT_DAYS = 28


def findings(
    everything: Annotated[
        bool, typer.Option("--all", help="Also what began over four weeks ago and is not open.")
    ] = False,
    thread: Thread = None,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """List what got slower, better or moved, and data notices.

    JSON has every finding, however old.
    """
    chosen = open_store(out, config).dataset(dataset)
    history = History(chosen)
    newest = history.newest()
    threads = ("", history.thread_named(thread)) if thread else ("", *history.threads)
    found = [finding for finding in read_findings(chosen) if finding.thread in threads]
    if not findings_are_current(chosen):
        warn(f"Days or settings have changed since these were found. To renew them: {chosen.command('run')}")
    if missing := history.days_until_findings:
        warn(f"Too early to tell what got slower: it takes {counted(missing, 'more build date')} like the newest.")
    for bug in read_bugs(chosen):
        for tag in bug.dead_tags:
            warn(f"Bug {bug.id}'s tag {tag!r} matches no function.")
    if as_json:
        print_json(found)
        return
    shown = [
        f for f in found if everything or f.is_open_regression or (newest - (f.recovered or f.onset)).days < RECENT_DAYS
    ]
    changes, notices = ([f for f in shown if (f.kind == "data") == wanted] for wanted in (False, True))
    note(f"{counted(sum(f.is_open_regression for f in found), 'open regression')}, in the builds up to {newest}.")
    if changes:
        headings = ("kind", "thread", "last good", "onset", ">change", "99% interval", ">a day", ">clients")
        print_table((*headings, "where", "hotspot", "function"), [_change_row(finding) for finding in changes])
    if notices:
        print()
        rows = [
            [f.pattern.replace("_", " "), str(f.onset), f"{f.function}: " * bool(f.function) + f.summary]
            for f in notices
        ]
        print_table(("data notice", "onset", "what"), rows)
    if per := next((finding.effect.per for finding in changes if finding.effect), None):
        note(f"Rates are per {per}. {BIASES[per]}")
    if len(shown) < len(found):
        note(f"For {counted(len(found) - len(shown), 'older finding')}, add --all.")


def _change_row(finding: Finding) -> list[str]:
    effect = None if finding.moved_to else finding.effect
    remarks = [f"bug {finding.bug} returned" if finding.bug else finding.pattern] * (finding.pattern != "moved")
    remarks += [f"over {finding.recovered}"] * bool(finding.recovered)
    return [
        finding.kind + (f" ({', '.join(remarks)})" if remarks else ""),
        finding.thread,
        str(finding.last_good),
        str(finding.onset),
        "-" if not effect else "new" if effect.ratio is None else change_text(effect.ratio),
        f"{change_text(effect.low)} to {change_text(effect.high)}" if effect and effect.high else "-",
        "+" * (finding.added_per_day > 0) + format_amount(finding.added_per_day, finding.unit) if effect else "-",
        f"{finding.clients:,}" if finding.clients else "-",
        " ".join(filter(None, [finding.platform, finding.annotation])) or "-",
        finding.hotspot,
        finding.function + (f" -> {finding.moved_to}" if finding.moved_to else ""),
    ]


def verdict(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="FUNCTION_OR_BUG", help="A function or a part of its name, a hotspot id, a bug, or [bhr:TEXT]."
        ),
    ],
    since: Annotated[
        dt.date | None,
        date_option("--since", help="The first build date with the change.  [default: the bug's fixed_in]"),
    ] = None,
    thread: Thread = None,
    where: Where = None,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """Say what became of a hotspot, function or bug.

    It is fixed, reduced, moved, unchanged, worse, or too early to tell. The text is for pasting into a bug.
    """
    judged = verdicts.verdict(open_store(out, config).dataset(dataset), subject, since, thread, where or ())
    if as_json:
        print_json(judged)
    else:
        print(*map(plain, judged.text.split("\n")), sep="\n")


def diff(
    a: Annotated[
        str, typer.Argument(metavar="A", help="A build date, a range such as 2026-04-01..2026-04-07, or key=value.")
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="What to compare with it.")],
    thread: Thread = None,
    where: Where = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many hotspots to list.")] = 20,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """Show what changed between two dates or ranges.

    Each hotspot's change in rate is split into more hangs (by count) and longer hangs (by size).
    """
    chosen = open_store(out, config).dataset(dataset)
    result = diffs.diff(chosen, parse_side(a), parse_side(b), thread, limit, where or ())
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(result)
        return

    def cells(change: RateChange) -> list[str]:
        parts = (change.change, change.more_hangs, change.longer_hangs)
        levels = [rate_text(rate, result.unit) for rate in (change.before, change.after)]
        return [*levels, *("+" * (part > 0) + rate_text(part, result.unit) for part in parts)]

    rows = [[*cells(hotspot), hotspot.thread, hotspot.id, hotspot.function] for hotspot in result.hotspots]
    rows += [[*cells(result.others), "", "", "(all others)"], [*cells(result.total), "", "", "(total)"]]
    print_table((">A", ">B", ">change", ">by count", ">by size", "thread", "hotspot", "function"), rows)
    days = (counted(len(dates), "build date") for dates in (result.before_dates, result.after_dates))
    note(f"Rates are per {result.per}, over {' and '.join(days)}. {BIASES[result.per]}")


COMMANDS = (findings, verdict, diff)
