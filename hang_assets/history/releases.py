"""Put in order the releases that the label `release` names."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence


def order_releases(seen: Mapping[dt.date, Sequence[str]]) -> dict[str, dt.date]:
    """Return each release with the date on which it was first seen, in that order. `seen` is in order of date.

    Releases that came on one day are ordered as version numbers, if they are such. Of others, one that stayed longer
    is the later, and then the one that was recorded later.
    """
    first: dict[str, dt.date] = {}
    last: dict[str, dt.date] = {}
    for date, releases in seen.items():
        for release in releases:
            first.setdefault(release, date)
            last[release] = date

    def rank(release: str) -> tuple[dt.date, dt.date, list[tuple[int, int, str]]]:
        if re.search(r"[0-9]", release) and not re.fullmatch(r"(?=.*[a-f])[0-9a-f]{7,}", release):
            return first[release], dt.date.min, _version_key(release)
        return first[release], last[release], []

    return {release: first[release] for release in sorted(first, key=rank)}


def _version_key(release: str) -> list[tuple[int, int, str]]:
    """Sort 1.9 before 1.10, and 2.0-rc1 before 2.0, which comes before 2.0.1."""
    parts = re.findall(r"([0-9]{1,18})|([^0-9.+_-]+)", release)
    return [(2, int(number), "") if number else (0, 0, word) for number, word in parts] + [(1, 0, release)]
