"""The stored sums that a verdict is judged on."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hang_assets.history.finding import Finding
from hang_assets.history.judging import judge, verdict_window
from hang_assets.history.rates.cells import Cells
from hang_assets.history.rates.series import Series
from hang_assets.history.rates.sums import DaySums, SubjectSum
from hang_assets.history.rates.window import Window
from hang_assets.history.verdict import Verdict
from hang_assets.stacks.naming import NO_STACK, hotspot_id, hotspot_name, id_text
from hang_assets.warehouse.evidence import StoredEvidence
from hang_assets.warehouse.history import History
from hang_assets.warehouse.tag_sums import Tags, tag_sums
from hang_assets.workers import map_in_threads

MOVE_SLACK = dt.timedelta(days=3)
"""A move counts if it began this little before the date given, since that may be a day or two off."""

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
