"""Lay out rows that begin with a function. They fit a terminal, and in a pipe nothing is cut, so that grep works."""

import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from hang_assets.cli.printing import padded
from hang_assets.text import printable

_GAP, _INDENT = "  ", "    "
_ROOM_FOR_A_NAME, _WIDEST_PADDING = 32, 60


@dataclass(frozen=True)
class Row:
    function: str
    cells: Mapping[str, str]
    """These are by heading. One that starts with `>` is aligned to the right, and an empty column is left out."""
    details: Sequence[str] = ()
    """These lines go below the row."""


def print_rows(rows: Sequence[Row], dispensable: Sequence[str] = ()) -> None:
    for line in layout(rows, dispensable, _terminal_width()):
        print(line)


def print_paragraph(text: str) -> None:
    print(*_wrapped(text, _terminal_width()), sep="\n")


def layout(rows: Sequence[Row], dispensable: Sequence[str], width: int | None) -> list[str]:
    """To fit a width, drop the dispensable columns in their order until names have some room, then shorten names."""
    if not rows:
        return []
    headings = [heading for heading in rows[0].cells if any(row.cells.get(heading) for row in rows)]
    rows = [Row("function", {heading: heading.removeprefix(">") for heading in headings}), *rows]
    widths = {heading: max(cell_len(printable(row.cells.get(heading, ""))) for row in rows) for heading in headings}
    longest = max(cell_len(printable(row.function)) for row in rows)
    room = min(longest, _WIDEST_PADDING)
    if width:
        room = width - sum(own + len(_GAP) for own in widths.values())
        for heading in dispensable:
            if heading in widths and room < min(longest, _ROOM_FOR_A_NAME):
                room += widths.pop(heading) + len(_GAP)
        room = min(max(room, len("function")), longest)

    lines = []
    for row in rows:
        name = shortened(printable(row.function), room) if width else printable(row.function)
        cells = [padded(printable(row.cells.get(heading, "")), own, heading) for heading, own in widths.items()]
        lines.append(_GAP.join([padded(name, room, "function"), *cells]).rstrip())
        lines += [line for detail in row.details for line in _wrapped(detail, width)]
    return lines


def shortened(function: str, width: int) -> str:
    """Keep the ends that tell functions apart: that of the name itself, and that of the path after it."""
    if cell_len(function) <= width:
        return function
    name, _, path = function.partition(" ")
    left = width - cell_len(name) - 1
    return f"{name} {_end(path, left)}" if path and left > 1 else _end(name, width)


def _terminal_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _wrapped(text: str, width: int | None) -> list[str]:
    """Indent and wrap. An address stays whole, so that it can be opened."""
    wrapper = textwrap.TextWrapper(width or sys.maxsize, _INDENT, _INDENT + _GAP)
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    return wrapper.wrap(printable(text))


def _end(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while cell_len(text) >= width:
        text = text[1:]
    return f"…{text}"
