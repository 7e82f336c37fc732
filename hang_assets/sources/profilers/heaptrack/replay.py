"""Raw and interpreted files share hexadecimal fields, a tree of stacks and a ledger."""

from collections.abc import Callable

from hang_assets.sources.profilers.heaptrack.ledger import HeapLedger
from hang_assets.sources.profilers.weighing.call_tree import NodeTree
from hang_assets.stacks.profile import Frame

ROOT = 0


class HeapReplay:
    """A handler takes a line after its type letter, and raises ValueError or LookupError if it is damaged."""

    def __init__(self, strings_have_lengths: bool) -> None:
        self.tree = NodeTree(frames={ROOT: ()})
        self.ledger = HeapLedger()
        self.handlers: dict[str, Callable[[str], None]] = {}
        self._strings_have_lengths = strings_have_lengths

    def _add_node(self, frames: tuple[Frame, ...], parent: int) -> None:
        node = len(self.tree.frames)
        self.tree.parents[node] = self._defined_node(parent)
        self.tree.frames[node] = frames

    def _defined_node(self, node: int) -> int:
        if node not in self.tree.frames:
            raise LookupError(node)
        return node

    def _whole_string(self, fields: str) -> str:
        return (fields.partition(" ")[2] if self._strings_have_lengths else fields).rstrip()


def parse_numbers(fields: str) -> list[int]:
    if "-" in fields:
        raise ValueError(fields)
    return [int(field, 16) for field in fields.split()]
