"""This package makes sample pings, symbols and profiles for the demo and the benchmark. Their users are invented."""

from hang_assets.demo.causes import FIXED_FUNCTION, HOSTILE_FUNCTION, REGRESSED_FUNCTION
from hang_assets.demo.heap import LEAKING_FUNCTION, write_heap_profiles
from hang_assets.demo.notes import FROZEN_FUNCTION, write_notes
from hang_assets.demo.pings import Story, write_pings

__all__ = [
    "FIXED_FUNCTION",
    "FROZEN_FUNCTION",
    "HOSTILE_FUNCTION",
    "LEAKING_FUNCTION",
    "REGRESSED_FUNCTION",
    "Story",
    "write_heap_profiles",
    "write_notes",
    "write_pings",
]
