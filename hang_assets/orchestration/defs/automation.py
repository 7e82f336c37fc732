"""Keep a dataset up to date: a schedule and a sensor start ingestion, and another sensor does what follows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import dagster as dg
import msgspec

from hang_assets.orchestration.activity import UNFINISHED, is_busy
from hang_assets.orchestration.defs.input_asset import IngestConfig
from hang_assets.orchestration.defs.resource import HangAssetsStore
from hang_assets.orchestration.defs.steps import table
from hang_assets.orchestration.names import (
    CATCH_UP_JOB,
    DAY_JOB,
    INGEST_JOB,
    INPUT_ASSET,
    ROLLUP_JOB,
    identifier,
    update_build_dates,
)
from hang_assets.orchestration.run_lock import is_command_at_work
from hang_assets.planning.days import DueDay, due_days
from hang_assets.planning.input import ingestion_cause
from hang_assets.planning.rollups import rollups_cause
from hang_assets.warehouse.run_log import Scope, read_run_log, record_lost_run
from hang_assets.warehouse.workspace import Dataset

REASON_TAG = "hang-assets/reason"
FOLLOW_UP_SECONDS = 10
MOST_ATTEMPTS = 3
"""A run that was stopped or killed is started this often for one cause. One that met an error is not started again."""
_NAMED_DAYS = 10
_TRIED = "What is left has been tried. It is tried again tomorrow, or when it changes."

AnyCursor = TypeVar("AnyCursor")


class _Work(NamedTuple):
    cause: str
    scope: Scope
    request: dg.RunRequest


class _WorkCursor(msgspec.Struct):
    attempts: dict[str, int] = {}
    """It counts the runs for each cause. Unlike a run key, a cause is forgotten once it is gone."""
    catch_up_run: str = ""
    """It names the last catch-up that was acted on."""


def daily_schedule(dataset: Dataset, ingest_job: Any) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=identifier(dataset.name, "daily"),
        description="Ingests, and looks for symbols that were missing.",
        job=ingest_job,
        cron_schedule=dataset.workspace.settings.automation.schedule,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def new_input_sensor(dataset: Dataset, ingest_job: Any) -> dg.SensorDefinition:
    name = dataset.name

    @dg.sensor(
        name=identifier(name, "new_input"),
        description="Lists the input, and starts ingestion when a file is new or has changed.",
        job=ingest_job,
        minimum_interval_seconds=dataset.workspace.settings.automation.poll_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_input(context: dg.SensorEvaluationContext, hang_assets_store: HangAssetsStore) -> dg.SensorResult:
        dataset = hang_assets_store.dataset(name)
        unfinished = dg.RunsFilter(job_name=identifier(name, INGEST_JOB), statuses=UNFINISHED)
        if context.instance.get_runs(unfinished, limit=1) or is_command_at_work(dataset.store):
            return dg.SensorResult(skip_reason="The input is being read already.")
        request = dg.RunRequest(
            run_config=dg.RunConfig({identifier(name, INPUT_ASSET): IngestConfig(look_for_symbols=False)})
        )
        due = [_Work(cause, "ingestion", request)] if (cause := ingestion_cause(dataset)) else []
        cursor = read_cursor(context, _WorkCursor())
        return _result(cursor, due, _untried(dataset, cursor, due), _TRIED if due else "No input is new.")

    return new_input


def follow_up_sensor(dataset: Dataset, jobs: Sequence[Any]) -> dg.SensorDefinition:
    name = dataset.name

    @dg.sensor(
        name=identifier(name, "follow_up"),
        description="Once nothing else is under way, builds the recent days that are out of date, then the rollups.",
        jobs=jobs,
        minimum_interval_seconds=min(dataset.workspace.settings.automation.poll_seconds, FOLLOW_UP_SECONDS),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def follow_up(context: dg.SensorEvaluationContext, hang_assets_store: HangAssetsStore) -> dg.SensorResult:
        dataset, cursor = hang_assets_store.dataset(name), read_cursor(context, _WorkCursor())
        if is_busy(context.instance, dataset):
            return dg.SensorResult(skip_reason="Waiting for the work that is under way.")
        update_build_dates(context.instance, dataset)
        days = due_days(dataset)
        if (catch_up := _latest_catch_up(context.instance, dataset)) != cursor.catch_up_run:
            cursor = _WorkCursor({day.cause: 0 for day in days}, catch_up)
        old = [day for day in days if day.is_too_old and day.cause not in cursor.attempts]
        due = [_day_work(dataset, day) for day in days if day not in old]
        untried = _untried(dataset, cursor, due)
        if not untried and (cause := rollups_cause(dataset)):
            due.append(_Work(cause, "rollups", dg.RunRequest(job_name=identifier(name, ROLLUP_JOB))))
            untried = _untried(dataset, cursor, due[-1:])
        idle = [_TRIED] if due else []
        idle += [_old_days_text(dataset, old)] if old else []
        return _result(cursor, due, untried, " ".join(idle) or "Everything is up to date.")

    return follow_up


def catch_up_job(dataset: Dataset) -> dg.JobDefinition:
    name = dataset.name

    @dg.op(name=identifier(name, "ask_for_all_days"))
    def ask_for_all_days(context: dg.OpExecutionContext, hang_assets_store: HangAssetsStore) -> None:
        days = [(str(day.date), day.reason) for day in due_days(hang_assets_store.dataset(name))]
        context.add_output_metadata({"to be built": table(("build date", "why"), days)})

    @dg.job(name=identifier(name, CATCH_UP_JOB), executor_def=dg.in_process_executor)
    def catch_up() -> None:
        """Have the follow-up sensor build every day that is out of date, however old, or that has failed."""
        ask_for_all_days()

    return catch_up


def _latest_catch_up(instance: dg.DagsterInstance, dataset: Dataset) -> str:
    succeeded = dg.RunsFilter(job_name=identifier(dataset.name, CATCH_UP_JOB), statuses=[dg.DagsterRunStatus.SUCCESS])
    return next((run.run_id for run in instance.get_runs(succeeded, limit=1)), "")


def _day_work(dataset: Dataset, day: DueDay) -> _Work:
    job = identifier(dataset.name, DAY_JOB)
    return _Work(
        day.cause, day.date, dg.RunRequest(job_name=job, partition_key=str(day.date), tags={REASON_TAG: day.reason})
    )


def _old_days_text(dataset: Dataset, days: Sequence[DueDay]) -> str:
    named = ", ".join(f"{day.date} ({day.reason})" for day in days[-_NAMED_DAYS:])
    more = f" and {len(days) - _NAMED_DAYS} earlier" if len(days) > _NAMED_DAYS else ""
    job = identifier(dataset.name, CATCH_UP_JOB)
    return f"Out of date, but past max_age_days: {named}{more}. To build them, launch the job {job}."


def _untried(dataset: Dataset, cursor: _WorkCursor, due: Sequence[_Work]) -> list[_Work]:
    """Choose the work that is worth a run. Nothing is under way, so whatever was requested before has ended."""
    untried = []
    for work in due:
        attempts, log = cursor.attempts.get(work.cause, 0), read_run_log(dataset.store, work.scope)
        # An input that cannot be read stays due though its run went well, and has an alert of its own.
        was_lost = log.faults if work.scope == "ingestion" else True
        if not attempts or (was_lost and not log.met_an_error and attempts < MOST_ATTEMPTS):
            untried.append(work)
        elif was_lost and not log.faults:
            record_lost_run(dataset.store, work.scope, None, f"it was stopped {attempts} times before it finished")
    return untried


def _result(cursor: _WorkCursor, due: Sequence[_Work], untried: Sequence[_Work], idle: str) -> dg.SensorResult:
    started = {work.cause for work in untried}
    cursor.attempts = {work.cause: cursor.attempts.get(work.cause, 0) + (work.cause in started) for work in due}
    requests = [work.request for work in untried]
    return dg.SensorResult(
        requests, skip_reason=None if requests else idle, cursor=msgspec.json.encode(cursor).decode()
    )


def read_cursor(context: dg.SensorEvaluationContext, blank: AnyCursor) -> AnyCursor:
    """Decode the sensor's cursor. It only spares repeated work, so one that cannot be decoded is dropped."""
    try:
        return msgspec.json.decode(context.cursor or "", type=type(blank))
    except msgspec.DecodeError:
        return blank
