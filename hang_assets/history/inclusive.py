"""For each function and platform, the weight and count of the stacks that hold it."""

import numpy as np
import pyarrow as pa

from hang_assets.stacks.columns import Floats, Ints, Mask, decode, encode_rows, numbers, run_starts, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.thread_profile import ThreadProfile


def inclusive_sums(
    profile: ThreadProfile,
    loud: Mask,
    ids: Ints,
    id_of_function: Ints,
    platform_of_hang: Ints,
    platforms: pa.Array,
) -> tuple[pa.Table, pa.Table]:
    """With the loud hangs, and without."""
    amounts = numbers(profile.hangs["weight"]), numbers(profile.hangs["count"])
    held = Ragged.concat([_each_once(slab.map(id_of_function)) for _, slab in profile.signatures.slabs()])

    def sums(rows: Ints | slice) -> tuple[Ints, Ints, Floats]:
        """A sorted key for each id and platform, with its weight and count."""
        signature_of_hang, own_platforms = profile.signature_of_hang[rows], platform_of_hang[rows]
        pair_of_hang, examples = encode_rows(own_platforms, signature_of_hang)
        pair_weights, pair_counts = (sum_by(pair_of_hang, v[rows], len(examples)) for v in amounts)
        bounds = np.searchsorted(own_platforms[examples], np.arange(len(platforms) + 1))
        found: list[tuple[Ints, Ints, Floats]] = []
        for platform in np.flatnonzero(np.diff(bounds)):
            pairs = slice(bounds[platform], bounds[platform + 1])
            weights, counts = np.zeros(len(ids), np.int64), np.zeros(len(ids))
            for part, slab in held.take(signature_of_hang[examples[pairs]]).slabs():
                functions = slab.values.astype(np.intp)
                np.add.at(weights, functions, slab.spread(pair_weights[pairs][part]))
                np.add.at(counts, functions, slab.spread(pair_counts[pairs][part]))
            seen = np.flatnonzero((weights > 0) | (counts > 0))
            found.append((seen * len(platforms) + platform, weights[seen], counts[seen]))
        keys, weights, counts = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(keys)
        return keys[order], weights[order], counts[order]

    keys, weights, counts = sums(slice(None))
    cells = {"function_id": ids[keys // len(platforms)], "platform": decode(keys % len(platforms), platforms)}
    inclusive = pa.table(cells | {"weight": weights, "count": counts})
    if not loud.any():
        return inclusive, inclusive
    loud_keys, loud_weights, loud_counts = sums(np.flatnonzero(loud))
    rows = keys.searchsorted(loud_keys)
    quiet = {
        "weight": weights - sum_by(rows, loud_weights, len(keys)),
        "count": counts - sum_by(rows, loud_counts, len(keys)),
    }
    return inclusive, pa.table(cells | quiet)


def _each_once(stacks: Ragged) -> Ragged:
    """Each row's distinct values, so that recursion counts once."""
    keys = np.sort(stacks.spread(np.arange(len(stacks), dtype=np.int64) << 32) | stacks.values)
    return Ragged(stacks.offsets, keys.astype(np.int32)).filter(run_starts(keys))
