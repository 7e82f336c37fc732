"""How a day's steps and checks last went, for commands that do not ask Dagster."""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from hang_assets.storage.files import read_record, write_record
from hang_assets.storage.layout import DatasetStore
from hang_assets.storage.locks import locked

LOG_TABLE = "log"


class CheckResult(Struct, frozen=True):
    name: str
    passed: bool
    summary: str
    """One sentence, with the figures."""
    blocking: bool = False


class DayLog(Struct):
    checks: dict[str, CheckResult] = {}
    failures: dict[str, str] = {}
    """The error of each asset whose last attempt failed."""

    @property
    def faults(self) -> list[str]:
        """Why the day's last run did not finish."""
        blocked = [f"{c.name} failed: {c.summary}" for c in self.checks.values() if c.blocking and not c.passed]
        return blocked or list(self.failures.values())


def day_lock(store: DatasetStore, date: dt.date) -> AbstractContextManager[None]:
    return locked(store.lock_file(str(date)))


def read_day_log(store: DatasetStore, date: dt.date) -> DayLog:
    return read_record(_path(store, date), DayLog) or DayLog()


def record_checks(store: DatasetStore, date: dt.date, results: Sequence[CheckResult]) -> None:
    with day_lock(store, date):
        log = read_day_log(store, date)
        log.checks |= {result.name: result for result in results}
        write_record(_path(store, date), log)


@contextmanager
def day_step(store: DatasetStore, date: dt.date, asset: str) -> Iterator[None]:
    """Hold the day for one step, and note whether the step failed."""
    with day_lock(store, date):
        try:
            yield
        except Exception as error:
            # On a full disk the note cannot be written either, and the first error is the one to show.
            with suppress(OSError):
                log = read_day_log(store, date)
                log.failures[asset] = str(error) or type(error).__name__
                write_record(_path(store, date), log)
            raise
        if (log := read_day_log(store, date)).failures.pop(asset, None):
            write_record(_path(store, date), log)


def _path(store: DatasetStore, date: dt.date) -> Path:
    return store.day(LOG_TABLE, date) / "log.json"
