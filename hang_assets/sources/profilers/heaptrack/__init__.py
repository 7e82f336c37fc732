"""Replay heaptrack's files, interpreted or raw, as a stream: memory follows live blocks and stacks, not events."""

from hang_assets.sources.profilers.heaptrack.reader import read

__all__ = ["read"]
