"""Which submission days to ask BigQuery for. Queries cost money, so the clock and the manifest alone decide."""

import datetime as dt
import logging
from collections.abc import Iterator, Sequence

from hang_assets.clock import dates_between, today
from hang_assets.settings import BigQuerySettings
from hang_assets.sources.bigquery import DayQuery
from hang_assets.storage.locations import ListedFile
from hang_assets.warehouse.manifest import Manifest, Source

log = logging.getLogger(__name__)

ONE_DAY = dt.timedelta(days=1)
LOADED_AFTER = dt.timedelta(hours=5)
"""A nightly job fills yesterday's partition, so asking at midnight would find it empty."""
COMPLETE_AFTER = dt.timedelta(days=2)


def list_queries(settings: BigQuerySettings, manifest: Manifest) -> Iterator[tuple[ListedFile, DayQuery]]:
    """One for each day of the window. Its stamp is the sample and the day of reading, until the partition is whole."""
    reading_day = min(today(), (dt.datetime.now(dt.UTC) - LOADED_AFTER).date())
    for day in dates_between(reading_day - settings.submission_days * ONE_DAY, reading_day - ONE_DAY):
        query = DayQuery(settings, day)
        held = manifest.sources.get(query.location)
        stamp = held.stamp if held and _is_final(held, query) else f"{query.kept_slices}:{reading_day}"
        # A result's size is not known beforehand, so progress counts queries.
        yield ListedFile(query.location, 1, stamp), query


def warn_of_missed_days(queries: Sequence[DayQuery], manifest: Manifest) -> None:
    """After a pause that was longer than the window, some days have left it unread."""
    if not queries:
        return
    first = queries[0]
    table = first.location.rpartition("/")[0]
    read = [dt.date.fromisoformat(name[-10:]) for name in manifest.sources if name.rpartition("/")[0] == table]
    if read and (missed := dates_between(max(read) + ONE_DAY, first.day - ONE_DAY)):
        log.warning(
            "Pings submitted from %s to %s were never read from BigQuery. To read them, raise submission_days to %d.",
            missed[0],
            missed[-1],
            first.settings.submission_days + len(missed),
        )


def _is_final(held: Source, query: DayQuery) -> bool:
    """An empty partition is more likely late than final, and costs next to nothing to ask for again."""
    read_on = dt.date.fromisoformat(held.stamp.partition(":")[2])
    return not held.is_empty and held.sample_fraction == query.sample_fraction and read_on >= query.day + COMPLETE_AFTER
