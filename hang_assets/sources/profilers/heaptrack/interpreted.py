"""Replay heaptrack's default output, in which code has names and blocks have no addresses."""

import itertools
from collections import Counter

from hang_assets.sources.profilers.heaptrack.replay import HeapReplay, parse_numbers
from hang_assets.sources.profilers.weighing.frames import UNKNOWN, native_frame
from hang_assets.stacks.profile import Frame

_PAGE_OFFSET_MASK = 0xFFF


class InterpretedReplay(HeapReplay):
    def __init__(self, strings_have_lengths: bool) -> None:
        super().__init__(strings_have_lengths)
        self._strings = [""]
        self._code: list[tuple[Frame, ...]] = [(UNKNOWN,)]
        # A kind is a size and a stack. Many live blocks share one, so they are counted, not registered.
        self._kinds: dict[int, tuple[int, int]] = {}
        self._live_blocks: Counter[int] = Counter()
        self.handlers = {
            "s ": self._add_string,
            "i ": self._add_code,
            "t ": self._add_stack,
            "a ": self._add_kind,
            "+ ": self._allocate,
            "- ": self._free,
        }

    def _add_string(self, fields: str) -> None:
        self._strings.append(self._whole_string(fields))

    def _add_code(self, fields: str) -> None:
        """The line has an address and a module, then function, file and line for each frame there, innermost first."""
        address, module, *frames = parse_numbers(fields)
        # The module's base is not in the file, and only the offset within a page is the same in every run.
        offset = f"0x...{address & _PAGE_OFFSET_MASK:03x}"
        calls = itertools.zip_longest(frames[::3] or [0], frames[1::3], frames[2::3], fillvalue=0)
        text = self._strings
        self._code.append(
            tuple(native_frame(text[name], text[module], offset, text[file], line) for name, file, line in calls)
        )

    def _add_stack(self, fields: str) -> None:
        code, parent = parse_numbers(fields)
        self._add_node(self._code[code], parent)

    def _add_kind(self, fields: str) -> None:
        size, stack = parse_numbers(fields)
        self._kinds[len(self._kinds)] = size, self._defined_node(stack)

    def _allocate(self, fields: str) -> None:
        kind = int(fields, 16)
        self.ledger.allocate(*self._kinds[kind])
        self._live_blocks[kind] += 1

    def _free(self, fields: str) -> None:
        kind = int(fields, 16)
        size, stack = self._kinds[kind]
        if self._live_blocks[kind]:
            self._live_blocks[kind] -= 1
            self.ledger.free(size, stack)
