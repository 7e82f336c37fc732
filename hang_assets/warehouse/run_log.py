"""A run log says how the steps and checks of a day last went, for commands that do not ask Dagster.

The work that belongs to no day, ingestion and the rollups, is logged in the same way.
"""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Literal

import msgspec
from msgspec import Struct

from hang_assets.storage.files import read_derived_json, write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import DatasetStore

HEALTHY_DAYS = "healthy_days"
"""This check sums up the logs of all days."""
_WHOLE_RUN = "run"

Scope = dt.date | Literal["ingestion", "rollups"]


class CheckResult(Struct, frozen=True):
    name: str
    passed: bool
    summary: str
    """It is one sentence, with the figures."""
    blocking: bool = False
    figures: dict[str, float] = {}
    """The Dagster UI plots these numbers, which are those behind the summary."""
    asset: str = ""
    remedy: str = ""
    """The remedy says what to do if it fails. This and `asset` are copied from the check's declaration."""


class RunLog(Struct):
    checks: dict[str, CheckResult] = {}
    failures: dict[str, str] = {}
    """This has the error of each asset whose last attempt failed."""
    run_id: str | None = None
    """This Dagster run wrote here last."""

    @property
    def blocked(self) -> list[str]:
        return [f"{c.name} failed: {c.summary}" for c in self.checks.values() if c.blocking and not c.passed]

    @property
    def faults(self) -> list[str]:
        """List why the last run did not finish."""
        return self.blocked or list(self.failures.values())

    @property
    def met_an_error(self) -> bool:
        """Say whether a step failed by itself, as it would again, rather than with its process."""
        return bool(self.blocked or self.failures.keys() - {_WHOLE_RUN})


def scope_lock(store: DatasetStore, scope: Scope) -> AbstractContextManager[None]:
    return locked(store.lock_file(str(scope)))


def read_run_log(store: DatasetStore, scope: Scope) -> RunLog:
    return read_derived_json(store.log_file(scope), RunLog) or RunLog()


def record_checks(store: DatasetStore, scope: Scope, results: Sequence[CheckResult]) -> None:
    with _editing(store, scope) as log:
        log.checks |= {result.name: result for result in results}


def revise_warnings(store: DatasetStore, date: dt.date, results: Sequence[CheckResult]) -> list[CheckResult]:
    """Replace all of a day's warning checks, and return those whose result has changed."""
    with _editing(store, date) as log:
        changed = [result for result in results if log.checks.get(result.name) != result]
        kept = {name: check for name, check in log.checks.items() if check.blocking}
        log.checks = {result.name: result for result in results} | kept
    return changed


def record_lost_run(store: DatasetStore, scope: Scope, run_id: str | None, cause: str) -> None:
    """Note a run that failed with no step left to say so: its process died, or never started."""
    with _editing(store, scope) as log:
        if not (log.run_id == run_id and log.faults):
            log.failures[_WHOLE_RUN], log.run_id = cause, run_id


@contextmanager
def logged_step(store: DatasetStore, scope: Scope, step: str, run_id: str | None) -> Iterator[None]:
    """Hold the scope for one step, and note whether the step failed."""
    with scope_lock(store, scope):
        try:
            yield
        except Exception as error:
            # On a full disk the note cannot be written either, and the first error is the one to show.
            with suppress(OSError), _editing(store, scope) as log:
                log.failures.pop(_WHOLE_RUN, None)
                log.failures[step], log.run_id = str(error) or type(error).__name__, run_id
            raise
        with _editing(store, scope) as log:
            log.failures = {name: cause for name, cause in log.failures.items() if name not in (step, _WHOLE_RUN)}
            log.run_id = run_id


@contextmanager
def _editing(store: DatasetStore, scope: Scope) -> Iterator[RunLog]:
    with scope_lock(store, scope):
        log = read_run_log(store, scope)
        before = msgspec.json.encode(log)
        yield log
        if msgspec.json.encode(log) != before:
            write_json(store.log_file(scope), log)
