"""Assets, checks, jobs, schedules and sensors. The only package that imports dagster; the work is in `pipeline`."""

import warnings

# Checks with a status for each partition are a preview feature, and the whole design relies on them.
warnings.filterwarnings("ignore", message=".*partitions_def on an Asset.*", module=r"(dagster|hang_assets)\b")
