"""Define the `findings` command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from hang_assets.bugs.watching import read_bugs
from hang_assets.cli.opening import chosen_dataset, open_store
from hang_assets.cli.options import AsJson, Config, DatasetName, FailOver, Out, Thread
from hang_assets.cli.printing import complain, note, print_json, warn
from hang_assets.cli.reports.findings import print_findings
from hang_assets.history.finding import Finding
from hang_assets.history.reporting.triage import triage_lines
from hang_assets.planning.rollups import findings_are_current
from hang_assets.text import counted
from hang_assets.warehouse.history import History, read_findings

if TYPE_CHECKING:
    from hang_assets.queries.diffing.changes import DiffChange

RECENT_DAYS = 28
REGRESSED = 3
"""This is the exit status of `--fail-over`."""


def findings(
    everything: Annotated[
        bool, typer.Option("--all", help="Also what is triaged, or began over four weeks ago and is not open.")
    ] = False,
    fail_over: FailOver = None,
    thread: Thread = None,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """List what got slower, better or moved, and data notices.

    JSON has every finding, however old.
    """
    history = History(chosen_dataset(open_store(out, config), dataset))
    newest = history.newest()
    threads = ("", history.thread_named(thread)) if thread else ("", *history.threads)
    found = [finding for finding in read_findings(history.dataset) if finding.thread in threads]
    still_open = [finding for finding in found if finding.is_open_regression]
    _warn_of_findings(history)
    if as_json:
        print_json(found)
    else:
        recent = [f for f in found if not f.is_set_aside and (newest - (f.recovered or f.onset)).days < RECENT_DAYS]
        shown = [finding for finding in found if everything or finding.is_open_regression or finding in recent]
        note(f"{counted(len(still_open), 'open regression')}, up to {newest}.")
        print_findings(shown, history.days[newest].raw.traits, has_threads=len(history.threads) > 1)
        if len(shown) < len(found):
            note(f"For {counted(len(found) - len(shown), 'older or triaged finding')}, add --all.")
        if everything and still_open:
            _offer_triage(still_open)
    fail_if_over(still_open, fail_over)


def fail_if_over(regressions: Sequence["Finding | DiffChange"], limit: float | None) -> None:
    if limit is not None and (over := [regression for regression in regressions if regression.share > limit]):
        for regression in over:
            complain(f"{regression.function} adds {regression.share:.1%} to the total, which is over {limit * 100:g}%.")
        raise typer.Exit(REGRESSED)


def _warn_of_findings(history: History) -> None:
    dataset = history.dataset
    if not findings_are_current(dataset):
        warn(f"Days or settings have changed since these were found. To renew them: {dataset.command('run')}")
    if missing := history.days_until_findings:
        warn(f"Too early to tell what got slower: it takes {counted(missing, 'more build date')} like the newest.")
    for bug in read_bugs(dataset):
        for tag in bug.dead_tags:
            warn(f"Bug {bug.id}'s tag {tag!r} matches no function.")
    if entries := dataset.workspace.settings.triage:
        known = {f.id for own in dataset.workspace.datasets() for f in read_findings(own) if f.kind == "regression"}
        for entry in entries:
            if entry.finding.strip().lower() not in known:
                warn(f"The [[triage]] entry for {entry.finding!r} matches no regression.")


def _offer_triage(regressions: Sequence[Finding]) -> None:
    note("To triage one, put its lines in the settings file, with `bug`, `accepted` or `muted_until`:")
    for regression in regressions:
        first, *rest = triage_lines(regression)
        for line in (f"{first}  # {regression.function}", *rest):
            note(f"    {line}")
