"""The Firefox Profiler's two formats: Gecko, which Firefox writes, and processed, which its viewer and samply write."""

from hang_assets.sources.profilers.firefox.reader import read

__all__ = ["read"]
