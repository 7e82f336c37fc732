"""What became of a hotspot, function or bug after a build date."""

import datetime as dt

from hang_assets.errors import UsageError
from hang_assets.history.verdict import Verdict
from hang_assets.pipeline.workspace import Dataset


def verdict(dataset: Dataset, subject: str, since: dt.date | None = None, thread: str | None = None) -> Verdict:
    """`subject` is a hotspot id, a function, a bug or `[bhr:TEXT]`. `since` defaults to a bug's `fixed_in`."""
    raise UsageError(f"There is no verdict for {subject!r}.")
