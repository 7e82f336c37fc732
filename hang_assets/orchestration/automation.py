"""What keeps a dataset up to date: a schedule and a sensor start ingestion, and another sensor does what follows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dagster as dg
import msgspec

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration import metadata
from hang_assets.orchestration.activity import UNFINISHED, is_busy
from hang_assets.orchestration.daily_assets import INGESTED_TAG
from hang_assets.orchestration.run_lock import is_command_at_work
from hang_assets.orchestration.steps import DAY_JOB, INGEST_JOB, ROLLUP_JOB, identifier
from hang_assets.pipeline.ingestion import ingest
from hang_assets.planning.days import DueDay, due_days, is_too_old, look_for_symbols, remove_emptied_days
from hang_assets.planning.input import ingestion_cause
from hang_assets.planning.rollups import rollups_cause
from hang_assets.warehouse.run_log import logged_step
from hang_assets.warehouse.workspace import Dataset

REASON_TAG = "hang-assets/reason"
FOLLOW_UP_SECONDS = 10

Reopen = Callable[[], Dataset]
"""The dataset with its settings as they now stand. Definitions outlive the settings that they were loaded with."""


class IngestConfig(dg.Config):
    look_for_symbols: bool = True


def ingest_job(dataset: Dataset) -> dg.JobDefinition:
    @dg.op(name=identifier(dataset.name, "read_input"))
    def read_input(context: dg.OpExecutionContext, config: IngestConfig) -> None:
        try:
            with logged_step(dataset.store, "ingestion", INGEST_JOB, context.run.run_id):
                ingested = ingest(dataset)
            remove_emptied_days(dataset)
            with_symbols = (
                look_for_symbols(
                    dataset, [d for d in dataset.manifest().days if not is_too_old(dataset, d)], context.run.run_id
                )
                if config.look_for_symbols
                else []
            )
        except (HangAssetsError, OSError) as error:
            raise dg.Failure(str(error)) from None
        context.add_output_metadata(
            {
                "files read": ingested.files,
                "lines quarantined": ingested.quarantined,
                "unreadable": metadata.table(("file", "cause"), list(ingested.unreadable.items())),
                "days with new symbols": metadata.table(("build date",), [(str(date),) for date in with_symbols]),
            }
        )

    return dg.GraphDefinition(name=identifier(dataset.name, INGEST_JOB), node_defs=[read_input]).to_job(
        description="Parse new input, and look for symbols that were missing. The days that change are built next.",
        executor_def=dg.in_process_executor,
        resource_defs={"io_manager": dg.mem_io_manager},
    )


def daily_schedule(dataset: Dataset, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=identifier(dataset.name, "daily"),
        description="Ingests, and looks for symbols that were missing.",
        job=job,
        cron_schedule=dataset.workspace.settings.automation.schedule,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def new_input_sensor(dataset: Dataset, reopen: Reopen, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(
        name=identifier(dataset.name, "new_input"),
        description="Lists the input, and starts ingestion when a file is new or has changed.",
        job=job,
        minimum_interval_seconds=dataset.workspace.settings.automation.poll_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_input(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        dataset = reopen()
        ingesting = context.instance.get_runs(dg.RunsFilter(job_name=job.name, statuses=UNFINISHED), limit=1)
        if ingesting or is_command_at_work(dataset.store):
            return dg.SkipReason("The input is being read already.")
        cause = ingestion_cause(dataset)
        config = dg.RunConfig({job.nodes[0].name: IngestConfig(look_for_symbols=False)})
        return _once_each(context, {cause: dg.RunRequest(run_config=config)} if cause else {}, "No input is new.")

    return new_input


def follow_up_sensor(dataset: Dataset, reopen: Reopen, jobs: Sequence[Any]) -> dg.SensorDefinition:
    @dg.sensor(
        name=identifier(dataset.name, "follow_up"),
        description="Once nothing else is under way, builds the recent days that are out of date, then the rollups.",
        jobs=jobs,
        minimum_interval_seconds=min(dataset.workspace.settings.automation.poll_seconds, FOLLOW_UP_SECONDS),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def follow_up(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        dataset = reopen()
        if is_busy(context.instance, dataset):
            return dg.SkipReason("Waiting for the work that is under way.")
        due = {f"{day.date} {day.cause}": _day_request(dataset, day) for day in due_days(dataset) if not day.is_too_old}
        if due.keys() <= _attempted(context) and (cause := rollups_cause(dataset)):
            due[cause] = dg.RunRequest(job_name=identifier(dataset.name, ROLLUP_JOB))
        return _once_each(context, due, "Everything is up to date.")

    return follow_up


def _day_request(dataset: Dataset, day: DueDay) -> dg.RunRequest:
    return dg.RunRequest(
        job_name=identifier(dataset.name, DAY_JOB),
        partition_key=str(day.date),
        tags={INGESTED_TAG: "true", REASON_TAG: day.reason},
    )


def _once_each(
    context: dg.SensorEvaluationContext, due: Mapping[str, dg.RunRequest], idle: str
) -> dg.SensorResult | dg.SkipReason:
    """Request the run for each cause that the cursor lacks. Unlike a run key, a cause is forgotten once it is gone."""
    attempted = _attempted(context)
    requests = [request for cause, request in due.items() if cause not in attempted]
    context.update_cursor(msgspec.json.encode(sorted(due)).decode())
    if requests:
        return dg.SensorResult(requests)
    return dg.SkipReason(
        "What is left has been tried. It is tried again tomorrow, or when it changes." if due else idle
    )


def _attempted(context: dg.SensorEvaluationContext) -> set[str]:
    return msgspec.json.decode(context.cursor or "[]", type=set[str])
