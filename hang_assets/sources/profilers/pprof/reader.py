"""Read one sample type of a pprof file. Stacks stay in columns, since a day may bring thousands of files."""

import dataclasses
import functools
import io
import itertools
from collections import defaultdict

import numpy as np
from google.protobuf.message import DecodeError
from xxhash import xxh3_64_intdigest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.blocks import read_at_most
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.pprof.idle import without_sleepers, without_waits_for_work
from hang_assets.sources.profilers.pprof.locations import Locations
from hang_assets.sources.profilers.pprof.sample_types import (
    COUNTED_BY,
    GO_CONTENTION,
    GO_HEAP,
    Column,
    columns_by_measure,
)
from hang_assets.sources.profilers.pprof.schema import LOSS_COMMENT, LabelMessage, Message, ProfileMessage, damaged
from hang_assets.sources.profilers.pprof.signature import TEXT_FORM
from hang_assets.sources.profilers.weighing.frames import make_annotations, storable
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally, check_size
from hang_assets.stacks.columns import Ints, encode_rows, sum_by
from hang_assets.stacks.measures import is_level
from hang_assets.stacks.profile import MAX_TOTAL, UNKNOWN_PROCESS, Annotations, Profile, SampleTable
from hang_assets.stacks.ragged import Ragged

MAX_BYTES = 64 * 2**20
MAX_ENTRIES = 4_000_000
"""An empty sample, location or string takes two bytes in the file, and some fifty in memory."""

MAX_SAMPLE_TYPES = 100

# Each entry starts with one of these bytes, so their number bounds the entries' before any is decoded.
_ENTRY_TAGS = bytes(field << 3 | 2 | more for field in range(1, 7) for more in (0, 0x80))
_LONGEST_TYPE = 200
_THREAD_NAMES = ("thread", "thread_name")
# These labels are different for every request or run, and would keep equal stacks apart.
_DROPPED_LABELS = frozenset(
    {
        "span_id",
        "local_root_span_id",
        "trace_id",
        "profile_id",
        "pid",
        "tid",
        "thread_id",
        "thread_native_id",
        "task_id",
    }
)
_UNLOCKS = ("Unlock", "runtime.unlock", "runtime._LostContendedRuntimeLock")


def read(stream: io.BufferedReader, request: Request) -> Profile:
    content = read_at_most(stream, MAX_BYTES + 1)
    if TEXT_FORM.match(content):
        raise UnreadableInputError("it is the text form of a Go profile. Fetch it again without `debug=1`")
    if len(content) > MAX_BYTES:
        raise UnreadableInputError(f"a pprof file may be at most {MAX_BYTES >> 20} MiB, once it is decompressed")
    if len(content) > MAX_ENTRIES and len(content) - len(content.translate(None, _ENTRY_TAGS)) > MAX_ENTRIES:
        raise UnreadableInputError(f"a pprof file may have about {MAX_ENTRIES:,} samples, labels, locations and names")
    try:
        return _File(ProfileMessage.FromString(content)).read(request)
    except DecodeError as error:
        raise damaged("it is not valid protobuf") from error
    except LookupError as error:
        raise damaged("it uses a string or function that is not defined") from error


class _File:
    def __init__(self, message: Message) -> None:
        self._message = message
        self._strings = [text.decode(errors="replace") for text in message.string_table[:]]
        if self._strings[:1] != [""] or not 0 < len(message.sample_type) <= MAX_SAMPLE_TYPES:
            raise damaged(f"it needs a string table, and from 1 to {MAX_SAMPLE_TYPES} sample types")
        self._types = [self._strings[value_type.type] for value_type in message.sample_type]
        names = [*self._types, self._strings[message.period_type.type]]
        if not all(name.isprintable() and len(name) <= _LONGEST_TYPE for name in names):
            raise damaged("a sample type's name is not a short text")
        self._locations = Locations(message, self._strings)
        self._samples: list[Message] = []
        values: list[int] = []
        for sample in message.sample:
            if len(own := sample.value[:]) != len(self._types):
                raise damaged("a sample does not have one value for each sample type")
            self._samples.append(sample)
            values += own
        self._values = np.array(values, np.int64).reshape(-1, len(self._types))

    def read(self, request: Request) -> Profile:
        message, strings = self._message, self._strings
        columns = self._columns(request.measure)
        units = {name: column.unit for name, column in columns.items()}
        tally = Tally("pprof", request, units, "this pprof file", why_no_hangs="its samples have no times")
        is_snapshot = is_level(tally.measure)
        is_sampled_heap = columns[tally.measure].unit == "bytes" and strings[message.period_type.unit] == "bytes"
        comments = [storable(strings[comment]) for comment in message.comment]
        profile = tally.to_profile(
            recorded=from_unix_ms(message.time_nanos // 10**6),
            duration_ms=None if is_snapshot else message.duration_nanos / 1e6,
            losses={comment.removeprefix(LOSS_COMMENT) for comment in comments if comment.startswith(LOSS_COMMENT)},
            sampling_interval=message.period if is_sampled_heap and message.period > 1 else None,
        )
        samples = self._table(tally.measure, columns)
        is_total = self._types in (GO_HEAP, GO_CONTENTION) and not is_snapshot and message.duration_nanos <= 0
        return dataclasses.replace(profile, samples=samples, totals_of_process=self._process() if is_total else None)

    def _columns(self, wanted: str | None) -> dict[str, Column]:
        """Return the measures that can be added up. A difference between two profiles cannot be."""
        columns = columns_by_measure(self._message, self._strings)
        if self._types == GO_CONTENTION and columns.keys() == {"waits", "wait_count"}:
            held = {"contention": columns["waits"], "contention_count": columns["wait_count"]}
            waited = columns | {"blocked": columns["waits"], "blocked_count": columns["wait_count"]}
            # An empty file could be a block or a mutex profile.
            columns = waited | held if not self._samples else held if self._is_mutex_profile() else waited
        lowest = self._values.min(axis=0, initial=0)
        changes = [name for name, column in columns.items() if lowest[column.position] < 0]
        if self._types == GO_HEAP and self._message.duration_nanos > 0 and self._locations.is_go:
            changes += filter(is_level, columns)
        columns = {name: column for name, column in columns.items() if name not in changes}
        if wanted in changes or not columns:
            raise UnreadableInputError(
                f"its '{wanted or changes[0]}' is a difference between two profiles, whose values can be negative. "
                + (f"It also has: {', '.join(columns)}" if columns else "Give those two to `hang-assets diff`")
            )
        return columns

    def _is_mutex_profile(self) -> bool:
        """Go charges a mutex's delay to the stack that unlocks it."""
        frames, stacks = self._locations.spell(self._stacks(self._samples[:20]))
        return any(frames[leaf].name.endswith(_UNLOCKS) for leaf in stacks.values[stacks.ends - 1])

    def _table(self, measure: str, columns: dict[str, Column]) -> SampleTable:
        weights = self._weights(columns[measure])
        counts = columns.get(COUNTED_BY.get(measure, ""))
        if counts or columns[measure].unit not in ("ms", "bytes"):
            events = self._weights(counts) if counts else weights
        else:
            events = np.ones_like(weights)
        rows = np.flatnonzero(weights)
        samples = [self._samples[row] for row in rows.tolist()]
        frames, stacks = self._locations.spell(self._stacks(samples))
        annotation_codes, annotations = self._annotations(samples)
        merged, firsts = encode_rows(stacks.distinct()[0], annotation_codes)
        table = SampleTable(
            frames,
            stacks.take(firsts),
            sum_by(merged, weights[rows], len(firsts)),
            sum_by(merged, np.maximum(events[rows], 1), len(firsts)),
            [annotations[code] for code in annotation_codes[firsts].tolist()],
        )
        if "blocked" in columns and measure in ("waits", "wait_count"):
            return without_waits_for_work(table)
        return without_sleepers(table) if "wall" in columns and measure in ("wall", "samples") else table

    def _weights(self, column: Column) -> Ints:
        values = self._values[:, column.position]
        scaled = np.rint(values * column.scale)
        if scaled.sum() > MAX_TOTAL:
            raise damaged(f"its values add up to more than {MAX_TOTAL:.1e}")
        return values if column.scale == 1 else scaled.astype(np.int64)

    def _stacks(self, samples: list[Message]) -> Ragged:
        id_lists = [sample.location_id[:] for sample in samples]
        lengths = np.fromiter(map(len, id_lists), np.int64, len(id_lists))
        check_size(int(lengths.max(initial=0)), int(lengths.sum()))
        ids = np.fromiter(itertools.chain.from_iterable(id_lists), np.uint64, int(lengths.sum()))
        return Ragged.of(lengths, self._locations.rows(ids))

    def _annotations(self, samples: list[Message]) -> tuple[Ints, list[Annotations]]:
        """Labels that are numbers, such as an object's size, are left out."""
        codes: defaultdict[Annotations, int] = defaultdict(itertools.count().__next__)

        @functools.cache
        def code(*labels: bytes) -> int:
            values = {}
            for label in map(LabelMessage.FromString, labels):
                name = storable(self._strings[label.key])
                plain = name.lower().replace(" ", "_").replace(".", "_").replace("-", "_")
                if name and plain not in _DROPPED_LABELS:
                    values["thread" if plain in _THREAD_NAMES else name] = self._strings[label.str]
            return codes[make_annotations(**values)]

        found = [code(*sample.label[:]) for sample in samples]
        return np.array(found, np.int64), list(codes)

    def _process(self) -> int:
        """A file names no process. But a system loads each one at random addresses, and the file has those."""
        paths_and_starts = [(self._strings[each.filename], each.memory_start) for each in self._message.mapping]
        # A Go program on Linux is mostly at a fixed address, but the kernel's vDSO is not.
        path, start = min(paths_and_starts, key=lambda pair: pair[0] != "[vdso]", default=("", 0))
        # Windows moves a program only at boot, and Linux uses the top of memory when told to randomise nothing.
        if start <= 2**32 or path.lower().endswith(".exe") or start >> 24 in (0x7FFFF7, 0xFFFFF7):
            return UNKNOWN_PROCESS
        build_id = self._strings[self._message.mapping[0].build_id]
        return xxh3_64_intdigest(repr((paths_and_starts[0], build_id, start)).encode()) >> 1
