# The Dagster instance that every service shares. compose.yaml sets the variables.
telemetry:
  enabled: false

nux:
  enabled: false

storage:
  postgres:
    postgres_db:
      # SQLAlchemy's default driver is psycopg 3, which dagster-postgres does not install.
      scheme: postgresql+psycopg2
      hostname: { env: POSTGRES_HOST }
      port: { env: POSTGRES_PORT }
      username: dagster
      password: { env: POSTGRES_PASSWORD }
      db_name: dagster

run_coordinator:
  module: dagster
  class: QueuedRunCoordinator
  config:
    max_concurrent_runs: { env: MAX_RUNS }

# One run, which is one build date, is one Celery task.
run_launcher:
  module: hang_assets.orchestration.cluster
  class: WatchfulCeleryRunLauncher
  config:
    broker: { env: CELERY_BROKER_URL }
    backend: { env: CELERY_RESULT_BACKEND }

run_monitoring:
  enabled: true
  poll_interval_seconds: 15
  # A run that no worker takes is failed, so that someone hears of it.
  start_timeout_seconds: 1800
  max_runtime_seconds: 21600
  # A run in one process cannot be resumed; it is retried instead.
  max_resume_run_attempts: 0

run_retries:
  enabled: true
  max_retries: 2
  # A failed check would only fail again.
  retry_on_asset_or_op_failure: false

# Steps log through Dagster into Postgres. Captured output would stay on the worker, where the UI cannot see it.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

python_logs:
  managed_python_loggers:
    - hang_assets
  python_log_level: INFO

retention:
  schedule:
    purge_after_days: 90
  sensor:
    purge_after_days:
      skipped: 7
      failure: 90
      success: 90
