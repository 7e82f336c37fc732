# Hang Assets copies this into OUT/dagster once. Edit the copy to suit a deployment.

# This keeps all runs' events in one SQLite database. To use another database, add `storage`.
instance_class:
  module: hang_assets.orchestration.local.databases
  class: LocalInstance

telemetry:
  enabled: false

nux:
  enabled: false

# A day uses every core by itself, so more runs at once would only use more memory.
concurrency:
  runs:
    max_concurrent_runs: 2

# Steps log through Dagster, and capturing their output would start two more processes for each run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

python_logs:
  managed_python_loggers:
    - hang_assets
  python_log_level: INFO
