"""Only this package imports dagster. It has the assets, checks, jobs and sensors; their work is in `pipeline`."""

import warnings

# Checks with a status for each partition are a preview feature, and the whole design relies on them.
warnings.filterwarnings("ignore", message=".*partitions_def on an Asset.*", module=r"(dagster|hang_assets)\b")
