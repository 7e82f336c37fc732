"""What bugs' tags match on each day, in inclusive weight. A day's sums are kept, so its stacks are read once."""

import datetime as dt
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.history.known_bugs import tagged
from hang_assets.history.rates.sums import DaySums, SubjectSum
from hang_assets.stacks.columns import Mask, encode_sorted, numbers, sum_by, whole
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.ragged import Ragged
from hang_assets.storage.files import read_json, write_json
from hang_assets.warehouse import tables
from hang_assets.warehouse.evidence import StoredEvidence
from hang_assets.warehouse.history import History

Tags = tuple[str, ...]


class _Kept(Struct):
    fingerprint: str
    sums: list[tuple[Tags, list[SubjectSum]]]


def tag_sums(history: History, date: dt.date, wanted: Iterable[Tags], keep: bool) -> dict[Tags, list[SubjectSum]]:
    """For each set of tags, over the stacks that hold a function which one of them matches."""
    fingerprint, kept = history.days[date].fingerprint, read_json(history.dataset.store.tag_sums_file(date), _Kept)
    sums = dict(kept.sums) if kept and kept.fingerprint == fingerprint else {}
    if missing := sorted(set(wanted) - sums.keys()):
        by_thread = [_thread_sums(history, date, thread.name, missing) for thread in history.days[date].threads]
        sums |= {tags: [row for thread in by_thread for row in thread[at]] for at, tags in enumerate(missing)}
        if keep:
            write_json(history.dataset.store.tag_sums_file(date), _Kept(fingerprint, list(sums.items())))
    return sums


def heaviest_tagged(history: History, date: dt.date, thread: str, tags: Tags) -> tuple[str, int]:
    """In the heaviest stack that the tags match: the matched function nearest the leaf, and the hotspot."""
    names, stacks = _names(history, date, thread), StoredEvidence(history, thread).stacks(date)
    assert stacks
    at = stacks.signatures.last_where(_matches(names, tags).take(stacks.signatures.values))
    row = np.where(at >= 0, stacks.counts, -1).argmax()
    return hotspot_name(names[stacks.signatures.values[at[row]]].as_py()), int(stacks.hotspots[row])


def _thread_sums(history: History, date: dt.date, thread: str, wanted: Sequence[Tags]) -> list[list[SubjectSum]]:
    def table(table: tables.Table, *columns: str) -> pa.Table:
        return history.table(date, thread, table, columns)

    names = _names(history, date, thread)
    matches = [_matches(names, tags) for tags in wanted]
    ids = numbers(table(tables.FUNCTION_IDS, "function_id")["function_id"])
    sums: list[list[SubjectSum]] = [[] for _ in wanted]
    several = []
    for at, match in enumerate(matches):
        # Most tags match just one function, in all its spellings, and that is in the index.
        if match.any() and np.array_equal(match, ids == ids[match.argmax()]):
            index = DaySums.of(history.table(date, thread, tables.FUNCTION_INDEX))
            sums[at] = index.subject(thread, int(ids[match.argmax()]))
        elif match.any():
            several.append(at)
    if several:
        signatures = Ragged.from_arrow(table(tables.SIGNATURES, "functions")["functions"])
        signatures = signatures.filter(reduce(np.logical_or, (matches[at] for at in several)).take(signatures.values))
        hangs = table(tables.HANGS, "signature", "platform", "weight", "count")
        counts = signatures.lengths[numbers(hangs["signature"])] > 0
        counts[numbers(table(tables.LOUD_HANGS, "row")["row"])] = False
        hangs = hangs.filter(counts)
        for at in several:
            own = hangs.filter(
                signatures.row_sums(matches[at].take(signatures.values))[numbers(hangs["signature"])] > 0
            )
            rows, platforms = encode_sorted(own["platform"])
            totals = (sum_by(rows, numbers(own[name]), len(platforms)).tolist() for name in ("weight", "count"))
            sums[at] = [SubjectSum(thread, *row) for row in zip(platforms.to_pylist(), *totals, strict=True)]
    return sums


def _names(history: History, date: dt.date, thread: str) -> pa.Array:
    table: pa.Table = history.table(date, thread, tables.FUNCTIONS, ["name"])
    return whole(table["name"])


def _matches(names: pa.Array, tags: Tags) -> Mask:
    return reduce(np.logical_or, (tagged(names, tag) for tag in tags), np.zeros(len(names), np.bool_))
