"""Read a Perfetto trace in one pass, then name and weigh its allocation sites."""

import datetime as dt
import io
from dataclasses import dataclass, field

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.wall_clock import from_unix_ms
from hang_assets.sources.profilers.heapprofd.dumps import ART_HEAP, HeapDumps
from hang_assets.sources.profilers.heapprofd.names import FrameNames
from hang_assets.sources.profilers.heapprofd.packets import Message, as_text, read_packets
from hang_assets.sources.profilers.weighing.frames import make_annotations
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Profile

_MEASURES = ("allocated", "live", "peak")
_REAL_TIME_CLOCK = 1
_NANOSECONDS_PER_MS = 1_000_000


@dataclass
class _Session:
    """The trace says these things about the recording as a whole."""

    recorded: dt.datetime | None = None
    process_names: dict[int, str] = field(default_factory=dict)
    configured_names: set[str] = field(default_factory=set)
    configured_interval: int = 0
    dumps_at_max: bool = False

    def add_packet(self, packet: Message) -> None:
        for clock in packet.clock_snapshot.clocks:
            if clock.clock_id == _REAL_TIME_CLOCK:
                self.recorded = self.recorded or from_unix_ms(clock.timestamp // _NANOSECONDS_PER_MS)
        for process in packet.process_tree.processes:
            if process.cmdline:
                self.process_names[process.pid] = as_text(process.cmdline[0])
        for source in packet.trace_config.data_sources:
            config = source.config.heapprofd_config
            self.configured_names.update(map(as_text, config.process_cmdline))
            self.configured_interval = max(self.configured_interval, config.sampling_interval_bytes)
            self.dumps_at_max |= config.dump_at_max

    def process_name(self, pid: int) -> str | None:
        """Without a process tree, a name is known only if just one process was asked for."""
        only_name = next(iter(self.configured_names)) if len(self.configured_names) == 1 else None
        return self.process_names.get(pid, only_name)


def read(stream: io.BufferedReader, request: Request) -> Profile:
    session, dumps, names = _Session(), HeapDumps(), FrameNames()
    for packet in read_packets(stream):
        session.add_packet(packet)
        dumps.add_packet(packet)
        names.add_packet(packet)
    if not dumps.has_packets:
        raise UnreadableInputError("the Perfetto trace holds no heap profile; record it with android.heapprofd")
    if dumps.is_unfinished and not dumps.heaps:
        raise UnreadableInputError("the Perfetto trace is cut off inside its first heap dump")

    tally = Tally("heapprofd", request, _offered_measures(dumps, session), "this Perfetto trace")
    for site, weights in dumps.sites.items():
        if tally.measure in weights:
            annotations = make_annotations(process=session.process_name(site.pid), heap=site.heap)
            tally.add(names.stack(site.stack), *weights[tally.measure], annotations)
    interval = dumps.sampling_interval or session.configured_interval or None
    return tally.to_profile(recorded=session.recorded, losses=dumps.losses, sampling_interval=interval)


def _offered_measures(dumps: HeapDumps, session: _Session) -> list[str]:
    present = {measure for weights in dumps.sites.values() for measure in weights}
    if not present and session.dumps_at_max:
        present = {"peak"}
    elif not present:
        present = {"allocated"} if dumps.heaps == {ART_HEAP} else {"allocated", "live"}
    return [measure for measure in _MEASURES if measure in present]
