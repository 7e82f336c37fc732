"""Turn rows into a daily file's content, for callers of Mozilla's `ProfileProcessor`."""

import io
import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from hang_assets.spill import Spill
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.call_tree import merge_into_tree
from hang_assets.stacks.columns import NONE, Floats, encode_sorted, sum_by
from hang_assets.stacks.daily.streaming import Json, write_with_uuid
from hang_assets.stacks.daily.writing import SampleTexts, ThreadLayout
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import load_rules
from hang_assets.stacks.thread_profile import Calls, MergedStacks
from hang_assets.stacks.units import MICROSECONDS_PER_MS

log = logging.getLogger(__name__)

OTHER = "(other)"
_FREE_KEYS = ("uuid", "stack_acceptance_threshold", "print_debug_info")
_FIXED_KEYS = {"split_threads_in_out_file": False, "use_minimal_sample_table": False, "post_sample_size": 1.0}


class _Row(NamedTuple):
    stack: list[int]
    runnable: str
    date: str
    annotations: str
    platform: str
    ms: float
    hangs: float


class ProfileProcessor:
    """Sum rows of trimmed stacks. `rules` names a preset or a file, and decides here only how libs are named."""

    def __init__(
        self, config: Mapping[str, Any] | None = None, *, rules: str | os.PathLike[str] = "firefox-classic"
    ) -> None:
        self._config = dict(config or {})
        for key, value in self._config.items():
            if key in _FIXED_KEYS and value != _FIXED_KEYS[key]:
                raise ValueError(f"config key {key!r} is supported only as {_FIXED_KEYS[key]!r}")
            if key not in _FIXED_KEYS and key not in _FREE_KEYS:
                raise ValueError(f"unknown config key {key!r}")
        self._threshold = self._config.get("stack_acceptance_threshold", 0.0)
        if not 0 <= self._threshold <= 1:
            raise ValueError("config key 'stack_acceptance_threshold' must be between 0 and 1")
        self._rules = load_rules(os.fspath(rules))
        self._calls: dict[tuple[str, str, int], int] = {}
        self._rows: dict[str, list[_Row]] = {}
        self._usage_hours: Counter[str] = Counter()

    def ingest(self, rows: Iterable[Sequence[Any]], usage_hours_by_date: Mapping[str, float]) -> None:
        """Add rows of `(stack, runnable, thread, "YYYYMMDD", annotations, platform, ms, count)`.

        A stack is root first, of `(name, lib, inline depth)`. Rows with no time are dropped. Usage hours add up.
        """
        calls, kept = self._calls, []
        for stack, runnable, thread, date, annotations, platform, ms, count in rows:
            if ms and ms > 0:
                frames = [calls.setdefault((name, lib or "", depth or 0), len(calls)) for name, lib, depth in stack]
                pairs = annotations_text((str(name), str(value)) for name, value in annotations)
                kept.append((thread, _Row(frames, runnable or "", str(date), pairs, platform or "", ms, count)))
        for thread, row in kept:
            self._rows.setdefault(thread, []).append(row)
        self._usage_hours.update(usage_hours_by_date)
        if self._config.get("print_debug_info"):
            log.info("Ingested %d rows with time", len(kept))

    def process_into_profile(self) -> Json:
        """Return everything ingested so far, as a daily file's content without `leafGroups`."""
        # Each call has a twin, one table length later, that stands for it when it is pruned.
        spelled = [*self._calls, *((OTHER, lib, 0) for _, lib, _ in self._calls)]
        rows, functions = Functions.from_frames([(name, self._rules.lib(lib)) for name, lib, _ in spelled])
        calls = Calls(functions, rows, np.array([depth for _, _, depth in spelled], np.int16))
        threads = [self._thread(name, thread_rows, calls) for name, thread_rows in self._rows.items()]
        content = {"usageHoursByDate": dict(self._usage_hours), "threads": threads}
        write_with_uuid(file := io.BytesIO(), content)
        profile: Json = orjson.loads(file.getvalue())
        return profile | {"uuid": self._config.get("uuid") or profile["uuid"]}

    def _thread(self, name: str, rows: list[_Row], calls: Calls) -> Json:
        stacks, runnables, dates, annotations, platforms, ms, counts = zip(*rows, strict=True)
        microseconds = np.rint(np.array(ms, np.float64) * MICROSECONDS_PER_MS)
        hangs = {
            "weight": microseconds.astype(np.int64),
            "count": np.array(counts, np.float64),
            "annotations": annotations,
            "platform": platforms,
            "runnable": runnables,
            "date": dates,
        }
        pruned = self._pruned(Ragged.from_lists(stacks), calls, microseconds)
        used = np.bincount(pruned.values, minlength=len(calls.function)) > 0
        trimmed = MergedStacks(calls.only(used), pruned, np.arange(len(rows)), pa.table(hangs))
        profile, (tree, signature_nodes) = trimmed.profile(name), trimmed.tree()
        texts = SampleTexts(*(encode_sorted(profile.hangs[column.name])[1] for column in fields(SampleTexts)))
        layout = ThreadLayout(name, profile.functions, texts, MICROSECONDS_PER_MS)
        nodes = tree.to_table()
        piece, samples = layout.encode(profile.hangs, signature_nodes[profile.signature_of_hang], nodes, Spill())
        debug_names = {self._rules.lib(lib): lib for lib in sorted({lib for _, lib, _ in self._calls})}
        return layout.content([piece], len(nodes), samples, debug_names)

    def _pruned(self, stacks: Ragged, calls: Calls, weights: Floats) -> Ragged:
        """End each stack with `(other)` at its first node with too small a share of its parent's time."""
        if not self._threshold:
            return stacks
        signature_of_stack, signatures = stacks.map(calls.function).distinct_sorted()
        prefix, _, paths = merge_into_tree(signatures)
        nodes = paths.take(signature_of_stack)
        through = sum_by(nodes.values, nodes.spread(weights), len(prefix))
        through[0] = weights.sum()
        light = (through / through[prefix] <= self._threshold)[nodes.values]
        backwards = Ragged(stacks.offsets, light.astype(np.int32)).reversed()
        found = backwards.last_where(backwards.values == 1)
        ends = np.where(found == NONE, stacks.ends, stacks.starts + stacks.ends - found)
        stacks.values[ends[found != NONE] - 1] += len(self._calls)
        return stacks.narrowed(stacks.starts, ends)
