"""Follow a trace's heap dumps to the last value of every counter."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from hang_assets.sources.profilers.heapprofd.interning import (
    UNDEFINED,
    Definitions,
    Location,
    StackResolver,
    dump_definitions,
    sequence_definitions,
)
from hang_assets.sources.profilers.heapprofd.packets import Message, as_text

NATIVE_HEAP = "libc.malloc"
ART_HEAP = "com.android.art"

_STATE_CLEARED_FLAG = 1
_LOSS_BY_FLAG = {
    "buffer_overran": "the profiler's buffer overran, so the profile ended early (buffer_overran)",
    "buffer_corrupted": "the profiler's buffer was corrupted (buffer_corrupted)",
    "client_error": "the profiled process stopped reporting after an error (client_error)",
    "hit_guardrail": "the profiler hit its memory or CPU limit and stopped (hit_guardrail)",
    "rejected_concurrent": "a process was already being profiled (rejected_concurrent)",
}


class Site(NamedTuple):
    """One set of cumulative counters belongs to a site. The stack is part of it because ids can be reused."""

    sequence: int
    pid: int
    heap: str
    callstack_id: int
    stack: tuple[Location, ...]


Weights = dict[str, tuple[int, int]]
"""Each measure that the site has gives its bytes, and the sampled allocations behind them."""


@dataclass
class _Sequence:
    definitions: Definitions = field(default_factory=dict)
    dump_definitions: Definitions = field(default_factory=dict)
    pending: list[Message] = field(default_factory=list)
    """Process dumps wait here until their dump is finished, because definitions come after their use."""
    next_index: int = 0


class HeapDumps:
    def __init__(self) -> None:
        # A dump repeats a site's totals so far, and omits sites that have been freed: so neither the sum of the dumps
        # nor the last dump is the answer.
        self.sites: dict[Site, Weights] = {}
        self.heaps: set[str] = set()
        """These have a finished dump, even an empty one."""
        self.sampling_interval = 0
        """The largest is kept, so that margins are never understated."""
        self.has_packets = False
        self._losses: set[str] = set()
        self._sequences: defaultdict[int, _Sequence] = defaultdict(_Sequence)

    @property
    def is_unfinished(self) -> bool:
        return any(sequence.pending for sequence in self._sequences.values())

    @property
    def losses(self) -> set[str]:
        return self._losses | ({"the last dump is unfinished, and is left out"} if self.is_unfinished else set())

    def add_packet(self, packet: Message) -> None:
        sequence = self._sequences[packet.trusted_packet_sequence_id]
        if packet.sequence_flags & _STATE_CLEARED_FLAG or packet.incremental_state_cleared:
            sequence.definitions.clear()
        if packet.HasField("interned_data"):
            sequence.definitions |= sequence_definitions(packet.interned_data)
        if not packet.HasField("profile_packet"):
            return
        self.has_packets = True
        profile = packet.profile_packet
        if profile.index != sequence.next_index:
            self._losses.add("profile packets are missing from the trace")
        sequence.next_index = profile.index + 1
        sequence.dump_definitions |= dump_definitions(profile)
        sequence.pending += profile.process_dumps
        if not profile.continued:
            resolver = StackResolver(sequence.dump_definitions, sequence.definitions)
            for dump in sequence.pending:
                self._add_dump(packet.trusted_packet_sequence_id, dump, resolver)
            sequence.pending, sequence.dump_definitions = [], {}

    def _add_dump(self, sequence_id: int, dump: Message, resolver: StackResolver) -> None:
        heap = as_text(dump.heap_name) or NATIVE_HEAP
        self.heaps.add(heap)
        self.sampling_interval = max(self.sampling_interval, dump.sampling_interval_bytes)
        self._losses.update(loss for flag, loss in _LOSS_BY_FLAG.items() if getattr(dump, flag))
        for sample in dump.samples:
            stack = resolver.stack(sample.callstack_id)
            if UNDEFINED in stack:
                self._losses.add("some stacks are missing from the trace")
            self.sites[Site(sequence_id, dump.pid, heap, sample.callstack_id, stack)] = _weights(sample, dump, heap)


def _weights(sample: Message, dump: Message, heap: str) -> Weights:
    if sample.HasField("self_max"):
        # The count is wrong in versions too old to write the original interval.
        return {"peak": (sample.self_max, sample.self_max_count if dump.orig_sampling_interval_bytes else 1)}
    weights = {"allocated": (sample.self_allocated, sample.alloc_count)}
    if heap != ART_HEAP:  # ART reports no frees; those that appear come from reused addresses.
        weights["live"] = sample.self_allocated - sample.self_freed, sample.alloc_count - sample.free_count
    return weights
