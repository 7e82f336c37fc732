"""Read the Firefox Profiler's formats: Gecko, from Firefox, and processed, from its viewer and samply."""

from hang_assets.sources.profilers.firefox.reader import read

__all__ = ["read"]
