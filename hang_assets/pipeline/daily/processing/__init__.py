"""`processed_profile`: from a day's raw stacks to each thread's signatures."""

from hang_assets.pipeline.daily.processing.processed_profile import build_processed_profile

__all__ = ["build_processed_profile"]
