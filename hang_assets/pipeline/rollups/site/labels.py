"""Work out each day's label sets and their exposures. The page adds these up, and estimates nothing itself."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from hang_assets.dashboard.files.index import RateBasis, SiteLabelSet, SiteRelease
from hang_assets.dashboard.files.label_sets import LabelSets
from hang_assets.history.denominators import denominators
from hang_assets.history.hang_rates import rates_across_days
from hang_assets.history.summing.label_sets import exposure_shares
from hang_assets.stacks.labels import PLATFORM, RELEASE, UNKNOWN_PLATFORM, labels_from_text
from hang_assets.stacks.units import MICROSECONDS_PER_SECOND, MS_PER_HOUR
from hang_assets.warehouse.history import History

MOST_OFFERED_VALUES = 100
MOST_RELEASES = 200


@dataclass(frozen=True)
class LabelledDay:
    numbering: LabelSets
    sets: list[SiteLabelSet]
    basis: RateBasis


def labelled_days(history: History) -> dict[dt.date, LabelledDay]:
    def era(date: dt.date) -> str:
        return history.bases[date].era

    days = {}
    for name, group in groupby(sorted(history.days, key=era), era):
        dates = list(group)
        per, exposures = history.exposures(dates)
        stated = denominators([history.bases[date] for date in dates])[1]
        for date, by_platform, amount in zip(dates, exposures, stated, strict=True):
            basis, unknown = history.bases[date], history.unknown_platforms.get(date, {})
            days[date] = LabelledDay(
                *_label_sets(history, date, by_platform),
                RateBasis(name, per, sum(by_platform.values()) / amount, basis.traits, basis.has_clients, unknown),
            )
    return dict(sorted(days.items()))


def offered_labels(days: Mapping[dt.date, LabelledDay], releases: list[SiteRelease]) -> dict[str, list[str]]:
    """List each key's values, with those of the newest days first, and among them the commonest."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for day in reversed(list(days.values())):
        for own in sorted(day.sets, key=lambda own: -own.recordings):
            for key, value in own.labels.items():
                values[key][value] = None
    offered = {key: list(own)[:MOST_OFFERED_VALUES] for key, own in sorted(values.items())}
    return offered | {RELEASE: [release.name for release in reversed(releases)]} if releases else offered


def site_releases(history: History, days: Mapping[dt.date, LabelledDay]) -> list[SiteRelease]:
    last = {own.labels.get(RELEASE): date for date, day in days.items() for own in day.sets}
    rates = rates_across_days(day.raw.release_rates for day in history.days.values())
    firsts = {name: first for name, first in history.releases.items() if name in last}
    releases = [SiteRelease(name, first, last[name], rates.get(name)) for name, first in firsts.items()]
    return releases[-MOST_RELEASES:]


def _label_sets(history: History, date: dt.date, exposures: dict[str, float]) -> tuple[LabelSets, list[SiteLabelSet]]:
    """Share each platform's exposure among its label sets."""
    table = history.label_sets(date)
    labels = [labels_from_text(text) for text in table["labels"].to_pylist()]
    recordings, shares = table["recordings"].to_pylist(), exposure_shares(table).tolist()
    # A daily file is one recording, and only its hangs have platforms.
    recorded = {own.get(PLATFORM, UNKNOWN_PLATFORM) for own in labels}
    for platform in sorted(history.days[date].platform_counts.keys() - recorded):
        labels.append({} if platform == UNKNOWN_PLATFORM else {PLATFORM: platform})
        recordings.append(0)
        shares.append(1.0)
    platforms = [own.get(PLATFORM, UNKNOWN_PLATFORM) for own in labels]
    platform_shares: Counter[str] = Counter()
    for platform, share in zip(platforms, shares, strict=True):
        platform_shares[platform] += share

    numbering, unknown = LabelSets(labels, recordings), history.unknown_platforms.get(date, {})
    sets = [SiteLabelSet(own) for own in numbering.labels()]
    for own, platform, count, share in zip(labels, platforms, recordings, shares, strict=True):
        pooled = sets[numbering.number_of(own)]
        pooled.recordings += count
        pooled.exposure += exposures.get(platform, 0) * share / (platform_shares[platform] or 1)
        pooled.unknown = pooled.unknown or unknown.get(platform)
    if history.days[date].raw.hang_rate:
        for own, row in zip(labels, table.select(["usage_ms", "weight"]).to_pylist(), strict=False):
            if row["usage_ms"] is not None:
                pooled = sets[numbering.number_of(own)]
                pooled.hours += row["usage_ms"] / MS_PER_HOUR
                pooled.seconds_hung += row["weight"] / MICROSECONDS_PER_SECOND
    return numbering, sets
