"""The allocation register knows which blocks are live, how large each is, and where it was allocated."""

from collections.abc import Iterator

from hang_assets.errors import UnreadableInputError

CAPACITY = 20_000_000

Block = tuple[int, int]
"""A block is a size in bytes, and the context that allocated it."""


class AllocationRegister:
    """The register maps addresses to blocks. The room of a removed block is used again."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._blocks: dict[int, Block] = {}

    def insert(self, address: int, size: int, context: int) -> Block | None:
        """Record a block, unless its size is zero. Return the block that it replaces at this address, if any."""
        if not size:
            return None
        replaced = self.get(address)
        if replaced is None and len(self._blocks) >= self._capacity:
            raise UnreadableInputError(
                f"more than {self._capacity:,} blocks are live at once; use heaptrack's interpreted file instead"
            )
        self._blocks[address] = size, context
        return replaced

    def remove(self, address: int) -> Block | None:
        """Forget the block and return it. Do nothing for an address that is not live."""
        return self._blocks.pop(address, None)

    def get(self, address: int) -> Block | None:
        return self._blocks.get(address)

    def __iter__(self) -> Iterator[tuple[int, Block]]:
        return iter(self._blocks.items())
