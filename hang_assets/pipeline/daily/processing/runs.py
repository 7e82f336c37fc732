"""Trim a day's hangs a batch at a time, and set each batch aside as one sorted *run* for each thread."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from hang_assets.pipeline.daily.processing.hangs import HangNotes, HangReader
from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.pipeline.daily.processing.symbolication.frames import DayFrames
from hang_assets.spill import Columns, SpilledRows
from hang_assets.stacks.columns import Ints, Mask, encode, numbers, run_starts, stable_order
from hang_assets.stacks.identity import CallerNamer, redact_hangs
from hang_assets.stacks.interning import Numbering, number_texts, numbered_texts
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.rules.trimming import Trimmer
from hang_assets.stacks.thread_profile import Calls
from hang_assets.warehouse.records import Totals
from hang_assets.workers import count_shares, map_in_threads

BATCH_BYTES = 64 * 2**20
"""A batch is parts of about this size at most. A larger one would trim fewer stacks twice, in more memory."""

_TEXT_COLUMNS = ("process", "remote_type", "runnable", "annotations", "platform", "labels")


@dataclass(frozen=True)
class Run:
    """Its stacks are in the order of their signatures, and its hangs in the order of their stacks."""

    stacks: SpilledRows
    """Each has its `length`, and the number of its `hangs`."""
    frames: SpilledRows
    """These are the stacks end to end. Each has its `call`."""
    hangs: SpilledRows
    totals: Totals


@dataclass(frozen=True)
class DayRuns:
    by_thread: dict[str, list[Run]]
    calls: Calls
    texts: dict[str, pa.Array]
    """A run's hangs have a number in place of each text."""
    notes: HangNotes
    used_frames: Mask

    def totals(self, thread: str) -> Totals:
        return sum((run.totals for run in self.by_thread[thread]), Totals())

    def hang_table(self, hangs: Columns) -> pa.Table:
        """Return hangs that were gathered from the runs, as they are stored."""
        texts = {name: numbered_texts(hangs[name], texts) for name, texts in self.texts.items()}
        client = pa.array(hangs["client"], mask=~hangs["has_client"])
        return pa.table(texts | {name: hangs[name] for name in ("weight", "count", "ping_key")} | {"client": client})


def sort_into_runs(job: Job, frames: DayFrames) -> DayRuns:
    sorter, batches = _Sorter(job, frames), _batches([part.size for part in job.parts], job.workers)
    by_thread, notes = defaultdict(list), HangNotes()
    for done, (runs, own_notes) in enumerate(map_in_threads(sorter.sort, batches, job.workers), start=1):
        job.progress("Trimming stacks", done, len(batches))
        notes.add(own_notes)
        for thread, run in runs.items():
            by_thread[thread].append(run)
    texts = {name: pa.array(numbering.keys(), pa.string()) for name, numbering in sorter.texts.items()}
    return DayRuns(dict(by_thread), sorter.namer.calls(), texts, notes, sorter.reader.used_frames)


def _batches(sizes: Sequence[int], workers: int) -> list[list[int]]:
    """Group the parts' numbers into batches of one size."""
    total = sum(sizes) + 1
    count = count_shares(total, BATCH_BYTES, workers)
    batch_of_part = (np.cumsum(sizes) - np.array(sizes) // 2) * count // total
    return [list(parts) for _, parts in groupby(range(len(sizes)), batch_of_part.__getitem__)]


class _Sorter:
    def __init__(self, job: Job, frames: DayFrames) -> None:
        self._job, self._chains, calls = job, frames.chains, frames.calls
        self._trimmer = Trimmer.of(Rules() if job.traits.is_trimmed else job.rules, calls.functions, calls.function)
        self.reader, self.namer = HangReader(job, frames, self._trimmer), CallerNamer(calls, job.rules)
        self.texts = {name: Numbering[str]() for name in _TEXT_COLUMNS}

    def sort(self, batch: list[int]) -> tuple[dict[str, Run], HangNotes]:
        notes, tables, raw_stacks = HangNotes(), [], []
        for part in map(self.reader.read, batch):
            notes.add(part.notes)
            tables.append(part.hangs)
            raw_stacks.append(part.stacks.packed())
        hangs = pa.concat_tables(tables).unify_dictionaries()
        if not len(hangs):
            return {}, notes
        raw_of_hang, distinct = encode(pa.chunked_array(raw_stacks))
        del tables, raw_stacks
        rank_of_raw, stacks = self._trimmed(Ragged.from_packed(distinct))
        hangs = redact_hangs(hangs) if self._job.rules.names.redact else hangs
        return self._set_aside(hangs, rank_of_raw[raw_of_hang], stacks), notes

    def _trimmed(self, raw: Ragged) -> tuple[Ints, Ragged]:
        """Return each raw stack's row among the distinct trimmed ones, which are in the order of their signatures."""
        trimmed = Ragged.concat([self._trimmer.trim(slab.expand(self._chains)) for _, slab in raw.slabs()])
        rows, stacks = trimmed.distinct()
        stacks = self.namer.name(stacks)
        order = stacks.map(self.namer.calls().function).order()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        return ranks[rows], stacks.take(order)

    def _set_aside(self, hangs: pa.Table, stack_of_hang: Ints, stacks: Ragged) -> dict[str, Run]:
        thread_of_hang, threads = encode(hangs["thread"])
        order = stable_order(thread_of_hang.astype(np.int64) * len(stacks) + stack_of_hang)
        thread_of_hang, stack_of_hang = thread_of_hang[order], stack_of_hang[order]
        columns = {name: number_texts(hangs[name], numbering) for name, numbering in self.texts.items()}
        columns |= {name: numbers(hangs[name], null=0) for name in ("weight", "count", "ping_key", "client")}
        columns["has_client"] = numbers(hangs["client"].is_valid())
        columns = {name: column.take(order) for name, column in columns.items()}

        # A stack that several threads share stands in the run of each.
        begins_run = run_starts(thread_of_hang)
        first_hangs, run_hangs = np.flatnonzero(begins_run | run_starts(stack_of_hang)), np.flatnonzero(begins_run)
        stacks = stacks.take(stack_of_hang[first_hangs])
        run_stacks = np.append(first_hangs.searchsorted(run_hangs), len(stacks))
        keep = self._job.spill.keep
        runs = map(
            Run,
            keep({"length": stacks.lengths, "hangs": np.diff(first_hangs, append=len(order))}).split(run_stacks),
            keep({"call": stacks.values}).split(stacks.offsets[run_stacks]),
            keep(columns).split(np.append(run_hangs, len(order))),
            map(Totals, *(np.add.reduceat(columns[name], run_hangs).tolist() for name in ("count", "weight"))),
        )
        return dict(zip(threads.take(thread_of_hang[run_hangs]).to_pylist(), runs, strict=True))
