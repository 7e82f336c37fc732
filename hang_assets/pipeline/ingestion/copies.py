"""Finding pings whose document id also came with another build date. A day's own copies are left to `raw_pings`."""

import datetime as dt
import secrets

import numpy as np

from hang_assets.stacks.columns import Digests, index_ranges, run_starts
from hang_assets.storage.atomic import replacing_file
from hang_assets.warehouse.manifest import Copy
from hang_assets.warehouse.paths import DatasetStore

_KEY, _DATE, _SOURCE = 0, 2, 3


def index_new_pings(store: DatasetStore, rows: Digests, live_sources: set[int]) -> set[Copy]:
    """Add rows of key, version, date and source to the index, and return the copies that now disagree on their date.

    The index is sorted arrays that are mapped, not read: the cost is a search for each new ping in each of them.
    """
    rows = np.ascontiguousarray(rows[:, np.argsort(rows[_KEY])])
    repeated = ~run_starts(rows[_KEY])
    keys = rows[_KEY][~repeated]
    earlier = [np.empty((len(rows), 0), np.uint64)]
    for path in store.ping_keys.glob("*.npy"):
        known = np.load(path, mmap_mode="r")
        first = np.searchsorted(known[_KEY], keys)
        hit = known[_KEY].take(first, mode="clip") == keys
        counts = np.searchsorted(known[_KEY], keys[hit], side="right") - first[hit]
        found = known[:, index_ranges(first[hit], counts)]
        earlier.append(found[:, np.isin(found[_SOURCE], np.array(list(live_sources), np.uint64))])
    with replacing_file(store.ping_keys / f"{secrets.token_hex(8)}.npy") as file:
        np.save(file, rows)

    twins = np.concatenate(earlier, axis=1)
    suspects = np.isin(rows[_KEY], np.concatenate([twins[_KEY], rows[_KEY][repeated]]))
    twins = np.concatenate([twins, rows[:, suspects]], axis=1)
    twins = twins[:, np.argsort(twins[_KEY])]
    disputed = twins[_KEY][run_starts(twins[_DATE]) & ~run_starts(twins[_KEY])]
    return {
        Copy(key, version, dt.date.fromordinal(date), source)
        for key, version, date, source in twins[:, np.isin(twins[_KEY], disputed)].T.tolist()
    }
