"""Read V8's profiles: .cpuprofile old and new, the CPU profiles inside Chrome traces, and .heapprofile."""

from hang_assets.sources.profilers.v8.reader import read

__all__ = ["read"]
