"""`processed_profile` turns raw stacks into each thread's signatures.

`processed_profile.py` does this for a day in the warehouse, and `profiles.py` for profiles in memory. Both describe
their work as a `Job`, and the other modules know nothing else.
"""

from hang_assets.pipeline.daily.processing.processed_profile import build_processed_profile

__all__ = ["build_processed_profile"]
