"""For each function and platform, sum the weight and count of the stacks that hold it."""

from typing import NamedTuple

import numpy as np

from hang_assets.stacks.columns import Floats, Ints, encode_rows, numbers, run_starts, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import ThreadProfile


class InclusiveSums(NamedTuple):
    keys: Ints
    """These are sorted. A key is a function's number times the number of platforms, plus the platform's."""
    weights: Ints
    counts: Floats

    @staticmethod
    def empty() -> "InclusiveSums":
        return InclusiveSums(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    def plus(self, other: "InclusiveSums") -> "InclusiveSums":
        keys = np.append(self.keys, other.keys)
        weights, counts = np.append(self.weights, other.weights), np.append(self.counts, other.counts)
        # A stable sort merges two sorted runs in one pass.
        order = np.argsort(keys, kind="stable")
        is_first = run_starts(keys[order])
        rows, firsts = np.cumsum(is_first) - 1, order[is_first]
        sums = (sum_by(rows, own[order], len(firsts)) for own in (weights, counts))
        return InclusiveSums(keys[firsts], *sums)

    def at(self, keys: Ints) -> "InclusiveSums":
        """Return the same sums for more keys, among which are all of these."""
        rows = keys.searchsorted(self.keys)
        return InclusiveSums(keys, sum_by(rows, self.weights, len(keys)), sum_by(rows, self.counts, len(keys)))


class InclusiveSummer:
    """It sums any of a profile's hangs. Functions that share a number count as one."""

    def __init__(
        self, profile: ThreadProfile, number_of_function: Ints, platform_of_hang: Ints, platforms: int
    ) -> None:
        self._signature_of_hang, self._platform_of_hang = profile.signature_of_hang, platform_of_hang
        self._amounts = numbers(profile.hangs["weight"]), numbers(profile.hangs["count"])
        self._held = Ragged.concat([each_once(slab.map(number_of_function)) for _, slab in profile.signatures.slabs()])
        self._functions, self._platforms = int(number_of_function.max()) + 1, platforms

    def sums(self, hangs: Ints | slice) -> InclusiveSums:
        signatures, platforms = self._signature_of_hang[hangs], self._platform_of_hang[hangs]
        pair_of_hang, examples = encode_rows(platforms, signatures)
        pair_weights, pair_counts = (sum_by(pair_of_hang, values[hangs], len(examples)) for values in self._amounts)
        bounds = np.searchsorted(platforms[examples], np.arange(self._platforms + 1))
        found: list[tuple[Ints, Ints, Floats]] = [InclusiveSums.empty()]
        for platform in np.flatnonzero(np.diff(bounds)):
            pairs = slice(bounds[platform], bounds[platform + 1])
            weights, counts = np.zeros(self._functions, np.int64), np.zeros(self._functions)
            for part, slab in self._held.take(signatures[examples[pairs]]).slabs():
                functions = slab.values.astype(np.intp)
                np.add.at(weights, functions, slab.spread(pair_weights[pairs][part]))
                np.add.at(counts, functions, slab.spread(pair_counts[pairs][part]))
            seen = np.flatnonzero((weights > 0) | (counts > 0))
            found.append((seen * self._platforms + platform, weights[seen], counts[seen]))
        keys, weights, counts = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(keys, kind="stable")
        return InclusiveSums(keys[order], weights[order], counts[order])


def each_once(stacks: Ragged) -> Ragged:
    """Return each row's distinct values, so that recursion counts once."""
    keys = np.sort(stacks.spread(np.arange(len(stacks), dtype=np.int64) << 32) | stacks.values)
    return Ragged(stacks.offsets, keys.astype(np.int32)).filter(run_starts(keys))
