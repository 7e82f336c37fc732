"""A day's hangs, one part at a time. A part's raw stacks are dropped as soon as they have been numbered."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.frames import DayFrames
from hang_assets.pipeline.daily.raw_pings import Part
from hang_assets.sources.tables import UNKNOWN_PLATFORM
from hang_assets.stacks.columns import NONE, Ints, Mask, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.interning import StackInterner
from hang_assets.stacks.labels import PLATFORM, labels_from_text, labels_text
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Pattern
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.trimming import Trimmer
from hang_assets.stacks.units import MICROSECONDS_PER_MS
from hang_assets.warehouse import tables
from hang_assets.warehouse.records import Coverage, Totals
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class DayHangs:
    hangs: pa.Table
    """Those that count."""
    stack_of_hang: Ints
    stacks: Ragged
    """Distinct, as rows of the day's chains."""
    rejected: dict[str, Totals]
    coverage: dict[str, Coverage]
    used_frames: Mask


@dataclass(frozen=True)
class _PartHangs:
    hangs: pa.Table
    stacks: Ragged
    rejected: dict[str, Totals]
    coverage: list[tuple[str, int]]
    used_frames: Ints


# Two counts of a stack's frames are summed at once, in the halves of one integer.
_OWN, _RESOLVED = 1, 2**32


def totals_of(hangs: pa.Table) -> Totals:
    return Totals(float(numbers(hangs["count"]).sum()), int(numbers(hangs["weight"]).sum()))


def collect_hangs(
    dataset: Dataset, date: dt.date, traits: Traits, parts: list[Part], frames: DayFrames, trimmer: Trimmer
) -> DayHangs:
    functions, chains = frames.calls.functions, frames.chains
    named = ~Pattern(names=(UNSYMBOLICATED,)).matches(functions)
    marks = dataset.rules.is_own(functions) * (_OWN + named * _RESOLVED)
    chain_marks = marks[frames.calls.function[chains.values[chains.starts]]]
    has_event_loop = chains.row_sums(trimmer.event_loop[chains.values]) > 0

    def read(part: Part) -> _PartHangs:
        hangs = tables.INGESTED_HANGS.read_part(dataset.store, date, part.name)
        hangs, rejected = _counted(hangs, dataset, traits)
        stacks, day_frames = Ragged.from_packed(hangs["stack"]), frames.frames_of_part[part.name]
        used = np.zeros(len(day_frames), np.bool_)
        used[stacks.values] = True
        stacks = stacks.map(frames.chain_of_frame[day_frames])
        platform_of_hang, platforms = encode(hangs["platform"])
        coverage = sum_by(platform_of_hang, stacks.row_sums(chain_marks.take(stacks.values)), len(platforms))
        # Trimming would cut these callers anyway. Cutting them first leaves far fewer distinct stacks.
        loops = stacks.last_where(has_event_loop.take(stacks.values))
        stacks = stacks.narrowed(np.maximum(loops, stacks.starts), stacks.ends)
        pings = part.pings.take(hangs["ping"])
        hangs = hangs.drop_columns(["ping", "rejected", "stack"])
        return _PartHangs(
            hangs.append_column("client", pings["client"])
            .append_column("ping_key", pings["key"])
            .append_column("labels", _labels(pings["labels"], platform_of_hang, platforms)),
            stacks,
            rejected,
            list(zip(platforms.to_pylist(), coverage.tolist(), strict=True)),
            day_frames[used],
        )

    interner, counted = StackInterner(), []
    rejected: dict[str, Totals] = defaultdict(Totals)
    own: dict[str, int] = defaultdict(int)
    resolved: dict[str, int] = defaultdict(int)
    used_frames = np.zeros(len(frames.chain_of_frame), np.bool_)
    for done, result in enumerate(map_in_threads(read, parts, dataset.workspace.workers), start=1):
        dataset.workspace.progress("Merging stacks", done, len(parts))
        counted.append(result.hangs)
        interner.add(result.stacks)
        used_frames[result.used_frames] = True
        for reason, totals in result.rejected.items():
            rejected[reason] += totals
        for platform, both in result.coverage:
            own[platform] += both % _RESOLVED
            resolved[platform] += both // _RESOLVED
    return DayHangs(
        pa.concat_tables(counted).unify_dictionaries(),
        *interner.finish(),
        dict(rejected),
        {platform: Coverage(own[platform], resolved[platform]) for platform in sorted(own) if own[platform]},
        used_frames,
    )


def _labels(of_ping: pa.ChunkedArray, platform_of_hang: Ints, platforms: pa.Array) -> pa.Array:
    """Return each hang's labels: those of its ping, and its platform if that is known."""
    text_of_hang, texts = encode(of_ping)
    pair_of_hang, examples = encode_rows(text_of_hang + 1, platform_of_hang)
    given, names = [None, *texts.to_pylist()], platforms.to_pylist()
    joined = []
    for text, platform in zip(text_of_hang[examples] + 1, platform_of_hang[examples], strict=True):
        known = {} if names[platform] == UNKNOWN_PLATFORM else {PLATFORM: names[platform]}
        joined.append(labels_text(labels_from_text(given[text]) | known))
    return pa.array(joined, pa.string()).dictionary_encode().take(pair_of_hang)


def _counted(hangs: pa.Table, dataset: Dataset, traits: Traits) -> tuple[pa.Table, dict[str, Totals]]:
    """The hangs that count, and the totals of the rest by their first fault."""
    limits = dataset.rules.hangs
    reason_of_hang, reasons = encode(hangs["rejected"])
    faults = {reason: reason_of_hang == row for row, reason in enumerate(reasons.to_pylist())}
    if traits.has_duration_limits:
        weights = numbers(hangs["weight"])
        faults["too_short"] = weights < limits.min_ms * MICROSECONDS_PER_MS
        faults["too_long"] = weights >= limits.below_ms * MICROSECONDS_PER_MS
    if not traits.is_trimmed:
        faults["too_many_frames"] = Ragged.from_packed(hangs["stack"]).lengths >= limits.frame_limit
    first_fault = np.select([*faults.values(), np.True_], [*range(len(faults)), NONE])
    if (first_fault == NONE).all():
        return hangs, {}
    amounts = hangs.select(["count", "weight"])
    rejected = {
        reason: totals_of(amounts.filter(first_fault == row))
        for row, reason in enumerate(faults)
        if (first_fault == row).any()
    }
    return hangs.filter(first_fault == NONE), rejected
