"""Sum over a call tree, by node and by function, in a few passes whatever the depth of its stacks.

Signatures are in dictionary order and nodes are depth first, so the stacks that pass through a node are a run of them:

    main              signatures 0 to 2
    ├─ load           0 and 1
    │  └─ parse       1
    └─ save           2

A node's sum is then the difference between two running totals.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import Ints, Mask, Numbers, run_starts, stable_order


@dataclass(frozen=True)
class TreeSums:
    prefix: Ints
    function: Ints
    node_of_signature: Ints
    id_of_function: Ints
    """It numbers the distinct ids. Several spellings of a function share one."""

    @cached_property
    def is_outermost(self) -> Mask:
        """It marks the nodes that have no node of the same id above them, so that recursion counts once."""
        marks = np.zeros(len(self.prefix), np.bool_)
        marks[self._outermost] = True
        return marks

    @cached_property
    def ids(self) -> Ints:
        """These are the numbers of the ids that the tree has, in order."""
        return self._outermost_ids[self._first_of_each_id]

    def depths(self) -> Ints:
        """A node's depth is the number of earlier nodes whose callees have not ended yet."""
        ended = np.cumsum(np.bincount(self._last_below, minlength=len(self.prefix)))
        depths: Ints = np.arange(len(self.prefix)) - np.append(0, ended[:-1])
        return depths

    def by_node(self, by_signature: Numbers) -> Numbers:
        return _run_sums(by_signature, *self._runs)

    def by_id(self, by_signature: Numbers) -> Numbers:
        """Sum the stacks that hold each of `ids`."""
        return np.add.reduceat(_run_sums(by_signature, *self._outermost_runs), self._first_of_each_id)

    @cached_property
    def _last_below(self) -> Ints:
        """Find the last node of each subtree, by following last callees twice as far on each pass."""
        last = np.arange(len(self.prefix))
        np.maximum.at(last, self.prefix[ROOT + 1 :], np.arange(ROOT + 1, len(last)))
        while not np.array_equal(further := last.take(last), last):
            last = further
        return last

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """Find each node's first signature, and the one after its last."""
        firsts = np.repeat(np.arange(len(self.node_of_signature)), np.diff(self.node_of_signature, prepend=ROOT - 1))
        return firsts, firsts.take(self._last_below) + 1

    @cached_property
    def _outermost(self) -> Ints:
        """List those nodes in order of id."""
        ids = self.id_of_function.take(self.function[ROOT + 1 :]).astype(np.int64)
        order = stable_order(ids)
        nodes, offsets = order + (ROOT + 1), ids.take(order) * len(self.prefix)
        reached = np.maximum.accumulate(offsets + self._last_below.take(nodes))
        outermost: Ints = nodes[offsets + nodes > np.append(ROOT, reached)[:-1]]
        return outermost

    @cached_property
    def _outermost_runs(self) -> tuple[Ints, Ints]:
        firsts, ends = self._runs
        return firsts.take(self._outermost), ends.take(self._outermost)

    @cached_property
    def _outermost_ids(self) -> Ints:
        return self.id_of_function.take(self.function.take(self._outermost))

    @cached_property
    def _first_of_each_id(self) -> Ints:
        return np.flatnonzero(run_starts(self._outermost_ids))


def _run_sums(values: Numbers, firsts: Ints, ends: Ints) -> Numbers:
    running = np.append(0, np.cumsum(values))
    sums: Numbers = running.take(ends) - running.take(firsts)
    return sums
