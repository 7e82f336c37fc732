"""Decide whether the assets that span all of a dataset's days have seen the days and settings as they now stand."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hang_assets.blame.attributing import code_state
from hang_assets.clock import today
from hang_assets.dashboard.page_files import page_version
from hang_assets.storage.files import fingerprint, read_derived_json, write_json
from hang_assets.warehouse.history import History
from hang_assets.warehouse.paths import LOG_TABLE
from hang_assets.warehouse.records import BuiltFrom, Record, results_version
from hang_assets.warehouse.run_log import read_run_log, scope_lock
from hang_assets.warehouse.workspace import Dataset

ROLLUPS = ("timeseries", "findings", "dashboard_site")
_CODE = "repository and components"


def rollups_cause(dataset: Dataset) -> str | None:
    """Return None when the rollups need no work, and otherwise what changes when another attempt could succeed."""
    if not dataset.store.days(LOG_TABLE) and not dataset.store.rollups.exists():
        return None
    history = History(dataset)
    inputs = {asset: _inputs(history, asset) for asset in ROLLUPS}
    log = read_run_log(dataset.store, "rollups")
    if log.checks and not log.faults and all(_is_current(dataset, asset, inputs[asset]) for asset in ROLLUPS):
        return None
    return fingerprint(today(), inputs)


def findings_are_current(dataset: Dataset) -> bool:
    """Say whether they are of the days and settings as they stand. A new commit in the clone does not count."""
    return _is_current(dataset, "findings", _inputs(History(dataset), "findings"), ignored=[_CODE])


@contextmanager
def recorded_rollup(dataset: Dataset, asset: str) -> Iterator[list[Path]]:
    """Hold the rollups for one step, which lists its files. A day that lands meanwhile leaves it out of date."""
    with scope_lock(dataset.store, "rollups"):
        record = Record(built_from=_inputs(History(dataset), asset))
        paths: list[Path] = []
        yield paths
        record.note_files(dataset.store.rollups, paths)
        write_json(dataset.store.rollup_record_file(asset), record)


def _is_current(dataset: Dataset, asset: str, inputs: BuiltFrom, ignored: Collection[str] = ()) -> bool:
    record = read_derived_json(dataset.store.rollup_record_file(asset), Record)
    if not record:
        return False
    names = {*inputs, *record.built_from}.difference(ignored)
    is_same = all(record.built_from.get(name) == inputs.get(name) for name in names)
    return is_same and record.files_stand(dataset.store.rollups)


def _inputs(history: History, asset: str) -> BuiltFrom:
    dataset, settings = history.dataset, history.dataset.workspace.settings
    days = [(date, day.fingerprint, dataset.is_provisional(date)) for date, day in history.days.items()]
    inputs = results_version() | {"days": fingerprint(days), "settings": _settings_fingerprint(dataset)}
    if asset != "timeseries":
        # A tracker cannot tell us when it changes, so it is asked once a day.
        inputs["bugs"] = str(settings.bugzilla_url and today())
        inputs[_CODE] = code_state(dataset)
    if asset == "dashboard_site":
        inputs["mutes"] = str([today() < entry.muted_until for entry in settings.triage if entry.muted_until])
        logs = [(date, read_run_log(dataset.store, date)) for date in dataset.store.days(LOG_TABLE)]
        inputs["checks"] = fingerprint([(date, log.checks, log.faults) for date, log in logs])
        inputs["page"] = page_version()
    return inputs


def _settings_fingerprint(dataset: Dataset) -> str:
    """Leave out where input and symbols come from. The days stand for those, and a flag may add one for one run."""
    own = msgspec.structs.replace(dataset.settings, pings=(), daily_files=(), profiles=(), symbols=())
    settings = msgspec.structs.replace(dataset.workspace.settings, workers=None, out="", datasets={dataset.name: own})
    return fingerprint(settings, dataset.settings.holds_profiles)
