"""Sum what bugs' tags match on each day, inclusively. A day's sums are kept, so its stacks are read once."""

import datetime as dt
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import itemgetter

import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.history.causes.evidence import DayStacks, ThreadDay
from hang_assets.history.known_bugs import tagged
from hang_assets.history.rates.sums import SubjectSum
from hang_assets.stacks.columns import Mask, encode_sorted, numbers, sum_by, whole
from hang_assets.stacks.naming import hotspot_name
from hang_assets.storage.files import fingerprint, read_derived_json, write_derived_json
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.records import RESULTS_VERSION

Tags = tuple[str, ...]


class _Kept(Struct):
    fingerprint: str
    sums: list[tuple[Tags, list[SubjectSum]]]


def tag_sums(history: History, date: dt.date, wanted: Iterable[Tags], keep: bool) -> dict[Tags, list[SubjectSum]]:
    """Sum, for each set of tags, the stacks that hold a function which one of them matches."""
    key = fingerprint(RESULTS_VERSION, history.days[date].fingerprint)
    kept = read_derived_json(history.dataset.store.tag_sums_file(date), _Kept)
    sums = dict(kept.sums) if kept and kept.fingerprint == key else {}
    if missing := sorted(set(wanted) - sums.keys()):
        by_thread = [
            thread_sums(day, thread, spelled_names(history, date, thread), missing)
            for thread in history.threads
            if (day := history.evidence(thread).day(date))
        ]
        sums |= {tags: [row for thread in by_thread for row in thread[at]] for at, tags in enumerate(missing)}
        if keep:
            write_derived_json(history.dataset.store.tag_sums_file(date), _Kept(key, list(sums.items())))
    return sums


def heaviest_tagged(history: History, date: dt.date, thread: str, tags: Tags) -> tuple[str, int]:
    """Return the matched function nearest the leaf, and the hotspot, of the heaviest stack that the tags match."""
    names = spelled_names(history, date, thread)
    matches = tag_matches(names, tags)

    def heaviest(stacks: DayStacks) -> tuple[float, int, int]:
        at = stacks.signatures.last_where(matches.take(stacks.signatures.values))
        counts = np.where(at >= 0, stacks.amounts["count"], -1)
        row = counts.argmax()
        return counts[row], np.append(stacks.signatures.values, 0)[at[row]], int(stacks.hotspots[row])

    _, function, hotspot = max(map(heaviest, history.evidence(thread).stacks(date)), key=itemgetter(0))
    return hotspot_name(names[function].as_py()), hotspot


def thread_sums(day: ThreadDay, thread: str, names: pa.Array, wanted: Sequence[Tags]) -> list[list[SubjectSum]]:
    """Sum each set of tags in one thread. `names` are its functions as they are spelled."""
    matches = [tag_matches(names, tags) for tags in wanted]
    sums: list[list[SubjectSum]] = [[] for _ in wanted]
    if not any(match.any() for match in matches):
        return sums
    ids, several = day.function_ids(), []
    for at, match in enumerate(matches):
        # Most tags match just one function, in all its spellings, and that is in the index.
        id = ids[match.argmax()]
        if match.any() and np.array_equal(match, ids == id):
            sums[at] = day.functions().subject(thread, int(id))
        elif match.any():
            several.append(at)
    if several:
        for at, own in zip(several, _scanned_sums(day, thread, [matches[at] for at in several]), strict=True):
            sums[at] = own
    return sums


def _scanned_sums(day: ThreadDay, thread: str, matches: Sequence[Mask]) -> list[list[SubjectSum]]:
    """Sum, by platform, the stacks that hold any of each set of functions."""
    any_match = reduce(np.logical_or, matches)
    found: list[list[pa.Table]] = [[] for _ in matches]
    for piece in day.pieces():
        signatures = piece.stacks().signatures
        signatures = signatures.filter(any_match.take(signatures.values))
        hangs = piece.hangs(signatures.lengths > 0)
        for own, match in zip(found, matches, strict=True):
            holds = signatures.row_sums(match.take(signatures.values)) > 0
            own.append(_by_platform(hangs.filter(holds[numbers(hangs["signature"])])))
    totals = (_by_platform(pa.concat_tables(own)).to_pylist() for own in found)
    return [[SubjectSum(thread, *row.values()) for row in rows] for rows in totals]


def _by_platform(hangs: pa.Table) -> pa.Table:
    rows, platforms = encode_sorted(hangs["platform"])
    sums = {name: sum_by(rows, numbers(hangs[name]), len(platforms)) for name in ("weight", "count")}
    return pa.table({"platform": platforms} | sums)


def spelled_names(history: History, date: dt.date, thread: str) -> pa.Array:
    table: pa.Table = history.table(date, thread, tables.FUNCTIONS, ["name"])
    return whole(table["name"])


def tag_matches(names: pa.Array, tags: Tags) -> Mask:
    return reduce(np.logical_or, (tagged(names, tag) for tag in tags), np.zeros(len(names), np.bool_))
