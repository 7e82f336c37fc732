"""Results go to standard output, and everything else to standard error. Names from the data are always plain text."""

import logging
import os
import sys
from collections.abc import Sequence

import msgspec
import typer
from rich.cells import cell_len

from hang_assets.text import printable


def note(message: str) -> None:
    _say(message, None)


def warn(message: str) -> None:
    _say(f"warning: {message}", "yellow")


def complain(message: str) -> None:
    _say(f"error: {message}", "red")


def _say(message: str, colour: str | None) -> None:
    text = printable(message)
    if colour and sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=colour)
    print(text, file=sys.stderr)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A heading that starts with `>` aligns its column to the right, and a column of nothing but `-` is left out."""
    kept = [at for at in range(len(headings)) if not rows or any(row[at] != "-" for row in rows)]
    headings, rows = [headings[at] for at in kept], [[row[at] for at in kept] for row in rows]
    lines = [[heading.removeprefix(">") for heading in headings], *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(padded, line, widths, headings)).rstrip())


def padded(cell: str, width: int, heading: str) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if heading.startswith(">") else cell + padding


def show_log() -> None:
    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            (warn if record.levelno >= logging.WARNING else note)(record.getMessage())

    logger = logging.getLogger("hang_assets")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [Notes()], False
