"""Read what profilers write. Each format is one module or package here, and one row in `registry`.

A reader gives a `Profile` with its stacks whole. Trimming, dating and storing them belong elsewhere.
"""

from hang_assets.sources.profilers.registry import read_hprof_recording, read_profile

__all__ = ["read_hprof_recording", "read_profile"]
