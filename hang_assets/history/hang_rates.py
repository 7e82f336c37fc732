"""An application that reports its quiet time has a headline: seconds hung per hour, and the clients that hung."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.stacks.columns import NONE, Ints, distinct_by, encode, numbers
from hang_assets.stacks.labels import RELEASE, labels_from_text
from hang_assets.stacks.units import MICROSECONDS_PER_SECOND, MS_PER_HOUR

MAX_RELEASES = 100
"""A day keeps the figures of so many releases, those that were observed longest."""


class HangRate(Struct, frozen=True):
    seconds_per_hour: float | None
    """This is None where no time was observed."""
    share_of_clients: float | None
    """This share had a hang. It is None where the recordings name no clients."""
    seconds_hung: float
    hours: float
    clients_hung: int
    clients: int

    @staticmethod
    def of(seconds_hung: float, hours: float, clients_hung: int, clients: int) -> "HangRate":
        rate, share = seconds_hung / hours if hours else None, clients_hung / clients if clients else None
        return HangRate(rate, share, seconds_hung, hours, clients_hung, clients)


def day_rate(pings: pa.Table, has_clients: bool) -> HangRate:
    return _rates(pings, np.zeros(len(pings), np.int32), 1, has_clients)[0]


def release_rates(pings: pa.Table, has_clients: bool) -> dict[str, HangRate]:
    """Return the day's releases in the order in which they were first seen."""
    text_of_ping, texts = encode(pings["labels"])
    named = [*(labels_from_text(text).get(RELEASE) for text in texts.to_pylist()), None]
    release_of_text, releases = encode(pa.array(named, pa.string()))
    release_of_ping = release_of_text[text_of_ping]
    pings, release_of_ping = pings.filter(release_of_ping != NONE), release_of_ping[release_of_ping != NONE]
    rates, names = _rates(pings, release_of_ping, len(releases), has_clients), releases.to_pylist()
    first_seen = np.full(len(releases), np.iinfo(np.int64).max)
    np.minimum.at(first_seen, release_of_ping, numbers(pings["recorded"].cast(pa.int64())))
    longest = sorted(np.unique(release_of_ping).tolist(), key=lambda row: (-rates[row].hours, names[row]))
    return {names[row]: rates[row] for row in sorted(longest[:MAX_RELEASES], key=lambda r: (first_seen[r], names[r]))}


def rates_across_days(days: Iterable[Mapping[str, HangRate]]) -> dict[str, HangRate]:
    """Sum each release's days. A client counts once for each day, so a release's age does not raise its share."""
    sums: dict[str, HangRate] = {}
    for day in days:
        for release, rate in day.items():
            so_far = sums.get(release, HangRate.of(0, 0, 0, 0))
            sums[release] = HangRate.of(
                so_far.seconds_hung + rate.seconds_hung,
                so_far.hours + rate.hours,
                so_far.clients_hung + rate.clients_hung,
                so_far.clients + rate.clients,
            )
    return sums


def _rates(pings: pa.Table, group_of_ping: Ints, groups: int, has_clients: bool) -> list[HangRate]:
    # A recording that does not say how long it observed would add its hangs to the others' hours.
    weights = np.where(numbers(pings["usage_ms"].is_valid()), numbers(pings["weight"]), 0)
    # Whole numbers add up alike in any order.
    observed_ms = np.rint(numbers(pings["usage_ms"], 0))
    client_of_ping = encode(pings["client"])[0] if has_clients else np.full(len(pings), NONE)
    columns = (
        np.bincount(group_of_ping, weights, groups) / MICROSECONDS_PER_SECOND,
        np.bincount(group_of_ping, observed_ms, groups) / MS_PER_HOUR,
        distinct_by(group_of_ping, np.where(numbers(pings["weight"]) > 0, client_of_ping, NONE), groups),
        distinct_by(group_of_ping, client_of_ping, groups),
    )
    return [HangRate.of(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
