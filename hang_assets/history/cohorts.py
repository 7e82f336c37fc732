"""Lay out groups of recordings on the two sides of a question: whole days, parts of days, or folders."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from hang_assets.history.causes.evidence import DayFunctions, DayPiece, DayStacks, Evidence, ThreadDay, quiet_hangs
from hang_assets.history.denominators import DayBasis
from hang_assets.history.rates.exposure import DayHotspots, with_exposure
from hang_assets.history.rates.sums import DaySums
from hang_assets.history.rates.window import HistoryDay, Window
from hang_assets.history.summing.label_sets import sum_recordings
from hang_assets.history.summing.summary import summarize_thread
from hang_assets.stacks.columns import Ints, Mask, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import MS_PER_HOUR, Unit


@dataclass(frozen=True)
class Cohort:
    """A cohort is a group of recordings, summed as a day is."""

    day: HistoryDay
    threads: Mapping[str, ThreadDay]
    source: object = None
    """Cohorts from one source have exposures that were estimated together. Others have none that can be used."""

    @staticmethod
    def of(
        profiles: Sequence[ThreadProfile], rules: Rules, traits: Traits, unit: Unit, pings: pa.Table | None = None
    ) -> "Cohort":
        """Sum some threads. `pings` lists the recordings as `raw_pings` does; without it, the hangs tell of them."""
        recordings = sum_recordings(_recordings_of(profiles, traits) if pings is None else pings, rules)
        threads = {profile.name: SummedThread(profile, rules, traits, recordings.label_sets) for profile in profiles}
        counts: dict[str, float] = {}
        for thread in threads.values():
            for platform, count in thread.summary.platform_counts().items():
                counts[platform] = counts.get(platform, 0) + count
        size = sum(own.recordings for own in recordings.platforms.values())
        times = [own.usage_ms for own in recordings.platforms.values()]
        hours = None if None in times else sum(filter(None, times)) / MS_PER_HOUR
        basis = DayBasis(dt.date.min, "", traits, "", size, hours, recorded=recordings.platforms)
        return Cohort(HistoryDay(basis, unit, False, counts, size, releases=recordings.releases), threads)

    def hotspots(self) -> DayHotspots:
        hotspots = {name: thread.hotspots() for name, thread in self.threads.items()}
        if not self.day.is_sampled:
            return DayHotspots(self.day, hotspots)
        return DayHotspots(self.day, hotspots, {name: thread.functions() for name, thread in self.threads.items()})


class SummedThread:
    """This is a `ThreadDay` that is held in memory, as one piece."""

    def __init__(self, profile: ThreadProfile, rules: Rules, traits: Traits, label_sets: pa.Table) -> None:
        self._profile, self._label_sets = profile, label_sets
        self.summary = summarize_thread(profile, rules, traits, pc.sum(label_sets["clients"]).as_py())

    def hotspots(self) -> DaySums:
        return DaySums.of(self.summary.hotspot_index, self.summary.hotspot_scatter)

    def functions(self) -> DaySums:
        return DaySums.of(self.summary.function_index, self.summary.function_scatter)

    def name(self, hotspot: int) -> str:
        return str(self.summary.hotspots["name"][pc.index(self.summary.hotspots["hotspot"], hotspot).as_py()].as_py())

    def function_ids(self) -> Ints:
        return numbers(self.summary.function_ids["function_id"])

    def pieces(self) -> Sequence[DayPiece]:
        return [self]

    def stacks(self) -> DayStacks:
        return DayStacks.of(
            self._profile.signatures, DayFunctions.of(self.summary.function_ids), self.summary.signature_hotspots
        )

    def hangs(self, signatures: Mask) -> pa.Table:
        return quiet_hangs(self._profile.hangs, numbers(self.summary.loud_hangs["row"]), signatures)

    def label_sets(self) -> pa.Table:
        return self._label_sets


@dataclass(frozen=True)
class Sides:
    """The cohorts are laid end to end as if they were days, so that what judges a step between days judges them."""

    before: Sequence[Cohort]
    after: Sequence[Cohort]

    @property
    def onset(self) -> int:
        return len(self.before)

    @cached_property
    def cohorts(self) -> list[Cohort]:
        return [*self.before, *self.after]

    @cached_property
    def window(self) -> Window:
        """Its dates only number the cohorts."""
        first = self.cohorts[0]
        is_estimated = first.source is not None and all(cohort.source is first.source for cohort in self.cohorts)
        days: list[HistoryDay] = []
        earlier: list[DayHotspots] = []
        for number, cohort in enumerate(self.cohorts, start=1):
            basis = structs.replace(cohort.day.basis, date=dt.date.fromordinal(number), kind="", rules="")
            day = replace(cohort.day, basis=basis)
            if not is_estimated:
                sums = cohort.hotspots()._replace(day=day)
                day = with_exposure(sums, earlier)
                earlier.append(sums._replace(day=day))
            days.append(day)
        # If symbols came or went, those count that leave the most days on both sides.
        windows = (Window(days, Window(own).normal_symbols) for own in (days[: self.onset + 1], days))
        return max(windows, key=lambda w: min(np.count_nonzero(side) for side in np.hsplit(w.exposure, [self.onset])))

    def evidence(self, thread: str) -> Evidence:
        return Evidence(lambda date: self.cohorts[date.toordinal() - 1].threads.get(thread))


def _recordings_of(profiles: Sequence[ThreadProfile], traits: Traits) -> pa.Table:
    columns = ["ping_key", "labels", "platform", "client", "count", "weight"]
    hangs = pa.concat_tables(profile.hangs.select(columns) for profile in profiles).unify_dictionaries()
    ping_of_hang, firsts = encode_rows(encode(hangs["ping_key"])[0])
    pings = hangs.take(firsts)
    unknown = dict.fromkeys(("usage_ms", "recorded"), pa.nulls(len(pings)))
    sums = {name: sum_by(ping_of_hang, numbers(hangs[name]), len(pings)) for name in ("count", "weight")}
    clients = pings["client"] if traits.has_clients else pa.nulls(len(pings), pa.uint64())
    return pa.table({"labels": pings["labels"], "platform": pings["platform"], "client": clients} | unknown | sums)
