"""Read Mozilla's published daily files. They hold sums of trimmed stacks, with no pings or clients."""

import datetime as dt
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from hang_assets.clock import parse_date
from hang_assets.errors import FromTheFutureError, UnreadableInputError, UsageError
from hang_assets.sources.origins import Origin, platform_and_labels
from hang_assets.sources.pings.fields import FIRST_BUILD_DATE
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.call_tree import paths_to
from hang_assets.stacks.columns import NONE, Floats, constant, map_distinct
from hang_assets.stacks.daily.reading import DailyThread, read_daily_file
from hang_assets.stacks.daily.signatures import merged_functions, sample_stacks
from hang_assets.stacks.functions import clean_name
from hang_assets.stacks.labels import UNKNOWN_PLATFORM
from hang_assets.stacks.units import MICROSECONDS_PER_MS, MS_PER_HOUR
from hang_assets.streams import open_content

MAX_DAILY_FILE_BYTES = 2 * 2**30
"""This is the size of twenty production days."""
_COUNT_STEPS = 2**20
"""Counts per usage hour come back as fractions. Multiples of a power of two add up exactly, in any order."""


def is_timeseries(location: str) -> bool:
    """A timeseries is published beside the daily files, and is made from them."""
    return location.rpartition("/")[2].startswith("hangs_timeseries_")


def tabulate_daily_file(file: BinaryIO, origin: Origin, today: dt.date) -> Iterator[tuple[dt.date, DayTables]]:
    """Make one ping for each thread and date, so that `current` and its dated twin count once."""
    stream, content = open_content(file), bytearray()
    while block := stream.read(2**24):
        content += block
        if len(content) > MAX_DAILY_FILE_BYTES:
            raise UnreadableInputError("it is past the size limit of 2 GiB for a daily file")
    daily = read_daily_file(bytes(content))
    version = xxh3_64_intdigest(content) ^ origin.salt
    platform, labels = platform_and_labels((), origin.labels)
    for thread in daily.threads:
        stack_of_sample, stacks = sample_stacks(thread)
        rows, functions = merged_functions(thread)
        stacks = stacks.map(rows)
        frames = {"name": functions.names, "module": functions.libs.cast(pa.string()).dictionary_encode()}
        annotations = _annotations(thread)
        platforms = _platforms(thread) if platform == UNKNOWN_PLATFORM else constant(platform, len(stack_of_sample))
        for day in thread.dates:
            # Older files hold values per usage hour. Newer ones hold totals, and say 1.0.
            hours = daily.usage_hours.get(day.date, 1.0)
            ms, count = (_padded(values, len(stack_of_sample)) * hours for values in (day.ms, day.count))
            if not hours > 0 or not ms.sum() + count.sum() < 2**52 / MICROSECONDS_PER_MS:
                raise UnreadableInputError(f"the usage hours or totals of {day.date} are out of range")
            hung = np.flatnonzero((ms > 0) | (count > 0))
            hangs = {
                "ping": np.zeros(len(hung), np.int32),
                "thread": constant(clean_name(thread.name), len(hung)),
                "annotations": annotations.take(hung),
                "platform": platforms.take(hung),
                "weight": np.rint(ms[hung] * MICROSECONDS_PER_MS).astype(np.int64),
                "count": np.rint(count[hung] * _COUNT_STEPS) / _COUNT_STEPS,
                "stack": stacks.take(stack_of_sample[hung]).packed(),
            }
            date = _build_date(day.date, today)
            key = xxh3_64_intdigest(f"daily file {date} {thread.name}".encode())
            usage_ms = None if hours == 1 else hours * MS_PER_HOUR
            ping = PingRow(key, version, origin.source, None, platform, usage_ms=usage_ms, labels=labels)
            yield date, DayTables.of([ping], hangs, frames)


def _build_date(text: str, today: dt.date) -> dt.date:
    try:
        date = parse_date(text)
    except UsageError:
        raise UnreadableInputError(f"its date {text[:20]!r} is not a date") from None
    if date < FIRST_BUILD_DATE:
        raise UnreadableInputError(f"its date {date} is before 2017")
    if date > today + dt.timedelta(days=1):
        raise FromTheFutureError(f"its date {date} is in the future")
    return date


def _padded(values: Floats, length: int) -> Floats:
    return np.pad(values, (0, length - len(values)))


def _platforms(thread: DailyThread) -> pa.Array:
    strings = [*thread.strings, ""]
    return map_distinct(pa.array(thread.samples["platform"]), lambda row: clean_name(strings[row]) or UNKNOWN_PLATFORM)


def _annotations(thread: DailyThread) -> pa.Array:
    table, strings = thread.annotations, [*thread.strings, ""]
    distinct, list_of_sample = np.unique(thread.samples["annotations"], return_inverse=True)
    # Row 0 is a real row here, so shift the table to give its lists a root.
    lists = paths_to(distinct + 1, np.append(NONE, table["prefix"] + 1)).to_lists()
    pairs = [
        (clean_name(strings[n]), clean_name(strings[v])) for n, v in zip(table["name"], table["value"], strict=True)
    ]
    texts = pa.array([annotations_text(pairs[row - 1] for row in rows) for rows in lists], pa.string())
    return texts.dictionary_encode().take(list_of_sample)
