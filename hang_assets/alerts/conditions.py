"""Read the conditions that alerts are about from the warehouse, so that commands and the daemon agree on them."""

import datetime as dt
import logging
import os
from collections.abc import Iterator

from hang_assets.alerts.events import Condition, Event, regression_key
from hang_assets.alerts.freshness import check_freshness
from hang_assets.alerts.ledger import announce, read_ledger
from hang_assets.history.finding import REGRESSIONS, Finding
from hang_assets.storage.files import read_derived_json
from hang_assets.warehouse.history import read_findings
from hang_assets.warehouse.paths import LOG_TABLE
from hang_assets.warehouse.run_log import HEALTHY_DAYS, CheckResult, RunLog, Scope, read_run_log
from hang_assets.warehouse.workspace import Dataset

logger = logging.getLogger(__name__)


def send_alerts(dataset: Dataset, *, unattended: bool) -> list[Event]:
    """Announce what has changed since the last call from any process, and return it."""
    events = announce(
        dataset.store, _conditions(dataset, unattended), dataset.settings.owner_channels, _triaged(dataset)
    )
    owners = {owner.casefold() for event in events for owner in event.owners}
    for owner, variable in dataset.settings.owner_channels.items():
        if owner.casefold() in owners and not os.environ.get(variable, "").strip():
            logger.warning(
                "%s is not set here, so %s hears of its regressions only from a run that has it.", variable, owner
            )
    return events


def _triaged(dataset: Dataset) -> Iterator[str]:
    """A regression that its team has set aside has not recovered. If it comes back, it is announced anew."""
    yield from (regression_key(finding.id) for finding in read_findings(dataset) if finding.is_set_aside)


def _conditions(dataset: Dataset, unattended: bool) -> Iterator[Condition]:
    yield from _steps_and_checks(dataset, "ingestion")
    for file, cause in dataset.manifest().unreadable_inputs().items():
        yield Condition(key=f"input {file}", kind="input", name=file, failing=True, detail=f"Cannot read it: {cause}")
    yield from _settings_and_rules(dataset)
    for date in dataset.store.days(LOG_TABLE):
        yield from _steps_and_checks(dataset, date)
    yield from _steps_and_checks(dataset, "rollups")
    yield from _freshness(dataset, unattended)
    yield from _regressions(dataset)
    yield from _regressions_that_may_return(dataset)


def _settings_and_rules(dataset: Dataset) -> Iterator[Condition]:
    """The settings file belongs to all datasets, so only the first speaks of it."""
    is_first = dataset.name == dataset.workspace.dataset().name
    faults = {"settings": dataset.workspace.settings_fault if is_first else None, "rules": dataset.rules_fault}
    for name, fault in faults.items():
        if fault:
            detail = f"{fault.rstrip('.')}. Work goes on with the last good {name} until the file is mended."
            yield Condition(key=name, kind="input", name=f"the {name} file", failing=True, detail=detail)


def _check(dataset: Dataset, key: str, check: CheckResult, date: dt.date | None) -> Condition:
    return Condition(
        key=key,
        kind="blocking check" if check.blocking else "warning",
        name=check.name,
        failing=not check.passed,
        date=date,
        detail=check.summary if check.passed or not check.remedy else f"{check.summary}. {check.remedy}",
        link=_link(
            dataset,
            f"assets/{dataset.name}/{check.asset}?view=checks&checkDetail={check.name}" if check.asset else "runs",
        ),
    )


def _steps_and_checks(dataset: Dataset, scope: Scope) -> Iterator[Condition]:
    log = read_run_log(dataset.store, scope)
    date = scope if isinstance(scope, dt.date) else None
    link = _run_link(dataset, log)
    for check in log.checks.values():
        # Each regression, and each day in trouble, has an alert of its own.
        if check.name not in (REGRESSIONS, HEALTHY_DAYS):
            yield _check(dataset, f"check {scope} {check.name}", check, date)
    # A blocking check fails its run too, and is all that needs saying.
    failures = {} if log.blocked else log.failures
    yield Condition(
        key=f"run {scope}",
        kind="run",
        name="the day's run" if date else f"the {scope}",
        failing=bool(failures),
        date=date,
        detail="; ".join(f"{step}: {cause}" for step, cause in failures.items()),
        link=link,
    )


def _freshness(dataset: Dataset, unattended: bool) -> Iterator[Condition]:
    """The daemon expects new days. A command may be reading an archive, so it does only where they once came."""
    if not (check := check_freshness(dataset)):
        return
    expected = dataset.store.expects_new_days_file
    if (unattended or check.passed) and not expected.exists():
        expected.parent.mkdir(parents=True, exist_ok=True)
        expected.touch()
    if expected.exists():
        yield _check(dataset, f"check {check.name}", check, None)


def _regressions(dataset: Dataset) -> Iterator[Condition]:
    link = _run_link(dataset, read_run_log(dataset.store, "rollups"))
    for finding in read_findings(dataset):
        if finding.kind == "regression" and not finding.is_set_aside:
            over = f"Over since {finding.recovered}. It was: " if finding.recovered and not finding.lapsed else ""
            yield Condition(
                key=regression_key(finding.id),
                kind="regression",
                name=finding.function,
                failing=not finding.recovered,
                date=finding.onset,
                detail=f"{over}{finding.summary} (thread {finding.thread}, finding {finding.id}){_blame(finding)}",
                link=link,
                owners=tuple(finding.owners),
                lapsed=finding.lapsed,
            )


def _regressions_that_may_return(dataset: Dataset) -> Iterator[Condition]:
    """Keep open the alert of a regression that has left the findings only for now. Any other such alert lapses.

    A regression can drop out while the days that raised it fill, and all do while the file of findings is lost.
    """
    findings = read_derived_json(dataset.store.findings_file, list[Finding])
    found = {regression_key(finding.id) for finding in findings or ()}
    for key, alert in read_ledger(dataset.store).open.items():
        if alert.kind == "regression" and key not in found:
            days_then = [date for date in dataset.manifest().days if date <= alert.time.date()]
            if findings is None or any(map(dataset.is_provisional, days_then)):
                yield alert


def _blame(finding: Finding) -> str:
    sentences = ["It has grown since it was triaged."] if finding.triage and not finding.recovered else []
    for suspect in finding.suspects[:1]:
        sentences += [f'Suspect: {suspect.commit[:10]} "{suspect.summary}", which {suspect.reason}.', suspect.url or ""]
    if finding.commits and (finding.commits.approximate or not finding.suspects):
        sentences += [finding.commits.note, finding.commits.url or ""]
    if finding.owners:
        sentences.append(f"Owners: {' '.join(finding.owners)}")
    return "".join(f" {sentence}" for sentence in sentences if sentence)


def _run_link(dataset: Dataset, log: RunLog) -> str:
    return _link(dataset, f"runs/{log.run_id}") if log.run_id else ""


def _link(dataset: Dataset, path: str) -> str:
    return f"{dataset.workspace.settings.automation.dagster_url.rstrip('/')}/{path}"
