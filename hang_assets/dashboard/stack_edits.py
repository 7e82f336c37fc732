"""A run of stacks, each told as an edit of the one before. Neighbours share most frames, so there is far less to do."""

from dataclasses import dataclass

import numpy as np

from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import Ints
from hang_assets.stacks.ragged import Ragged


@dataclass(frozen=True)
class StackEdits:
    shared: Ints
    """How many frames to keep of the stack before, from its root."""
    added: Ragged
    """The nodes that follow those, callers first."""


def stack_edits(prefix: Ints, groups: Ragged) -> StackEdits:
    """`groups` holds each stack's last node in the tree of `prefix`. The first of a group starts from nothing."""
    nodes, before = groups.values, np.roll(groups.values, 1)
    before[groups.starts] = ROOT
    depths = _levels(prefix)
    shared = depths[_last_shared(prefix, nodes, before)]
    return StackEdits(shared, _last_nodes(prefix, nodes, depths[nodes] - shared))


def _levels(prefix: Ints) -> Ints:
    """A tree's nodes come level by level, in the order of their prefixes."""
    starts = [ROOT, ROOT + 1]
    while starts[-1] < len(prefix):
        starts.append(int(prefix.searchsorted(prefix.dtype.type(starts[-1]))))
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def _last_shared(prefix: Ints, a: Ints, b: Ints) -> Ints:
    """The deepest node above both of each pair. The later of two nodes cannot be it, so that one steps up."""
    early, late = np.minimum(a, b), np.maximum(a, b)
    found, rows = early, np.arange(len(a))
    while len(going := np.flatnonzero((early != late) & (early != ROOT))):
        rows, early, above = rows[going], early[going], prefix.take(late[going])
        early, late = np.minimum(early, above), np.maximum(early, above)
        found[rows] = early
    return found


def _last_nodes(prefix: Ints, nodes: Ints, lengths: Ints) -> Ragged:
    """The given number of nodes on the way down to each node."""
    paths = Ragged.of(lengths, np.empty(lengths.sum(), np.int32))
    for rows, slab in paths.slabs():
        # With the longest first, those that have a further step are always the first so many.
        order = np.argsort(-slab.lengths)
        own, positions = nodes[rows][order], slab.ends[order]
        for going in (len(slab) - np.cumsum(np.bincount(slab.lengths))[:-1]).tolist():
            own, positions = own[:going], positions[:going] - 1
            slab.values[positions] = own
            own = prefix.take(own)
    return paths
