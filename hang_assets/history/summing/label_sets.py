"""Sum a day's recordings for each distinct set of labels. A part of the day is measured against these sums."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.history.denominators import Recorded
from hang_assets.stacks.columns import (
    Floats,
    Ints,
    Mask,
    distinct_by,
    encode,
    encode_rows,
    encode_sorted,
    numbers,
    whole,
)
from hang_assets.stacks.identity import redact_hangs
from hang_assets.stacks.labels import PLATFORM, RELEASE, UNKNOWN_PLATFORM, WORK, labels_from_text, labels_text
from hang_assets.stacks.rules import Rules

PING_COLUMNS = ("labels", "platform", "client", "usage_ms", "count", "weight", "recorded")


class SummedRecordings(NamedTuple):
    label_sets: pa.Table
    """A row is a text that hangs have as `labels`. Its `usage_ms` and `work` are null unless all state them."""
    platforms: dict[str, Recorded]
    releases: list[str]
    """They are in the order in which they were first recorded, where the recordings say when that was."""


def sum_recordings(pings: pa.Table, rules: Rules) -> SummedRecordings:
    """Sum a table of recordings that has the PING_COLUMNS."""
    pings = redact_hangs(pings.select(PING_COLUMNS)) if rules.names.redact else pings
    text_of_ping, texts = encode(pings["labels"])
    platform_of_ping, platforms = encode_sorted(pings["platform"])
    set_of_ping, examples = encode_rows(text_of_ping + 1, platform_of_ping)
    given, names = [None, *texts.to_pylist()], platforms.to_pylist()
    label_sets = [
        labels_from_text(given[text]) | ({} if names[platform] == UNKNOWN_PLATFORM else {PLATFORM: names[platform]})
        for text, platform in zip(text_of_ping[examples] + 1, platform_of_ping[examples], strict=True)
    ]
    client_of_ping = encode(pings["client"])[0]
    amounts = {
        name: numbers(pings[name].cast(pa.float64(), safe=False), math.nan) for name in ("usage_ms", "count", "weight")
    }
    amounts["work"] = np.array([_work(labels.get(WORK)) for labels in label_sets])[set_of_ping]

    def sums(group_of_ping: Ints, groups: int) -> pa.Table:
        columns = {
            "recordings": np.bincount(group_of_ping),
            "clients": distinct_by(group_of_ping, client_of_ping, groups),
        }
        totals = {name: np.bincount(group_of_ping, values) for name, values in amounts.items()}
        return pa.table(columns | {name: pa.array(total, mask=np.isnan(total)) for name, total in totals.items()})

    table = sums(set_of_ping, len(examples)).append_column(
        "labels", pa.array(map(labels_text, label_sets), pa.string())
    )
    by_platform = sums(platform_of_ping, len(names)).select(Recorded.__struct_fields__).to_pylist()
    first_seen = np.full(len(examples), np.iinfo(np.int64).max)
    np.minimum.at(first_seen, set_of_ping, numbers(pings["recorded"].cast(pa.int64()), np.iinfo(np.int64).max))
    releases = sorted(
        (time, labels[RELEASE]) for time, labels in zip(first_seen, label_sets, strict=True) if labels.get(RELEASE)
    )
    return SummedRecordings(
        table.sort_by("labels"),
        {name: Recorded(**row) for name, row in zip(names, by_platform, strict=True)},
        list(dict.fromkeys(release for _, release in releases)),
    )


def has_label(texts: pa.Array | pa.ChunkedArray, key: str, value: str) -> Mask:
    """Mark the texts that hold the label, without parsing them. Within a JSON string, no quote stands bare."""
    rows, distinct = encode(texts)
    pair = labels_text({key: value})[1:-1]
    holds = numbers(pc.match_substring(distinct, "{" + pair)) | numbers(pc.match_substring(distinct, "," + pair))
    return np.append(holds, False)[rows]


def label_values(texts: pa.Array | pa.ChunkedArray, key: str) -> list[str | None]:
    """Return each text's value for one key."""
    return [labels_from_text(text).get(key) for text in whole(texts).to_pylist()]


def exposure_shares(label_sets: pa.Table) -> Floats:
    """Return each label set's share of its day's exposure, by the best measure that all of them state."""
    has_clients = pc.min(label_sets["clients"]).as_py()
    for name in ("work", "usage_ms", "clients" if has_clients else "recordings"):
        amounts = numbers(label_sets[name], 0).astype(np.float64)
        if not label_sets[name].null_count and amounts.any():
            return np.asarray(amounts / amounts.sum())
    return np.zeros(len(label_sets))


def _work(text: str | None) -> float:
    try:
        work = float(text or "nan")
    except ValueError:
        return math.nan
    return work if 0 <= work < math.inf else math.nan
