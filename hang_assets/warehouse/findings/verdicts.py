"""Read the stored sums that a verdict is judged on."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec import structs

from hang_assets.history.cohorts import Cohort, Sides
from hang_assets.history.finding import Finding
from hang_assets.history.judging import DAYS_EACH_SIDE, Judge
from hang_assets.history.judging.verdict import Verdict
from hang_assets.history.rates.sums import SubjectSum
from hang_assets.history.summing.label_sets import PING_COLUMNS, label_values
from hang_assets.stacks.columns import encode
from hang_assets.stacks.labels import RELEASE
from hang_assets.warehouse.findings.tag_sums import Tags, spelled_names, tag_sums, thread_sums
from hang_assets.warehouse.history import History
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class Verdicts:
    """It gives verdicts since one date or release, in one thread or in all."""

    history: History
    since: dt.date | str
    thread: str | None
    findings: Sequence[Finding]

    @property
    def dates(self) -> list[dt.date]:
        return sorted({cohort.day.date for cohort in self._judge.sides.cohorts})

    def of_function(self, name: str) -> Verdict:
        return self._judge.of_function(name)

    def of_hotspot(self, id: int) -> Verdict:
        return self._judge.of_hotspot(id)

    def of_tags(self, subject: str, tags: Tags) -> Verdict:
        def read(cohort: Cohort) -> list[SubjectSum]:
            date = cohort.day.date
            if cohort.source is self.history:
                rows = tag_sums(self.history, date, [tags], keep=False)[tags]
            else:
                names = {thread: spelled_names(self.history, date, thread) for thread in cohort.threads}
                rows = [
                    row
                    for name, own in cohort.threads.items()
                    for row in thread_sums(own, name, names[name], [tags])[0]
                ]
            return [row for row in rows if row.thread in self._judge.threads]

        sums = map_in_threads(read, self._judge.sides.cohorts, self.history.dataset.workspace.workers)
        return self._judge.of_tags(subject, tags, list(sums))

    @cached_property
    def _judge(self) -> Judge:
        history, since = self.history, self.since
        release, date = (since, history.releases[since]) if isinstance(since, str) else (None, since)
        order = list(history.releases)
        later = set(order[order.index(release) :] if release else ())
        earlier = set(order) - later if release else set()
        days = history.exposed_days
        before = [day for day in days if day.date < date or earlier.intersection(day.releases)]
        era = ([day for day in before if day.date <= date] or days)[-1].era
        after = [
            day for day in days if day.date >= date and (not earlier or not earlier.issuperset(day.releases or [""]))
        ]
        sides = [
            [
                part
                for cohort in history.cohorts([day.date for day in own if day.era == era][-DAYS_EACH_SIDE:])
                if (part := self._part(cohort, releases))
            ]
            for own, releases in ((before, earlier), (after, later))
        ]
        if not any(sides):
            sides[0] = history.cohorts([days[-1].date])
        threads = [name for name in history.threads if self.thread in (None, name)]
        min_change = history.dataset.workspace.settings.findings.min_change
        return Judge(Sides(*sides), date, release, threads, self.findings, min_change, history.newest())

    def _part(self, cohort: Cohort, releases: set[str]) -> Cohort | None:
        """Keep a day's recordings of some releases. A day with releases on both sides has to be summed again."""
        history, day = self.history, cohort.day
        if not releases or releases.issuperset(day.releases):
            return cohort

        def own(rows: pa.Table) -> pa.Table:
            codes, texts = encode(rows["labels"])
            return rows.filter(np.array([*(value in releases for value in label_values(texts, RELEASE)), False])[codes])

        if (pings := history.pings(day.date, PING_COLUMNS)) is None or not (pings := own(pings)):
            return None
        whole = filter(None, (history.profile(day.date, thread) for thread in cohort.threads))
        profiles = [replace(profile, hangs=hangs) for profile in whole if (hangs := own(profile.hangs))]
        part = Cohort.of(profiles, history.dataset.rules, day.basis.traits, day.unit, pings)
        basis = structs.replace(part.day.basis, date=day.date)
        return replace(part, day=replace(part.day, basis=basis, symbols=day.symbols))
