"""Read what the store holds of the days on either side of a finding's onset."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.history.finding import Finding
from hang_assets.stacks.columns import Mask, encode, numbers
from hang_assets.stacks.labels import RELEASE, labels_from_text
from hang_assets.stacks.naming import hotspot_id
from hang_assets.stacks.profile import Frame
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.records import ProcessedRecord, read_record

_DAYS_EACH_SIDE = 3


@dataclass(frozen=True)
class Onset:
    history: History
    finding: Finding

    @cached_property
    def days_before(self) -> list[dt.date]:
        last = self.finding.last_good or self.finding.onset - dt.timedelta(days=1)
        return [date for date in self.history.days if date <= last][-_DAYS_EACH_SIDE:]

    @cached_property
    def days_after(self) -> list[dt.date]:
        end = self.finding.recovered or dt.date.max
        return [date for date in self.history.days if self.finding.onset <= date < end][:_DAYS_EACH_SIDE]

    @property
    def days(self) -> list[dt.date]:
        return sorted({*self.days_before, *self.days_after})

    @property
    def has_releases(self) -> bool:
        return any(first_seen <= self.finding.onset for first_seen in self.history.releases.values())

    def function_rows(self, date: dt.date) -> Mask:
        """Mark the spellings of the finding's function among a day's functions."""
        ids = self.history.table(date, self.finding.thread, tables.FUNCTION_IDS, ["function_id"])
        return numbers(ids["function_id"]) == hotspot_id(self.finding.function) if ids else np.zeros(0, np.bool_)

    @cached_property
    def frame(self) -> Frame:
        """Find a frame of the function that says where it is, from as near the onset as there is one."""
        for date in [*self.days_after, *reversed(self.days_before)]:
            if (rows := self.function_rows(date)).any():
                frames = self.history.table(date, self.finding.thread, tables.FUNCTIONS, ["lib", "file", "line"])
                for row in frames.filter(rows & numbers(pc.is_valid(frames["file"]))).to_pylist() if frames else ():
                    return Frame(self.finding.function, row["lib"], row["file"], row["line"] or 0)
                break
        return Frame(self.finding.function)

    def calling_files(self) -> list[str | None]:
        """List the files of the function's heaviest stack, from the function outwards."""
        for date in [*self.days_after, *reversed(self.days_before)]:
            if (rows := self.function_rows(date)).any():
                pieces = self.history.profile_pieces(date, self.finding.thread, ["weight"])
                return max((_heaviest_callers(piece, rows) for piece in pieces), key=itemgetter(0))[1]
        return []

    @cached_property
    def built_revisions(self) -> tuple[str, str, str] | None:
        """Return the repository and the two revisions that the symbol files of the finding's builds name."""
        if not (builds := self.finding.builds):
            return None
        records = (read_record(self.history.dataset.store, ProcessedRecord, date) for date in self.days)
        known = {build: text for record in records if record for build, text in record.revisions.items()}
        good, bad = (known.get(build, "").split(":") for build in (builds.last_good, builds.first_bad))
        return (bad[1], good[2], bad[2]) if len(good) == len(bad) == 3 and good[1] == bad[1] else None

    def profiles(self, is_after: bool) -> Iterator[ThreadProfile]:
        """Yield one side's stacks, piece by piece. A day that has releases from both sides is split between them."""
        releases = self.finding.releases
        order = list(self.history.releases)
        bad = set(order[order.index(releases.first_bad) :]) if releases and releases.first_bad in order else None
        for date in self.days_after if is_after else self.days_before:
            on_this_side = partial(_is_on_side, bad_releases=bad or set(), is_after=is_after)
            is_split = bad and on_this_side(self.history.label_sets(date)).any()
            for piece in self.history.profile_pieces(date, self.finding.thread, ["weight", "labels"]):
                yield replace(piece, hangs=piece.hangs.filter(on_this_side(piece.hangs))) if is_split else piece


def _is_on_side(table: pa.Table, bad_releases: set[str], is_after: bool) -> Mask:
    rows, texts = encode(table["labels"])
    is_bad = [labels_from_text(text).get(RELEASE) in bad_releases for text in texts.to_pylist()]
    return np.asarray(np.array([*is_bad, False])[rows] == is_after)


def _heaviest_callers(profile: ThreadProfile, functions: Mask) -> tuple[int, list[str | None]]:
    """Return the weight of the heaviest stack that holds one of the functions, or -1, and its files from there out."""
    stacks = profile.signatures
    at = stacks.last_where(functions.take(stacks.values))
    weights = np.where(at >= 0, profile.weights, -1)
    heaviest = weights.argmax()
    callers = stacks.values[stacks.starts[heaviest] : at[heaviest] + 1][::-1]
    return int(weights[heaviest]), profile.functions.take(callers).places()[0].to_pylist()
