"""Choose which copy of a ping counts. The order of the files within one run makes no difference.

1. A version that no earlier run has read wins, since it is a correction.
2. Failing that, the stored copy stays if this run has read it again, as it does when a folder was renamed.
3. Otherwise what this run has read wins, since it takes a correction back, unless its file was only moved.

Among equals, the least version wins. Hang reports are sent again as they grow, so of those, only the copies that
observed the longest are candidates.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hang_assets.pipeline.ingestion.key_index import KEY, NO_PART, PART, SOURCE, VERSION, in_part
from hang_assets.sources.pings.reports import shortness_of
from hang_assets.stacks.columns import Digests, Ints, Mask, encode, encode_rows, run_starts

COPIES_AT_ONCE = 2**16
"""Choosing takes several hundred bytes for each copy, so it is done for about this many at a time."""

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


def by_ranges_of_keys(parts: Sequence[Digests], sources: Collection[int] | None) -> Iterator[tuple[Ints, Digests]]:
    """Yield the copies that came from these sources, with their rows among all. A key's copies come together."""
    starts = np.cumsum([0, *(copies.shape[1] for copies in parts)])
    count = int(starts[-1]) // COPIES_AT_ONCE + 1
    # Keys are hashes, so equal ranges hold about as many.
    ranges = [((copies[KEY] >> 48) * count >> 16).astype(np.uint16) for copies in parts]
    for number in range(count if parts else 0):
        chosen = [np.flatnonzero(own == number) for own in ranges]
        rows = np.concatenate([own + start for own, start in zip(chosen, starts, strict=False)])
        identities = np.hstack([copies[:, own] for copies, own in zip(parts, chosen, strict=True)])
        read = np.array(in_part(identities, NO_PART))
        if sources is not None:
            is_wanted = np.isin(read[SOURCE], np.array(list(sources), np.uint64))
            rows, read = rows[is_wanted], read[:, is_wanted]
        if len(rows):
            yield rows, read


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
