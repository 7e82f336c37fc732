"""Follow stacks that are stored as links from callee to caller, as V8 and heaptrack store them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from hang_assets.sources.profilers.weighing.frames import UNKNOWN
from hang_assets.sources.profilers.weighing.tally import check_size
from hang_assets.stacks.profile import Frame


@dataclass
class NodeTree:
    frames: dict[int, tuple[Frame, ...]] = field(default_factory=dict)
    """Each node adds these to its parent's stack, innermost first: none for a root, several if inlined."""
    parents: dict[int, int] = field(default_factory=dict)

    def stacks(self, nodes: Collection[int]) -> Iterator[tuple[int, tuple[Frame, ...]]]:
        """Yield each node with its stack, root first. A tree that is too large is refused before any stack is built."""
        depths: dict[int, int] = {}
        frames_in_all = 0
        for node in nodes:
            depth = self._depth(node, depths)
            frames_in_all += depth
            check_size(depth, frames_in_all)
        for node in nodes:
            yield node, self._stack(node)

    def _depth(self, leaf: int, depths: dict[int, int]) -> int:
        unmeasured = []
        node: int | None = leaf
        while node is not None and node not in depths:
            unmeasured.append(node)
            check_size(len(unmeasured))
            node = self.parents.get(node)
        depth = 0 if node is None else depths[node]
        for node in reversed(unmeasured):
            depth = depths[node] = depth + len(self.frames.get(node, (UNKNOWN,)))
        return depth

    def _stack(self, leaf: int) -> tuple[Frame, ...]:
        stack: list[Frame] = []
        node: int | None = leaf
        while node is not None:
            stack += self.frames.get(node, (UNKNOWN,))
            node = self.parents.get(node)
        return tuple(reversed(stack))
