"""A profiler's recording as one ping, so that rates are per profile."""

import datetime as dt
import re
from pathlib import PurePosixPath

from hang_assets.clock import parse_date
from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.sources.tables import UNKNOWN_PLATFORM, DayTables, PingRow
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.columns import constant
from hang_assets.stacks.profile import Frame, Profile
from hang_assets.stacks.ragged import Ragged

PROFILE_THREAD = "main"
"""Thread names vary from run to run, so all are pooled, and each sample keeps its own as an annotation."""

_DATE = re.compile(r"(?<!\d)20\d\d(-?)(?:0[1-9]|1[0-2])\1[0-3]\d(?=\D|\d{6}(?!\d)|$)")


def profile_date(location: str, root: str, profile: Profile, given: dt.date | None) -> dt.date:
    """From the nearest dated folder at or under `root`, else the file's content, else its name, else `given`."""
    path = PurePosixPath(location)
    depth = max(1, len(path.parts) - len(PurePosixPath(root).parts))
    folders = (_date_in(folder.name) for folder in path.parents[:depth])
    recorded = profile.recorded.date() if profile.recorded else None
    if date := next(filter(None, folders), None) or recorded or _date_in(path.name) or given:
        return date
    raise UnreadableInputError("it has no date. Put it in a folder named like 2026-04-01, or give --date")


def tabulate_profile(profile: Profile, ping: PingRow) -> DayTables:
    samples = [sample for sample in profile.samples if sample.weight > 0]
    frames: dict[Frame, int] = {}
    stacks = Ragged.from_lists(
        [[frames.setdefault(frame, len(frames)) for frame in sample.stack] for sample in samples]
    )
    hangs = {
        "ping": [0] * len(samples),
        "thread": constant(PROFILE_THREAD, len(samples)),
        "platform": constant(UNKNOWN_PLATFORM, len(samples)),
        "annotations": [annotations_text(sample.annotations) for sample in samples],
        "weight": [sample.weight for sample in samples],
        "count": [float(sample.events) for sample in samples],
        "stack": stacks.packed(),
    }
    return DayTables.of([ping], hangs, {"name": [name for name, _ in frames], "module": [lib for _, lib in frames]})


def _date_in(name: str) -> dt.date | None:
    match = _DATE.search(name)
    try:
        return parse_date(match[0]) if match else None
    except UsageError:
        return None
