"""Collect a day's hangs part by part. A part's raw stacks are dropped as soon as they have been numbered."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.frames import DayFrames
from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.stacks.columns import NONE, Ints, Mask, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.identity import redact, redact_hangs
from hang_assets.stacks.interning import StackInterner
from hang_assets.stacks.labels import PLATFORM, UNKNOWN_PLATFORM, labels_from_text, labels_text
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Pattern
from hang_assets.stacks.rules.trimming import Trimmer
from hang_assets.stacks.units import MICROSECONDS_PER_MS
from hang_assets.warehouse.records import TOO_LONG, TOO_MANY_FRAMES, TOO_SHORT, Coverage, Totals
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class DayHangs:
    hangs: pa.Table
    """These are the hangs that count."""
    stack_of_hang: Ints
    stacks: Ragged
    """They are distinct, and their values are rows of the day's chains."""
    rejected: dict[str, Totals]
    coverage: dict[str, Coverage]
    used_frames: Mask
    revisions: dict[str, str]


@dataclass(frozen=True)
class _PartHangs:
    hangs: pa.Table
    stacks: Ragged
    rejected: dict[str, Totals]
    coverage: list[tuple[str, int]]
    used_frames: Ints
    revisions: list[tuple[str, str]]


# Two counts of a stack's frames are summed at once, in the halves of one integer.
_OWN, _RESOLVED = 1, 2**32
_HANGS_FOR_REVISION = 16


def totals_of(hangs: pa.Table) -> Totals:
    return Totals(float(numbers(hangs["count"]).sum()), int(numbers(hangs["weight"]).sum()))


def collect_hangs(job: Job, frames: DayFrames, trimmer: Trimmer) -> DayHangs:
    functions, chains = frames.calls.functions, frames.chains
    named = ~Pattern(names=(UNSYMBOLICATED,)).matches(functions)
    marks = job.rules.is_own(functions) * (_OWN + named * _RESOLVED)
    chain_marks = marks[frames.calls.function[chains.values[chains.starts]]]
    minified = np.flatnonzero(frames.needs_map)
    chain_marks[frames.chain_of_frame[minified]] = _OWN + frames.is_mapped[minified] * _RESOLVED
    has_event_loop = chains.row_sums(trimmer.event_loop[chains.values]) > 0

    def read(part_and_frames: tuple[PartReader, Ints]) -> _PartHangs:
        part, day_frames = part_and_frames
        hangs, rejected = _counted(part.hangs(), job)
        stacks, pings = Ragged.from_packed(hangs["stack"]), part.pings.take(hangs["ping"])
        revisions = _revisions(pings["build_id"], stacks, day_frames, frames)
        used = np.zeros(len(day_frames), np.bool_)
        used[stacks.values] = True
        stacks = stacks.map(frames.chain_of_frame[day_frames])
        platform_of_hang, platforms = encode(hangs["platform"])
        coverage = sum_by(platform_of_hang, stacks.row_sums(chain_marks.take(stacks.values)), len(platforms))
        # Trimming would cut these callers anyway. Cutting them first leaves far fewer distinct stacks.
        loops = stacks.last_where(has_event_loop.take(stacks.values))
        stacks = stacks.narrowed(np.maximum(loops, stacks.starts), stacks.ends)
        hangs = hangs.drop_columns(["ping", "rejected", "stack"])
        return _PartHangs(
            hangs.append_column("client", pings["client"])
            .append_column("ping_key", pings["key"])
            .append_column("labels", _labels(pings["labels"], platform_of_hang, platforms)),
            stacks,
            rejected,
            list(zip(platforms.to_pylist(), coverage.tolist(), strict=True)),
            day_frames[used],
            revisions,
        )

    interner, counted = StackInterner(), []
    rejected: dict[str, Totals] = defaultdict(Totals)
    own: dict[str, int] = defaultdict(int)
    resolved: dict[str, int] = defaultdict(int)
    used_frames = np.zeros(len(frames.chain_of_frame), np.bool_)
    revisions: Counter[tuple[str, str]] = Counter()
    results = map_in_threads(read, zip(job.parts, frames.frames_of_part, strict=True), job.workers)
    for done, result in enumerate(results, start=1):
        job.progress("Merging stacks", done, len(job.parts))
        revisions.update(result.revisions)
        counted.append(result.hangs)
        interner.add(result.stacks)
        used_frames[result.used_frames] = True
        for reason, totals in result.rejected.items():
            rejected[reason] += totals
        for platform, both in result.coverage:
            own[platform] += both % _RESOLVED
            resolved[platform] += both // _RESOLVED
    hangs = pa.concat_tables(counted).unify_dictionaries()
    shown = redact if job.rules.names.redact else str
    return DayHangs(
        redact_hangs(hangs) if job.rules.names.redact else hangs,
        *interner.finish(),
        dict(rejected),
        {shown(platform): Coverage(own[platform], resolved[platform]) for platform in sorted(own) if own[platform]},
        used_frames,
        # Where a build's modules disagree, the commonest revision comes last and wins.
        dict(sorted(revisions, key=lambda pair: (pair[0], revisions[pair], pair[1]))),
    )


def _revisions(builds: pa.ChunkedArray, stacks: Ragged, day_frames: Ints, frames: DayFrames) -> list[tuple[str, str]]:
    """Pair each build id with the revisions of the modules in its first few hangs, which stand for the rest."""
    if not any(frames.revisions):
        return []
    build_of_hang, build_ids = encode(builds)
    pairs = []
    for row in np.unique(build_of_hang[build_of_hang != NONE]).tolist():
        values = stacks.take(np.flatnonzero(build_of_hang == row)[:_HANGS_FOR_REVISION]).values
        modules = np.unique(frames.module_of_frame[day_frames[values]]).tolist()
        pairs += [(build_ids[row].as_py(), revision) for module in modules if (revision := frames.revisions[module])]
    return pairs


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


def _counted(hangs: pa.Table, job: Job) -> tuple[pa.Table, dict[str, Totals]]:
    """Return the hangs that count, and the totals of the rest by their first fault."""
    limits, traits = job.rules.hangs, job.traits
    reason_of_hang, reasons = encode(hangs["rejected"])
    faults = {reason: reason_of_hang == row for row, reason in enumerate(reasons.to_pylist())}
    if traits.has_duration_limits:
        weights = numbers(hangs["weight"])
        faults[TOO_SHORT] = weights < limits.min_ms * MICROSECONDS_PER_MS
        faults[TOO_LONG] = weights >= limits.below_ms * MICROSECONDS_PER_MS
    if not traits.is_trimmed:
        faults[TOO_MANY_FRAMES] = Ragged.from_packed(hangs["stack"]).lengths >= limits.frame_limit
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
