"""Watch the known bugs for dead tags, judge their fixes, and notice when one comes back."""

import datetime as dt
import math
from collections.abc import Mapping

import numpy as np

from hang_assets.bugs.known import known_bugs
from hang_assets.history.changes.returned_bugs import find_comebacks
from hang_assets.history.finding import Finding
from hang_assets.history.judging import DAYS_EACH_SIDE
from hang_assets.history.known_bugs import KnownBug, no_match_text
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.effects import per_day, rounded
from hang_assets.history.rates.sums import ONLY_ID, DaySums, SubjectSum
from hang_assets.history.rates.window import Window
from hang_assets.stacks.naming import id_text
from hang_assets.storage.files import read_derived_json
from hang_assets.warehouse.findings.tag_sums import Tags, heaviest_tagged, tag_sums
from hang_assets.warehouse.findings.verdicts import Verdicts
from hang_assets.warehouse.history import History
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

LATELY_DAYS = 7


def read_bugs(dataset: Dataset) -> list[KnownBug]:
    """Return the known bugs as the findings asset last left them."""
    return read_derived_json(dataset.store.bugs_file, list[KnownBug]) or []


def watch_bugs(history: History, findings: list[Finding]) -> tuple[list[KnownBug], list[Finding]]:
    """Return the bugs, and a finding for each return of a fixed one."""
    bugs = known_bugs(history.dataset)
    if not bugs or not history.rate_days:
        return bugs, []
    wanted: dict[dt.date, set[Tags]] = {}
    for bug in bugs:
        for date in _days_for_tags(history, bug):
            wanted.setdefault(date, set()).update((tag,) for tag in bug.tags)
        for date in _watched_days(history, bug.fixed_in).dates if bug.fixed_in else ():
            wanted.setdefault(date, set()).add(tuple(bug.tags))
    read = map_in_threads(
        lambda day: tag_sums(history, *day, keep=True), wanted.items(), history.dataset.workspace.workers
    )
    sums = dict(zip(wanted, read, strict=True))

    returned = []
    for bug in bugs:
        days = _days_for_tags(history, bug)
        bug.dead_tags = [tag for tag in bug.tags if days and not any(sums[date][tag,] for date in days)]
        if bug.fixed_in:
            verdicts = Verdicts(history, bug.fixed_in, None, findings)
            bug.verdict = verdicts.of_tags(f"bug {bug.id}", tuple(bug.tags))
            if not bug.verdict.threads:
                bug.verdict = None
                bug.error = no_match_text(bug.tags, f"from {verdicts.dates[0]} to {verdicts.dates[-1]}")
            own = {date: sums[date][tuple(bug.tags)] for date in _watched_days(history, bug.fixed_in).dates}
            comebacks = _comebacks(history, bug, bug.fixed_in, own)
            bug.returned = any(not finding.recovered for finding in comebacks)
            returned += comebacks
    return bugs, returned


def _days_for_tags(history: History, bug: KnownBug) -> list[dt.date]:
    """Return the days on which a tag ought to match. A closed bug's need not, unless some are from before its fix."""
    dates = list(history.days)
    if bug.fixed_in:
        before = [date for date in dates if date < bug.fixed_in][-LATELY_DAYS:]
        return before + dates[-LATELY_DAYS:] if before else []
    return [] if bug.status.startswith(("RESOLVED", "VERIFIED", "CLOSED")) else dates[-LATELY_DAYS:]


def _watched_days(history: History, fixed_in: dt.date) -> Window:
    days = [day for day in history.exposed_days if day.era == history.exposed_days[-1].era]
    return Window(days[max(sum(day.date < fixed_in for day in days) - DAYS_EACH_SIDE, 0) :])


def _comebacks(
    history: History, bug: KnownBug, fixed_in: dt.date, sums: Mapping[dt.date, list[SubjectSum]]
) -> list[Finding]:
    cells = Cells.gather(_watched_days(history, fixed_in), lambda date: DaySums.of_subject(sums[date]), [ONLY_ID])
    found = list(find_comebacks(bug, fixed_in, cells, history.dataset.workspace.settings.findings.min_change))
    for finding in found:
        rows = [(date, row) for date in sums if finding.onset <= date <= finding.raised for row in sums[date]]
        date, heaviest = max(rows, key=lambda item: item[1].weight)
        finding.function, hotspot = heaviest_tagged(history, date, heaviest.thread, tuple(bug.tags))
        finding.thread, finding.hotspot = heaviest.thread, id_text(hotspot)
        totals = history.evidence(finding.thread).total_cells(cells.window).series("weight", np.ones(1))
        total = totals.sides(cells.window.position(finding.onset))[0].rate[0]
        finding.share = rounded(finding.added_per_day / (per_day(total, cells.window) or math.inf))
    return found
