"""What became of a hotspot, function or bug after a build date."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import UsageError
from hang_assets.history.claims import whiteboard_tags
from hang_assets.history.finding import Finding
from hang_assets.history.judging import judge, verdict_window
from hang_assets.history.naming import NO_STACK, hotspot_id, hotspot_name, id_text, parse_id
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import Series
from hang_assets.history.rates.sums import DaySums, SubjectSum
from hang_assets.history.rates.window import Window
from hang_assets.history.verdict import Verdict
from hang_assets.pipeline.evidence import StoredEvidence
from hang_assets.pipeline.history_store import History, read_findings
from hang_assets.pipeline.known_bugs import bug_id, known_bugs
from hang_assets.pipeline.tag_sums import Tags, tag_sums
from hang_assets.pipeline.workspace import Dataset
from hang_assets.settings import is_url
from hang_assets.workers import map_in_threads

MOVE_SLACK = dt.timedelta(days=3)
"""A move counts if it began this little before the date given, since that may be a day or two off."""
_SUGGESTIONS = 3


def verdict(dataset: Dataset, subject: str, since: dt.date | None = None, thread: str | None = None) -> Verdict:
    """`subject` is a hotspot id, a function, a bug or `[bhr:TEXT]`. `since` defaults to a bug's `fixed_in`."""
    history, findings, subject = History(dataset), read_findings(dataset), subject.strip()
    history.newest()
    thread = history.thread_named(thread) if thread else None
    bug = next((bug for bug in known_bugs(dataset) if bug.id == bug_id(subject)), None)
    is_bug = bug_id(subject).isdecimal() or (is_url(subject) and "show_bug" in subject)
    unknown_bug = f"Bug {bug_id(subject)} is not known. List it under [[bugs]] in the settings, with its tags."
    if not (since := since or (bug and bug.fixed_in) or None):
        raise UsageError(unknown_bug if is_bug and not bug else "Give --since, the first build date with the change.")
    case = Case(history, since, thread, findings)
    tags, hotspot, name = tuple(bug.tags if bug else whiteboard_tags(subject)), parse_id(subject), hotspot_name(subject)
    if bug or tags:
        judged = case.of_tags(f"bug {bug.id}" if bug else subject, tags)
    else:
        judged = case.of_function(name)
        if hotspot is not None and not judged.threads:
            judged = case.of_hotspot(hotspot)
    if not judged.threads:
        raise UsageError(unknown_bug if is_bug and not bug and hotspot is None else _no_match(case, judged, tags))
    return judged


Sums = dict[dt.date, list[SubjectSum]]


@dataclass(frozen=True)
class Case:
    """The days about one date, in one thread or in all."""

    history: History
    since: dt.date
    thread: str | None
    findings: Sequence[Finding]

    @cached_property
    def window(self) -> Window:
        return verdict_window(self.history.rate_days, self.since)

    @cached_property
    def _evidence(self) -> dict[str, StoredEvidence]:
        return {
            name: StoredEvidence(self.history, name) for name in self.history.threads if self.thread in (None, name)
        }

    def of_tags(self, subject: str, tags: Tags) -> Verdict:
        def read(date: dt.date) -> list[SubjectSum]:
            return [
                row for row in tag_sums(self.history, date, [tags], keep=False)[tags] if row.thread in self._evidence
            ]

        rows = map_in_threads(read, self.window.dates, self.history.dataset.workspace.workers)
        sums = dict(zip(self.window.dates, rows, strict=True))
        return self._judge(subject, "tags", sums, 0, lambda name: any(hotspot_name(tag) in name for tag in tags))

    def of_function(self, name: str) -> Verdict:
        id = hotspot_id(name)
        return self._judge(name, "function", self._sums(id, name != NO_STACK), self._clumping(id), name.__eq__)

    def of_hotspot(self, id: int) -> Verdict:
        sums = self._sums(id, inclusive=False)
        seen = ((date, row.thread) for date, rows in sums.items() for row in rows)
        name = next((self._evidence[thread].name(date, id) for date, thread in seen), id_text(id))
        return self._judge(name, "hotspot", sums, self._clumping(id), name.__eq__)

    def _sums(self, id: int, inclusive: bool) -> Sums:
        def on(date: dt.date) -> Iterator[SubjectSum]:
            for thread, evidence in self._evidence.items():
                if day := (evidence.functions if inclusive else evidence.hotspots)(date):
                    yield from day.subject(thread, id)

        return {date: list(on(date)) for date in self.window.dates}

    def _clumping(self, id: int) -> float:
        """The hotspot's own, if there is one. Inclusive sums have only a usual one."""
        cells = (Cells.gather(self.window, evidence.hotspots, [id]) for evidence in self._evidence.values())
        return max(float(own.clumping("weight")[0]) for own in cells)

    def _weights(self, sums: Sums, clumping: float = 0) -> Series:
        cells = Cells.gather(self.window, lambda date: DaySums.of_subject(sums[date]), [0])
        return cells.series("weight", np.maximum(cells.clumping("weight"), clumping))

    def _gain(self, sums: Sums) -> float:
        before, after = self._weights(sums).sides(self.window.position(self.since))
        return float(after.rate[0] - before.rate[0])

    def _judge(
        self,
        subject: str,
        matched_by: Literal["hotspot", "function", "tags"],
        sums: Sums,
        clumping: float,
        is_subject: Callable[[str], bool],
    ) -> Verdict:
        dataset, seen = self.history.dataset, {row.thread for rows in sums.values() for row in rows}
        blank = Verdict(
            verdict="too_early",
            subject=subject,
            matched_by=matched_by,
            threads=[thread for thread in self.history.threads if thread in seen],
            since=self.since,
            days_before=0,
            days_after=0,
            unit=dataset.unit,
        )
        bounds = (self.window, dataset.workspace.settings.findings.min_change, self.history.newest())
        alone = judge(blank, self._weights(sums, clumping), *bounds)
        moves = [f for f in self.findings if f.onset >= self.since - MOVE_SLACK and f.thread in self._evidence]
        blank.moved_to = next((f.moved_to for f in moves if f.moved_to and is_subject(f.function)), None)
        if not blank.moved_to or alone.verdict in ("unchanged", "worse"):
            return alone
        # A caller that it was inlined into gains nothing in inclusive time, and gains it all as a hotspot.
        kinds = {False, matched_by != "hotspot"}
        other = max((self._sums(hotspot_id(blank.moved_to), inclusive) for inclusive in sorted(kinds)), key=self._gain)
        return judge(blank, self._weights({date: sums[date] + other[date] for date in sums}, clumping), *bounds)


def _no_match(case: Case, judged: Verdict, tags: Tags) -> str:
    history, dates = case.history, case.window.dates
    when = f"from {dates[0]} to {dates[-1]}"
    if judged.matched_by == "tags":
        return f"No function {when} contains {' or '.join(map(repr, tags)) or 'an empty tag'}. Letter case counts."
    if judged.matched_by == "hotspot":
        return f"There is no hotspot {judged.subject} {when}. See: {history.dataset.command('top')}"
    tables = (
        history.table(date, thread, "function_ids", ["name"])
        for date in {dates[0], dates[-1]}
        for thread in history.threads
    )
    names = pa.chunked_array([chunk for table in tables if table for chunk in table["name"].chunks], pa.large_string())
    alike = pc.unique(names.filter(pc.match_substring(names, judged.subject, ignore_case=True))).to_pylist()
    hint = (
        f" Did you mean {' or '.join(sorted(alike, key=lambda name: (len(name), name))[:_SUGGESTIONS])}?"
        if alike
        else ""
    )
    return f"No function {when} has the whole name {judged.subject!r}.{hint} For part of a name, write [bhr:TEXT]."
