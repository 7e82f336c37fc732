"""Keep running totals by stack, from which every heaptrack measure is read."""

from collections import defaultdict
from dataclasses import dataclass

MEASURES = ("live", "peak", "allocated", "allocations")


@dataclass(slots=True)
class _Account:
    live_bytes: int = 0
    live_blocks: int = 0
    allocated_bytes: int = 0
    allocations: int = 0


class HeapLedger:
    def __init__(self) -> None:
        self._accounts: defaultdict[int, _Account] = defaultdict(_Account)
        self._live_bytes = 0
        self._peak_bytes = 0
        # What the stacks that have changed since the peak held at it. Copying every account at each new peak
        # would take quadratic time for a heap that keeps growing.
        self._held_at_peak: dict[int, tuple[int, int]] = {}

    def allocate(self, size: int, stack: int) -> None:
        account = self._change(stack, size, 1)
        account.allocated_bytes += size
        account.allocations += 1
        if self._live_bytes > self._peak_bytes:
            self._peak_bytes = self._live_bytes
            self._held_at_peak.clear()

    def free(self, size: int, stack: int) -> None:
        self._change(stack, -size, -1)

    def weights(self, measure: str) -> dict[int, tuple[int, int]]:
        """Return the weight of each stack that has any, and the number of blocks behind it."""
        accounts = self._accounts.items()
        if measure == "allocations":
            weights = {stack: (account.allocations, account.allocations) for stack, account in accounts}
        elif measure == "allocated":
            weights = {stack: (account.allocated_bytes, account.allocations) for stack, account in accounts}
        else:
            weights = {stack: (account.live_bytes, account.live_blocks) for stack, account in accounts}
        if measure == "peak":
            weights.update(self._held_at_peak)
        return {stack: (weight, blocks) for stack, (weight, blocks) in weights.items() if weight}

    def _change(self, stack: int, size: int, blocks: int) -> _Account:
        account = self._accounts[stack]
        if stack not in self._held_at_peak:
            self._held_at_peak[stack] = account.live_bytes, account.live_blocks
        if size:  # An empty block is an allocation, but the register never holds it.
            account.live_bytes += size
            account.live_blocks += blocks
            self._live_bytes += size
        return account
