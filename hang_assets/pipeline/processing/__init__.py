"""`processed_profile`: from a day's raw stacks to each thread's signatures."""

from hang_assets.pipeline.processing.processed_profile import build_processed_profile, read_thread_profile

__all__ = ["build_processed_profile", "read_thread_profile"]
