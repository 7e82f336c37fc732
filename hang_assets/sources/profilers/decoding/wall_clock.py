"""Turn the Unix times in profiler files into dates."""

import datetime as dt

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def from_unix_ms(milliseconds: int) -> dt.datetime | None:
    """Return None for a clock that was never set, and for a value that is no date."""
    try:
        moment = EPOCH + dt.timedelta(milliseconds=milliseconds)
    except OverflowError:
        return None
    return moment if moment.year > EPOCH.year else None
