"""This is Dagster's entry point. HANG_ASSETS_OUT and HANG_ASSETS_CONFIG stand in for `--out` and `--config`."""

from hang_assets.orchestration.defs.factory import standalone_definitions

defs = standalone_definitions()
