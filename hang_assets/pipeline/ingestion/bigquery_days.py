"""Choose the submission days to ask BigQuery for. Queries cost money, so the clock and the store alone decide."""

import datetime as dt
import logging
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from hang_assets.clock import dates_between, today
from hang_assets.settings import BigQuerySettings
from hang_assets.sources.bigquery import DayQuery
from hang_assets.storage.locations import ListedFile, location_id
from hang_assets.warehouse.ingested.input_log import ReadFile

log = logging.getLogger(__name__)

ONE_DAY = dt.timedelta(days=1)
LOADED_AFTER = dt.timedelta(hours=5)
"""A nightly job fills yesterday's partition, so asking at midnight would find it empty."""
COMPLETE_AFTER = dt.timedelta(days=2)


def list_queries(settings: BigQuerySettings, files: Mapping[int, ReadFile]) -> Iterator[tuple[ListedFile, DayQuery]]:
    """Yield one for each day of the window. Its stamp is the sample and the day of reading, until it is whole."""
    reading_day = min(today(), (dt.datetime.now(dt.UTC) - LOADED_AFTER).date())
    for day in dates_between(reading_day - settings.submission_days * ONE_DAY, reading_day - ONE_DAY):
        query = DayQuery(settings, day)
        held = files.get(location_id(query.location))
        # What was read stays, so a day never goes back to a smaller sample.
        if held and held.sample_fraction and held.sample_fraction > query.sample_fraction:
            query = DayQuery(replace(settings, sample_fraction=held.sample_fraction), day)
        stamp = held.stamp if held and _is_final(held, query) else f"{query.kept_slices}:{reading_day}"
        # A result's size is not known beforehand, so progress counts queries.
        yield ListedFile(query.location, 1, stamp), query


def warn_of_missed_days(queries: Sequence[DayQuery], files: Mapping[int, ReadFile]) -> None:
    """Name the days that left the window unread, during a pause that was longer than it."""
    if not queries:
        return
    first = queries[0]
    table = first.location.rpartition("/")[0]
    read = [dt.date.fromisoformat(f.location[-10:]) for f in files.values() if f.location.rpartition("/")[0] == table]
    if read and (missed := dates_between(max(read) + ONE_DAY, first.day - ONE_DAY)):
        log.warning(
            "Pings submitted from %s to %s were never read from BigQuery. To read them, raise submission_days to %d.",
            missed[0],
            missed[-1],
            first.settings.submission_days + len(missed),
        )


def _is_final(held: ReadFile, query: DayQuery) -> bool:
    """An empty partition has no fraction. It is more likely late than final, and costs little to ask for again."""
    read_on = dt.date.fromisoformat(held.stamp.partition(":")[2])
    return held.sample_fraction == query.sample_fraction and read_on >= query.day + COMPLETE_AFTER
