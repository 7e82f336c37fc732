"""Choose which copy of a ping counts. The order of the files within one run makes no difference.

1. A version that no earlier run has read wins, since it is a correction.
2. Failing that, the stored copy stays if this run has read it again, as it does when a folder was renamed.
3. Otherwise what this run has read wins, since it takes a correction back, unless its file was only moved.

Among equals, the least version wins. Hang reports are sent again as they grow, so of those, only the copies that
observed the longest are candidates.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hang_assets.pipeline.ingestion.key_index import KEY, NO_PART, PART, SOURCE, VERSION
from hang_assets.sources.pings.reports import shortness_of
from hang_assets.stacks.columns import Digests, Mask, encode, encode_rows, run_starts

_NEW, _CONFIRMED, _READ_AGAIN, _STORED, _OUTDATED = range(5)


@dataclass(frozen=True)
class Choice:
    counts: Mask
    """Each mask has a row for each copy that was just read."""
    is_duplicate: Mask
    """A duplicate lost to another copy, which is not itself from an earlier reading of its file."""
    is_news: Mask
    """The index has yet to hear of these versions from these files."""
    replaced: Digests
    """These stored copies no longer count."""


def choose_copies(
    read: Digests, known: Digests, parts_of_this_run: list[int], are_reports: bool, moved: Collection[int]
) -> Choice:
    """Set the copies that were just read against those that the index has of the same keys."""
    counts, is_duplicate, is_news = (np.full(read.shape[1], value) for value in (True, False, True))
    keys = np.sort(read[KEY])
    disputed = np.flatnonzero(np.isin(read[KEY], np.concatenate([keys[~run_starts(keys)], known[KEY]])))
    if not len(disputed):
        return Choice(counts, is_duplicate, is_news, known)

    copies = np.hstack([known, read[:, disputed]])
    is_read = np.arange(copies.shape[1]) >= known.shape[1]
    is_stored = ~is_read & (copies[PART] != NO_PART)
    version, _ = encode_rows(encode(copies[KEY])[0], encode(copies[VERSION])[0])
    reading, first_of_reading = encode_rows(version, encode(copies[SOURCE])[0])
    of_this_run = is_stored & np.isin(copies[PART], np.array(parts_of_this_run, np.uint64))
    rank = np.select(
        [
            of_this_run | ~np.isin(version, version[~is_read]),
            is_stored & np.isin(version, version[is_read]),
            is_read & ~np.isin(copies[SOURCE], np.array(list(moved), np.uint64)),
            is_stored,
        ],
        [_NEW, _CONFIRMED, _READ_AGAIN, _STORED],
        _OUTDATED,
    )
    shortness = shortness_of(copies[VERSION]) if are_reports else np.zeros_like(rank)
    order = np.lexsort((copies[SOURCE], copies[VERSION], rank, shortness, ~(is_read | is_stored), copies[KEY]))
    wins = np.zeros(len(order), np.bool_)
    wins[order[run_starts(copies[KEY][order])]] = True

    counts[disputed] = wins[is_read]
    is_news[disputed] = (first_of_reading[reading] == np.arange(len(reading)))[is_read]
    own_reading, firsts = encode_rows(reading[is_read])
    is_itself = np.isin(reading[is_read], reading[is_stored]) & (firsts[own_reading] == np.arange(len(disputed)))
    is_duplicate[disputed] = ~wins[is_read] & ~is_itself
    return Choice(counts, is_duplicate, is_news, copies[:, is_stored & ~wins])
