"""Sum what bugs' tags match on each day, inclusively. A day's sums are kept, so its stacks are read once."""

import datetime as dt
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.history.causes.evidence import ThreadDay
from hang_assets.history.known_bugs import tagged
from hang_assets.history.rates.sums import SubjectSum
from hang_assets.stacks.columns import Mask, encode_sorted, numbers, sum_by, whole
from hang_assets.stacks.naming import hotspot_name
from hang_assets.storage.files import fingerprint, read_derived_json, write_json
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
            write_json(history.dataset.store.tag_sums_file(date), _Kept(key, list(sums.items())))
    return sums


def heaviest_tagged(history: History, date: dt.date, thread: str, tags: Tags) -> tuple[str, int]:
    """Return the matched function nearest the leaf, and the hotspot, of the heaviest stack that the tags match."""
    names, stacks = spelled_names(history, date, thread), history.evidence(thread).stacks(date)
    assert stacks
    at = stacks.signatures.last_where(tag_matches(names, tags).take(stacks.signatures.values))
    row = np.where(at >= 0, stacks.amounts["count"], -1).argmax()
    return hotspot_name(names[stacks.signatures.values[at[row]]].as_py()), int(stacks.hotspots[row])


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
        any_match = reduce(np.logical_or, (matches[at] for at in several))
        signatures = day.stacks().signatures
        signatures = signatures.filter(any_match.take(signatures.values))
        hangs = day.hangs(signatures.lengths > 0)
        for at in several:
            holds = signatures.row_sums(matches[at].take(signatures.values)) > 0
            own = hangs.filter(holds[numbers(hangs["signature"])])
            rows, platforms = encode_sorted(own["platform"])
            totals = (sum_by(rows, numbers(own[name]), len(platforms)).tolist() for name in ("weight", "count"))
            sums[at] = [SubjectSum(thread, *row) for row in zip(platforms.to_pylist(), *totals, strict=True)]
    return sums


def spelled_names(history: History, date: dt.date, thread: str) -> pa.Array:
    table: pa.Table = history.table(date, thread, tables.FUNCTIONS, ["name"])
    return whole(table["name"])


def tag_matches(names: pa.Array, tags: Tags) -> Mask:
    return reduce(np.logical_or, (tagged(names, tag) for tag in tags), np.zeros(len(names), np.bool_))
