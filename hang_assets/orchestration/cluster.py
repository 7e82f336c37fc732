"""Launch runs on a cluster, as deploy/ does. This needs the extra `cluster`."""

import dagster as dg
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG

SECONDS_TO_ANSWER = 10
ATTEMPTS = 2


class WatchfulCeleryRunLauncher(CeleryRunLauncher):
    """This launcher notices when a whole worker is lost.

    Celery's launcher reads a task's last recorded state, and a worker that dies leaves that at STARTED for ever.
    Mistaking a slow worker for a dead one is safe: the retry waits for the day's lock.
    """

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        task_id = run.tags.get(DAGSTER_CELERY_TASK_ID_TAG)
        if task_id is None:  # The tag is added just after the task is sent.
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        task = self.celery.backend.get_task_meta(task_id)
        if task["status"] != "STARTED":
            return super().check_run_worker_health(run)
        worker = task["result"]["hostname"]
        inspection = self.celery.control.inspect([worker], timeout=SECONDS_TO_ANSWER)
        # A worker that has restarted under the same name answers, but without the task.
        if any(task_id in (inspection.query_task(task_id) or {}).get(worker, {}) for _ in range(ATTEMPTS)):
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        return CheckRunHealthResult(WorkerStatus.FAILED, f"The worker {worker} is gone.")
