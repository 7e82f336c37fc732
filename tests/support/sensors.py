"""The sensors, ticked by hand against a real instance, with the runs that they request executed in turn."""

import dagster as dg

from hang_assets.orchestration.activity import PARTITION_TAG
from hang_assets.orchestration.defs.factory import store_definitions
from hang_assets.orchestration.local.instance import open_instance
from tests.support.pings import DATE

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Daemon:
    def __init__(self, dataset, config=None):
        self.instance = open_instance(dataset.workspace.store)
        self.definitions = store_definitions(dataset.workspace.store.root, config)
        self.prefix, self.cursors = dataset.name, {}

    def tick(self, name):
        sensor = self.definitions.resolve_sensor_def(f"{self.prefix}_{name}")
        with dg.build_sensor_context(
            cursor=self.cursors.get(name),
            instance_ref=self.instance.get_ref(),
            definitions=self.definitions,
            resources=self.definitions.resources,
        ) as context:
            tick = sensor.evaluate_tick(context)
        self.cursors[name] = tick.cursor or self.cursors.get(name)
        return tick

    def execute(self, job, config=None, **options):
        job = self.definitions.resolve_job_def(job)
        return job.execute_in_process(QUIET | (config or {}), self.instance, raise_on_error=False, **options)

    def work(self):
        """What was run until the sensors fell silent."""
        done = []
        while requests := self.tick("new_input").run_requests or self.tick("follow_up").run_requests:
            for request in requests:
                job = request.job_name or f"{self.prefix}_ingest"
                options = {"partition_key": request.partition_key, "asset_selection": request.asset_selection}
                self.execute(job, request.run_config, tags=request.tags, **options)
                done.append(request.partition_key or job.removeprefix(f"{self.prefix}_"))
            assert len(done) < 10, done
        return done

    def add_run(self, status, **tags):
        run = dg.DagsterRun("firefox_day", status=status, tags={PARTITION_TAG: DATE} | tags)
        return self.instance.add_run(run)
