"""Show how far the work has come."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBars

from hang_assets.cli.printing import note
from hang_assets.workers import Progress

_QUIET_SECONDS = 5


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show bars on a terminal, and elsewhere a line now and then."""
    columns = (
        TextColumn("{task.description:<22}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    errors = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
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
