"""Folded stacks: `root;caller;leaf 12` on each line, as perf's collapse scripts and py-spy write them."""

import functools
import io
import re

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.lines import numbered_lines, quote
from hang_assets.sources.profilers.weighing.frames import make_frame
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Profile

_MEASURES = ("samples", "time", "live", "peak", "allocated", "allocations")
_COUNTED_MEASURES = ("samples", "allocations")
_STACK_AND_WEIGHT = re.compile(r"([^\0]*)[ \t]([0-9]{1,20})(?:\.0*)?")

# This is the reader of last resort, so a bad first line most likely means some other kind of file.
_UNRECOGNISED = "not a V8, HPROF, Perfetto or heaptrack profile, nor folded stacks in UTF-8: "


def read(stream: io.BufferedReader, request: Request) -> Profile:
    """The file has no unit, so the measure says what its numbers are. Time is in microseconds."""
    tally = Tally("folded", request, _MEASURES, "a file of folded stacks")
    shared_frame = functools.cache(make_frame)
    has_stacks = False
    for number, line in numbered_lines(stream):
        line = line.rstrip()
        if not line or line == "#" or line.startswith("# "):
            continue
        match = _STACK_AND_WEIGHT.fullmatch(line)
        if not match:
            cause = f"line {number} is not a stack, a space and a whole number: {quote(line)}"
            raise UnreadableInputError(cause if has_stacks else _UNRECOGNISED + cause)
        has_stacks = True
        stack = tuple(map(shared_frame, filter(None, map(str.strip, match[1].split(";")))))
        weight = int(match[2])
        tally.add(stack, weight, weight if tally.measure in _COUNTED_MEASURES else 1)
    if not has_stacks:
        raise UnreadableInputError("the file is empty")
    return tally.to_profile()
