"""Readers for profiler output: V8, HPROF, Perfetto heap profiles, heaptrack and folded stacks.

Each gives a `Profile` with its stacks whole. Trimming, dating and storing them belong elsewhere.
"""

from hang_assets.sources.profilers.formats import read_hprof_recording, read_profile
from hang_assets.sources.profilers.measures import MEASURES, UNIT_BY_MEASURE

__all__ = ["MEASURES", "UNIT_BY_MEASURE", "read_hprof_recording", "read_profile"]
