"""Replay heaptrack's files, interpreted or raw, as a stream: memory follows live blocks and stacks, not events.

File versions 1 to 3 are read. Every allocation is recorded, so all measures are exact, and a `realloc` is a free and an
allocation. Inlined functions are frames of their own. An interpreted file has no module bases, so code without a name
keeps only the last three digits of its address, which are the same in every run.
"""

from hang_assets.sources.profilers.heaptrack.reader import read

__all__ = ["read"]
