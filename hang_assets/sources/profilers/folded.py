"""Read folded stacks: `root;caller;leaf 12` on each line, as perf's collapse scripts and py-spy write them."""

import functools
import io
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.lines import blocks_of_lines, quote
from hang_assets.sources.profilers.registry import FOLDED, unrecognised
from hang_assets.sources.profilers.weighing.frames import make_frame
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Profile

_COUNTED_MEASURES = ("samples", "allocations")
_NUMBER = re.compile(r"[0-9]{1,20}(?:\.[0-9]{0,30})?(?:[eE][-+]?[0-9]{1,2})?")

# These semicolons separate no frames: `m(Ljava/lang/String;I)V`, `m()Ljava/util/List;` and `Ljava/io/File;::read`.
_JVM_TYPES = re.compile(
    r"\((?:\[*+(?:[BCDFIJSZ]|L[\w/$.]++;))++(?=\))|\)\[*+L[\w/$.]++;(?=;|$)|(?<![^; ])L[\w$]++/[\w/$]++;(?=::)"
)
_KEPT_SEMICOLON = "\0"

# The cache outlives a file, since the next one most likely comes from the same program.
_shared_frame = functools.lru_cache(maxsize=2**17)(make_frame)


def read(stream: io.BufferedReader, request: Request) -> Profile:
    """The file has no unit, so the measure says what its numbers are. Time is in microseconds."""
    weights: defaultdict[tuple[str, ...], Decimal] = defaultdict(Decimal)
    is_differential = True
    for stack, weight, count in _distinct_lines(stream):
        weights[_frame_names(stack)] += Decimal(weight) * count
        is_differential = is_differential and bool(_split_line(stack))
    if not weights:
        raise UnreadableInputError("the file is empty")
    if is_differential:
        raise UnreadableInputError(
            "it is differential, with two counts on every line. Give the two profiles that it was made from"
        )
    tally = Tally("folded", request, FOLDED.measures, "a file of folded stacks")
    rounded = {stack: int(weight.to_integral_value(ROUND_HALF_UP)) for stack, weight in weights.items()}
    if 2 * sum(weights[stack] for stack, weight in rounded.items() if not weight) > sum(weights.values()):
        raise UnreadableInputError("most of its weight is in numbers that round to 0. Write them in a smaller unit")
    for names, whole in rounded.items():
        tally.add(tuple(map(_shared_frame, names)), whole, whole if tally.measure in _COUNTED_MEASURES else 1)
    return tally.to_profile()


def _distinct_lines(stream: io.BufferedReader) -> Iterator[tuple[str, str, int]]:
    """Yield each distinct line's stack and number, and how often the file has it.

    Each is checked once, so that a small archive of one line, endlessly repeated, costs little.
    """
    counts: Counter[str] = Counter()
    stack_ends: dict[str, int] = {}
    lines_before = 0
    for block in blocks_of_lines(stream):
        known = len(counts)
        counts.update(block)
        for line in reversed(list(itertools.islice(reversed(counts), len(counts) - known))):
            if fields := _split_line(line):
                stack_ends[line] = len(fields[0])
            elif not _is_skipped(line):
                cause = f"line {lines_before + block.index(line) + 1} is not a stack and a number: {quote(line)}"
                # This is the reader of last resort, so a bad first line most likely means some other kind of file.
                raise UnreadableInputError(cause) if stack_ends else unrecognised(cause)
        lines_before += len(block)
    return ((line[:end], line[end:].strip(), counts[line]) for line, end in stack_ends.items())


def _is_skipped(line: str) -> bool:
    return line.startswith("# ") or line.strip() in ("", "#")


def _split_line(line: str) -> tuple[str, str] | None:
    line = line.rstrip()
    space = max(line.rfind(" "), line.rfind("\t"))
    if space < 0 or "\0" in line or _is_skipped(line) or not _NUMBER.fullmatch(line, space + 1):
        return None
    return line[:space].rstrip(), line[space + 1 :]


def _frame_names(stack: str) -> tuple[str, ...]:
    if "L" in stack:
        stack = _JVM_TYPES.sub(lambda types: types[0].replace(";", _KEPT_SEMICOLON), stack)
    if "; " in stack:
        stack = _keep_bracketed_semicolons(stack)
    names = stack.split(";")
    if _KEPT_SEMICOLON in stack:
        names = [name.replace(_KEPT_SEMICOLON, ";") for name in names]
    return tuple(filter(None, map(str.strip, names)))


def _keep_bracketed_semicolons(stack: str) -> str:
    """Go writes `Box[struct { A int; B int }]` and Rust `[u8; 32]`: inside brackets, and with a space after."""
    pieces: list[str] = []
    depth = 0
    for piece in stack.split(";"):
        continues = depth > 0 and piece.startswith(" ")
        opened = piece.count("[") + piece.count("{") - piece.count("]") - piece.count("}")
        depth = depth + opened if continues else opened
        pieces += _KEPT_SEMICOLON if continues else ";", piece
    return "".join(pieces[1:])
