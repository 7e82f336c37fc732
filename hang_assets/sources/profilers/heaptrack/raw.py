"""Replay the output of `heaptrack --raw`, in which blocks have addresses and code has no names."""

import bisect
from typing import NamedTuple

from hang_assets.sources.profilers.heaptrack.register import AllocationRegister
from hang_assets.sources.profilers.heaptrack.replay import HeapReplay, parse_numbers
from hang_assets.sources.profilers.weighing.frames import UNKNOWN, native_frame
from hang_assets.stacks.profile import Frame

_FORGET_MODULES = "-"
_THE_EXECUTABLE = "x"


class _Segment(NamedTuple):
    start: int
    end: int
    module_base: int
    module_path: str


class RawReplay(HeapReplay):
    def __init__(self, strings_have_lengths: bool) -> None:
        super().__init__(strings_have_lengths)
        self._executable = ""
        self._segments: list[_Segment] = []
        self._frames_by_address: dict[int, tuple[Frame]] = {}
        self._register = AllocationRegister()
        self.handlers = {
            "x ": self._set_executable,
            "m ": self._add_module,
            "t ": self._add_stack,
            "+ ": self._allocate,
            "- ": self._free,
        }

    def _set_executable(self, fields: str) -> None:
        self._executable = self._whole_string(fields)

    def _add_module(self, fields: str) -> None:
        """The line has a path and a base address, then the offset and size of each segment."""
        path, numbers = self._split_path(fields)
        self._frames_by_address.clear()
        if path == _FORGET_MODULES:
            self._segments.clear()
            return
        path = self._executable if path == _THE_EXECUTABLE else path
        base, *segments = parse_numbers(numbers)
        for offset, size in zip(segments[::2], segments[1::2], strict=True):
            bisect.insort(self._segments, _Segment(base + offset, base + offset + size, base, path))

    def _split_path(self, fields: str) -> tuple[str, str]:
        first, _, rest = fields.partition(" ")
        if not self._strings_have_lengths:
            return first, rest
        length, encoded = int(first, 16), rest.encode(errors="surrogateescape")
        return encoded[:length].decode(errors="surrogateescape"), encoded[length:].decode()

    def _add_stack(self, fields: str) -> None:
        # Resolved now, because another module may be loaded at this address later.
        address, parent = parse_numbers(fields)
        if address not in self._frames_by_address:
            self._frames_by_address[address] = (self._frame_at(address),)
        self._add_node(self._frames_by_address[address], parent)

    def _frame_at(self, address: int) -> Frame:
        after = bisect.bisect_right(self._segments, address, key=lambda segment: segment.start)
        if not after or address >= self._segments[after - 1].end:
            return UNKNOWN
        segment = self._segments[after - 1]
        return native_frame("", segment.module_path, hex(address - segment.module_base))

    def _allocate(self, fields: str) -> None:
        size, stack, address = parse_numbers(fields)
        if replaced := self._register.insert(address, size, self._defined_node(stack)):
            self.ledger.free(*replaced)
        self.ledger.allocate(size, stack)

    def _free(self, fields: str) -> None:
        if block := self._register.remove(int(fields, 16)):
            self.ledger.free(*block)
