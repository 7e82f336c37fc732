"""Results go to standard output, and everything else to standard error. Names from the data are always plain text."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBars

from hang_assets.text import printable
from hang_assets.workers import Progress

_QUIET_SECONDS = 5

errors = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    errors.print(printable(message))


def warn(message: str) -> None:
    errors.print(printable(f"warning: {message}"), style="yellow")


def complain(message: str) -> None:
    errors.print(printable(f"error: {message}"), style="red")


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


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show bars on a terminal, and elsewhere a line now and then."""
    columns = (
        TextColumn("{task.description:<22}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    # With no thread to refresh them, workers can still be forked.
    bars = ProgressBars(*columns, console=errors, auto_refresh=False, transient=True, disable=not errors.is_terminal)
    tasks: dict[str, TaskID] = {}
    last_line = bars.get_time()

    def show(task: str, done: float, total: float) -> None:
        nonlocal last_line
        if task not in tasks:
            tasks[task] = bars.add_task(task, total=total)
        bars.update(tasks[task], completed=done, total=total, refresh=True)
        if bars.disable and bars.get_time() - last_line > _QUIET_SECONDS:
            last_line = bars.get_time()
            note(f"{task}: {done / (total or 1):.0%}")

    with bars:
        yield show
