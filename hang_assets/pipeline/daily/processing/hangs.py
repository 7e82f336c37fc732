"""Read a part's hangs, leave out those that do not count, and take note of what the rest say of the day."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.pipeline.daily.processing.symbolication.frames import DayFrames
from hang_assets.stacks.columns import NONE, Ints, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.identity import redact
from hang_assets.stacks.labels import PLATFORM, UNKNOWN_PLATFORM, labels_from_text, labels_text
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Pattern
from hang_assets.stacks.rules.trimming import Trimmer
from hang_assets.stacks.units import MICROSECONDS_PER_MS
from hang_assets.warehouse.records import TOO_LONG, TOO_MANY_FRAMES, TOO_SHORT, Coverage, Totals


@dataclass
class HangNotes:
    """These are taken of each part, and add up to the day's."""

    rejected: defaultdict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    own_frames: Counter[str] = field(default_factory=Counter)
    resolved_frames: Counter[str] = field(default_factory=Counter)
    """These two are by platform."""
    build_revisions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, other: "HangNotes") -> None:
        for reason, totals in other.rejected.items():
            self.rejected[reason] += totals
        self.own_frames += other.own_frames
        self.resolved_frames += other.resolved_frames
        self.build_revisions += other.build_revisions

    def coverage(self) -> dict[str, Coverage]:
        return {name: Coverage(own, self.resolved_frames[name]) for name, own in sorted(self.own_frames.items())}

    def revisions(self) -> dict[str, str]:
        """Where a build's modules disagree, the commonest revision comes last and wins."""
        return dict(sorted(self.build_revisions, key=lambda pair: (pair[0], self.build_revisions[pair], pair[1])))


@dataclass(frozen=True)
class PartHangs:
    hangs: pa.Table
    stacks: Ragged
    """There is one for each hang, and its values are rows of the day's chains."""
    notes: HangNotes


# Two counts of a stack's frames are summed at once, in the halves of one integer.
_OWN, _RESOLVED = 1, 2**32
_HANGS_FOR_REVISION = 16


def totals_of(hangs: pa.Table) -> Totals:
    return Totals(float(numbers(hangs["count"]).sum()), int(numbers(hangs["weight"]).sum()))


class HangReader:
    def __init__(self, job: Job, frames: DayFrames, trimmer: Trimmer) -> None:
        self._job, self._frames = job, frames
        functions, chains = frames.calls.functions, frames.chains
        named = ~Pattern(names=(UNSYMBOLICATED,)).matches(functions)
        is_own, first_functions = job.rules.is_own(functions), frames.calls.function[chains.values[chains.starts]]
        self._is_own = is_own[first_functions][frames.chain_of_frame] | frames.needs_map
        self._is_resolved = (is_own & named)[first_functions][frames.chain_of_frame]
        self._is_resolved[frames.needs_map] = frames.is_mapped[frames.needs_map]
        self._has_event_loop = chains.row_sums(trimmer.event_loop[chains.values]) > 0
        self.used_frames = np.zeros(len(frames.chain_of_frame), np.bool_)
        """It marks the frames of the hangs that have been read, and that count."""

    def read(self, number: int) -> PartHangs:
        part, day_frames = self._job.parts[number], self._frames.of_part(number)
        hangs, rejected = _counted(part.hangs(), self._job)
        stacks, pings = Ragged.from_packed(hangs["stack"]), part.pings.take(hangs["ping"])
        notes = HangNotes(defaultdict(Totals, rejected))
        notes.build_revisions.update(_revisions(pings["build_id"], stacks, day_frames, self._frames))
        # A part has far fewer frames than its day, so tables of its own stay in the processor's cache.
        chain_of_frame, values = self._frames.chain_of_frame[day_frames], stacks.values.astype(np.intp)
        used = np.zeros(len(day_frames), np.bool_)
        used[values] = True
        self.used_frames[day_frames[used]] = True

        platform_of_hang, platforms = encode(hangs["platform"])
        marks = self._is_own[day_frames] * _OWN + self._is_resolved[day_frames] * _RESOLVED
        marks = sum_by(platform_of_hang, stacks.row_sums(marks.take(values)), len(platforms))
        shown = redact if self._job.rules.names.redact else str
        for platform, both in zip(platforms.to_pylist(), marks.tolist(), strict=True):
            notes.own_frames[shown(platform)] += both % _RESOLVED
            notes.resolved_frames[shown(platform)] += both // _RESOLVED

        # Trimming would cut these callers anyway. Cutting them first leaves far fewer distinct stacks.
        loops = stacks.last_where(self._has_event_loop[chain_of_frame].take(values))
        stacks = stacks.narrowed(np.maximum(loops, stacks.starts), stacks.ends).map(chain_of_frame)
        hangs = (
            hangs.drop_columns(["ping", "rejected", "stack"])
            .append_column("client", pings["client"])
            .append_column("ping_key", pings["key"])
            .append_column("labels", _labels(pings["labels"], platform_of_hang, platforms))
        )
        return PartHangs(hangs, stacks, notes)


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
