"""Watching the known bugs: their dead tags, their verdicts, and their returns."""

import datetime as dt
from collections.abc import Mapping

from hang_assets.bugs.known import known_bugs
from hang_assets.history.changes.returned_bugs import find_comebacks
from hang_assets.history.finding import Finding
from hang_assets.history.judging import DAYS_EACH_SIDE
from hang_assets.history.known_bugs import KnownBug
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.sums import DaySums, SubjectSum
from hang_assets.history.rates.window import Window
from hang_assets.stacks.naming import id_text
from hang_assets.storage.files import read_json
from hang_assets.warehouse.history import History
from hang_assets.warehouse.tag_sums import Tags, heaviest_tagged, tag_sums
from hang_assets.warehouse.verdicts import Case
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

LATELY_DAYS = 7


def read_bugs(dataset: Dataset) -> list[KnownBug]:
    """Return the known bugs as the findings asset last left them."""
    return read_json(dataset.store.bugs_file, list[KnownBug]) or []


def watch_bugs(history: History, findings: list[Finding]) -> tuple[list[KnownBug], list[Finding]]:
    """The bugs, and a finding for each return of a fixed one."""
    bugs = known_bugs(history.dataset)
    if not bugs or not history.days:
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
            bug.verdict = Case(history, bug.fixed_in, None, findings).of_tags(f"bug {bug.id}", tuple(bug.tags))
            own = {date: sums[date][tuple(bug.tags)] for date in _watched_days(history, bug.fixed_in).dates}
            returned += _comebacks(history, bug, bug.fixed_in, own)
    return bugs, returned


def _days_for_tags(history: History, bug: KnownBug) -> list[dt.date]:
    """On which a tag ought to match. A closed bug's need not, unless there are days from before its fix."""
    dates = list(history.days)
    if bug.fixed_in:
        before = [date for date in dates if date < bug.fixed_in][-LATELY_DAYS:]
        return before and before + dates[-LATELY_DAYS:]
    return [] if bug.status.startswith(("RESOLVED", "VERIFIED", "CLOSED")) else dates[-LATELY_DAYS:]


def _watched_days(history: History, fixed_in: dt.date) -> Window:
    days = [day for day in history.rate_days if day.era == history.rate_days[-1].era]
    return Window(days[max(sum(day.date < fixed_in for day in days) - DAYS_EACH_SIDE, 0) :])


def _comebacks(
    history: History, bug: KnownBug, fixed_in: dt.date, sums: Mapping[dt.date, list[SubjectSum]]
) -> list[Finding]:
    cells = Cells.gather(_watched_days(history, fixed_in), lambda date: DaySums.of_subject(sums[date]), [0])
    found = list(find_comebacks(bug, fixed_in, cells, history.dataset.workspace.settings.findings.min_change))
    for finding in found:
        rows = [(date, row) for date in sums if finding.onset <= date <= finding.raised for row in sums[date]]
        date, heaviest = max(rows, key=lambda item: item[1].weight)
        finding.function, hotspot = heaviest_tagged(history, date, heaviest.thread, tuple(bug.tags))
        finding.thread, finding.hotspot = heaviest.thread, id_text(hotspot)
    return found
