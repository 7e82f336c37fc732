"""Mark the hangs of clients that send far more of one hotspot than all others. Findings leave them out."""

import numpy as np

from hang_assets.stacks.columns import Ints, Mask, encode_rows, run_starts

FEWEST_CLIENTS = 20
"""With fewer on a day, they are a team's own machines. None of them is an accident, and each recording counts apart."""
FEWEST_HANGS = 10
SIGMAS = 3
MOST_CLIENTS = 5
"""At most so many are loud in one hotspot and platform. More are no accident, and count."""


def loud_hangs(group_of_hang: Ints, sender_of_hang: Ints) -> Mask:
    """A group's busiest senders are loud if each sent more than SIGMAS standard deviations of the sum of the rest."""
    pair_of_hang, examples = encode_rows(group_of_hang, sender_of_hang)
    counts, groups = np.bincount(pair_of_hang), group_of_hang[examples]
    busy = np.flatnonzero(counts >= FEWEST_HANGS)
    busy = busy[np.lexsort((-counts[busy], groups[busy]))]
    firsts = np.maximum.accumulate(np.where(run_starts(groups[busy]), np.arange(len(busy)), 0))
    ranks, squares = np.arange(len(busy)) - firsts, counts[busy] ** 2
    busier = np.cumsum(squares) - (np.cumsum(squares) - squares)[firsts]
    rest = np.bincount(groups, counts**2)[groups[busy]] - busier
    # The cut goes by count, so that senders with equal counts fare alike in whatever order they came.
    stands_out = busy[(squares > SIGMAS**2 * rest) & (ranks < MOST_CLIENTS)]
    least = np.full(int(groups.max(initial=0)) + 1, np.iinfo(np.int64).max)
    np.minimum.at(least, groups[stands_out], counts[stands_out])
    loud: Mask = (counts >= least[groups])[pair_of_hang]
    return loud
