"""Read a heaptrack file's header, then replay its lines."""

import io
import itertools
import re
from collections.abc import Iterable

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.decoding.lines import numbered_lines, quote
from hang_assets.sources.profilers.heaptrack.interpreted import InterpretedReplay
from hang_assets.sources.profilers.heaptrack.ledger import MEASURES
from hang_assets.sources.profilers.heaptrack.raw import RawReplay
from hang_assets.sources.profilers.heaptrack.replay import HeapReplay
from hang_assets.sources.profilers.weighing.frames import file_name, make_annotations
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.sources.profilers.weighing.tally import Tally
from hang_assets.stacks.profile import Profile

_FILE_VERSIONS = ("1", "2", "3")
_FIRST_VERSION_WITH_LENGTHS = "3"
_HEADER_LINES = 1000
_SYSTEM_LINE = re.compile(r"I [0-9a-f]+ [0-9a-f]+\s*")
# Comments, the command, page size, clock, resident pages, "attached" and suppressions: none changes a measure.
_IGNORED_TYPES = frozenset("#XIcRAS")


def read(stream: io.BufferedReader, request: Request) -> Profile:
    tally = Tally("heaptrack", request, MEASURES, "a heaptrack file")
    lines = numbered_lines(stream)
    header, command = _without_command([line for line in itertools.islice(lines, _HEADER_LINES) if line[1].strip()])
    version = (header[0][1].split()[2:] or ["0"])[0]
    if version not in _FILE_VERSIONS:
        raise UnreadableInputError(f"the heaptrack file has version {quote(version)}; versions 1 to 3 can be read")
    is_raw = any(line.startswith(("x ", "m ")) for _, line in header)
    replay = (RawReplay if is_raw else InterpretedReplay)(version >= _FIRST_VERSION_WITH_LENGTHS)
    _replay_lines(itertools.chain(header[1:], lines), replay)

    annotations = make_annotations(process=file_name(command.partition(" ")[0]))
    weights = replay.ledger.weights(tally.measure)
    for node, stack in replay.tree.stacks(weights):
        tally.add(stack, *weights[node], annotations)
    return tally.to_profile()


def _without_command(header: list[tuple[int, str]]) -> tuple[list[tuple[int, str]], str]:
    """The command is written unescaped, so one with newlines in it runs on until the system line."""
    start = next((at for at, (_, line) in enumerate(header) if line.startswith("X ")), None)
    if start is None:
        return header, ""
    end = next((at for at in range(start, len(header)) if _SYSTEM_LINE.fullmatch(header[at][1])), start + 1)
    return header[:start] + header[end:], header[start][1][2:].strip()


def _replay_lines(lines: Iterable[tuple[int, str]], replay: HeapReplay) -> None:
    handlers = replay.handlers
    for number, line in lines:
        if handler := handlers.get(line[:2]):
            try:
                handler(line[2:])
            except ValueError as error:
                raise UnreadableInputError(f"line {number} is cut off or damaged: {quote(line)}") from error
            except LookupError as error:
                raise UnreadableInputError(f"line {number} refers to nothing defined: {quote(line)}") from error
        elif line.strip() and line[0] not in _IGNORED_TYPES:
            raise UnreadableInputError(f"line {number} is not a heaptrack record: {quote(line)}")
