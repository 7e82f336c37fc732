"""Gather a hotspot's, function's or bug's weights on the two sides of a date or release, with what it moved to."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.cohorts import Sides
from hang_assets.history.finding import Finding
from hang_assets.history.judging.outcome import judge
from hang_assets.history.judging.verdict import Verdict
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.peers import NO_SHIFT, PeerShift
from hang_assets.history.rates.series import Series
from hang_assets.history.rates.steps import Subject
from hang_assets.history.rates.sums import ONLY_ID, DaySums, SubjectSum
from hang_assets.stacks.naming import NO_STACK, hotspot_id, hotspot_name, id_text

DAYS_EACH_SIDE = 28
MOVE_SLACK = dt.timedelta(days=3)
"""A move counts if it began this little before the date given, since that may be a day or two off."""

Sums = Sequence[Sequence[SubjectSum]]
"""It has a subject's rows for each of the cohorts."""


@dataclass(frozen=True)
class Judge:
    sides: Sides
    since: dt.date
    release: str | None
    threads: Sequence[str]
    findings: Sequence[Finding]
    min_change: float
    newest: dt.date

    def of_tags(self, subject: str, tags: Sequence[str], sums: Sums) -> Verdict:
        return self._judge(subject, "tags", sums, 0, lambda name: any(hotspot_name(tag) in name for tag in tags))

    def of_function(self, name: str) -> Verdict:
        subject = Subject(hotspot_id(name), is_inclusive=name != NO_STACK)
        return self._judge(name, "function", self._sums(subject), self._clumping(subject), name.__eq__)

    def of_hotspot(self, id: int) -> Verdict:
        sums = self._sums(Subject(id))
        seen = (
            cohort.threads[row.thread] for cohort, rows in zip(self.sides.cohorts, sums, strict=True) for row in rows
        )
        name = next((thread.name(id) for thread in seen), id_text(id))
        return self._judge(name, "hotspot", sums, self._clumping(Subject(id)), name.__eq__)

    @cached_property
    def _evidence(self) -> dict[str, Evidence]:
        return {thread: self.sides.evidence(thread) for thread in self.threads}

    def _sums(self, subject: Subject) -> Sums:
        return [
            [
                row
                for thread, evidence in self._evidence.items()
                if (sums := evidence.lookup(subject.is_inclusive)(date))
                for row in sums.subject(thread, subject.id)
            ]
            for date in self.sides.window.dates
        ]

    def _clumping(self, subject: Subject) -> float:
        """Only a hotspot's sums show how its hangs cluster by client, so a function takes its hotspot's too."""
        window = self.sides.window
        subjects = {subject, Subject(subject.id)} if window.days[0].basis.traits.has_clients else {subject}
        cells = (evidence.cells(window, own) for evidence in self._evidence.values() for own in subjects)
        return max((float(own.clumping("weight")[0]) for own in cells if own["weight"].any()), default=0)

    def _weights(self, sums: Sums, clumping: float = 0) -> Series:
        cells = Cells.of(self.sides.window, [DaySums.of_subject(rows) for rows in sums], [ONLY_ID])
        return cells.series("weight", np.array([clumping]) if clumping else cells.clumping("weight"))

    def _gain(self, sums: Sums) -> float:
        before, after = self._weights(sums).sides(self.sides.onset)
        return float(after.rate[0] - before.rate[0])

    def _peers(self, threads: Sequence[str], is_inclusive: bool) -> PeerShift:
        if not threads:
            return NO_SHIFT
        return self._evidence[threads[0]].peers(self.sides.window, is_inclusive, "weight").shift(self.sides.onset)

    def _judge(
        self,
        subject: str,
        matched_by: Literal["hotspot", "function", "tags"],
        sums: Sums,
        clumping: float,
        is_subject: Callable[[str], bool],
    ) -> Verdict:
        seen = {row.thread for rows in sums for row in rows}
        blank = Verdict(
            verdict="too_early",
            subject=subject,
            matched_by=matched_by,
            threads=[thread for thread in self.threads if thread in seen],
            since=self.since,
            release=self.release,
            days_before=0,
            days_after=0,
            unit=self.sides.window.days[0].unit,
        )
        context = (self.sides, self._peers(blank.threads, matched_by != "hotspot"), self.min_change, self.newest)
        alone = judge(blank, self._weights(sums, clumping), *context)
        moves = [f for f in self.findings if f.onset >= self.since - MOVE_SLACK and f.thread in self.threads]
        blank.moved_to = next((f.moved_to for f in moves if f.moved_to and is_subject(f.function)), None)
        if not blank.moved_to or alone.verdict in ("unchanged", "worse"):
            return alone
        # A caller that it was inlined into gains nothing in inclusive time, and gains it all as a hotspot.
        heirs = [Subject(hotspot_id(blank.moved_to))]
        if matched_by != "hotspot":
            heirs.append(Subject(hotspot_id(blank.moved_to), is_inclusive=True))
        other = max(map(self._sums, heirs), key=self._gain)
        return judge(blank, self._weights([[*a, *b] for a, b in zip(sums, other, strict=True)], clumping), *context)
