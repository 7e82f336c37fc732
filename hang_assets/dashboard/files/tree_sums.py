"""Sum over a call tree, by node and by function, in a few passes whatever the depth of its stacks.

Signatures are in dictionary order, so the stacks that pass through a node are a run of them:

    main              signatures 0 to 2
    ├─ load           0 and 1
    │  └─ parse       1
    └─ save           2

A node's sum is then the difference between two running totals.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import Ints, Mask, Numbers, sum_by


@dataclass(frozen=True)
class TreeSums:
    prefix: Ints
    """Nodes come level by level, in the order of their prefixes."""
    function: Ints
    node_of_signature: Ints
    function_ids: Ints
    """There is one for each function. Several spellings may share it."""

    @cached_property
    def ids(self) -> Ints:
        """These are the distinct ids, in order."""
        return np.unique(self.function_ids)

    @cached_property
    def id_of_node(self) -> Ints:
        """This is a row of `ids`. The root has one past the last."""
        return np.append(self.ids.searchsorted(self.function_ids), len(self.ids)).take(self.function)

    @cached_property
    def is_outermost(self) -> Mask:
        """It marks the nodes that have no node of the same function above them, so that recursion counts once."""
        firsts, ends = self._runs
        offsets = self.id_of_node * (len(self.node_of_signature) + 1)
        order = np.argsort(offsets + firsts, kind="stable")
        reached = np.maximum.accumulate((offsets + ends)[order])
        marks = np.ones(len(order), np.bool_)
        marks[order[1:]] = (offsets + firsts)[order[1:]] >= reached[:-1]
        marks[ROOT] = False
        return marks

    def callee_counts(self) -> Ints:
        return np.bincount(self.prefix[ROOT + 1 :], minlength=len(self.prefix))

    def by_node(self, by_signature: Numbers) -> Numbers:
        firsts, ends = self._runs
        running = np.append(0, np.cumsum(by_signature))
        sums: Numbers = running.take(ends) - running.take(firsts)
        return sums

    def by_function(self, by_node: Numbers) -> Numbers:
        """Sum the stacks that hold each of `ids`."""
        return sum_by(self.id_of_node, by_node * self.is_outermost, len(self.ids) + 1)[:-1]

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """Find each node's first signature, and the one after its last."""
        signatures = np.arange(len(self.node_of_signature))
        firsts, ends = np.full(len(self.prefix), len(signatures)), np.zeros(len(self.prefix), np.int64)
        firsts[self.node_of_signature], ends[self.node_of_signature] = signatures, signatures + 1
        starts = [ROOT + 1]
        while starts[-1] < len(self.prefix):
            starts.append(int(self.prefix.searchsorted(self.prefix.dtype.type(starts[-1]))))
        for end, start in pairwise(reversed(starts)):
            np.minimum.at(firsts[:start], self.prefix[start:end], firsts[start:end])
            np.maximum.at(ends[:start], self.prefix[start:end], ends[start:end])
        return firsts, ends
