"""A profiler's recording becomes one ping, with a date, a key and labels."""

import datetime as dt
import functools
import hashlib
import re
from pathlib import PurePosixPath
from typing import BinaryIO

import msgspec
import numpy as np

from hang_assets.clock import parse_date
from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.sources.origins import Origin, folder_labels, platform_and_labels
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.columns import constant
from hang_assets.stacks.profile import ONLY_SLEEPS, Profile

PROFILE_THREAD = "main"
"""Thread names vary from run to run, so all are pooled, and each sample keeps its own as an annotation."""

_DATE = re.compile(r"(?<!\d)20\d\d(-?)(?:0[1-9]|1[0-2])\1[0-3]\d(?=\D|\d{6}(?!\d)|$)")


class ProfileHash:
    """A profile has no id of its own, so it is known by its bytes. The file is left at its start."""

    def __init__(self, file: BinaryIO) -> None:
        self._hash = hashlib.sha256()
        while block := file.read(2**20):
            self._hash.update(block)
        file.seek(0)

    @property
    def value(self) -> int:
        return int.from_bytes(self._hash.digest()[:8])

    def key(self, date: dt.date, labels: str | None) -> int:
        """The user gives the date and the labels, so a file that is filed under two of either is two recordings."""
        whole = self._hash.copy()
        whole.update(f"{date}{labels or ''}".encode())
        return int.from_bytes(whole.digest()[:8])


def profile_row(profile: Profile, key: int, origin: Origin) -> PingRow:
    """Each profile is a client of its own."""
    platform, labels = platform_and_labels(tuple(profile.labels.items()), origin.labels)
    return PingRow(
        key,
        key,
        origin.source,
        client=key,
        platform=platform,
        usage_ms=profile.duration_ms,
        labels=labels,
        recorded=profile.recorded,
        losses=msgspec.json.encode(profile.losses).decode() if profile.losses else None,
        sampling_interval=profile.sampling_interval,
        totals_of_process=profile.totals_of_process,
    )


def profile_date(location: str, root: str, profile: Profile, given: dt.date | None) -> dt.date:
    """Take the nearest dated folder at or under `root`, else the file's content, else its name, else `given`."""
    path = PurePosixPath(location)
    depth = max(1, len(path.parts) - len(PurePosixPath(root).parts))
    # A release may be named after a date, and be in use long after it.
    folders = (_date_in(folder.name) for folder in path.parents[:depth] if not folder_labels(f"{folder.name}/"))
    recorded = profile.recorded.date() if profile.recorded else None
    if date := next(filter(None, folders), None) or recorded or _date_in(path.name) or given:
        return date
    raise UnreadableInputError("it has no date. Put it in a folder named like 2026-04-01, or give --date")


def tabulate_profile(profile: Profile, ping: PingRow) -> DayTables:
    samples = profile.table
    if any(ONLY_SLEEPS in annotations for annotations in set(samples.annotations)):
        samples = samples.take(np.flatnonzero([ONLY_SLEEPS not in annotations for annotations in samples.annotations]))
    rows = samples.frames
    text_of = functools.cache(annotations_text)
    hangs = {
        "ping": np.zeros(len(samples), np.int32),
        "thread": constant(PROFILE_THREAD, len(samples)),
        "platform": constant(ping.platform, len(samples)),
        "annotations": list(map(text_of, samples.annotations)),
        "weight": samples.weights,
        "count": samples.events.astype(np.float64),
        "stack": samples.stacks.packed(),
    }
    frames = {
        "name": [None if frame.debug_id else frame.name for frame in rows],
        "module": [frame.lib for frame in rows],
        "debug_id": [frame.debug_id for frame in rows],
        "offset": [frame.offset if frame.debug_id else None for frame in rows],
        "file": [frame.file or None for frame in rows],
        "line": [frame.line or None for frame in rows],
        "column": [frame.column or None for frame in rows],
    }
    return DayTables.of([ping], hangs, frames)


def _date_in(name: str) -> dt.date | None:
    match = _DATE.search(name)
    try:
        return parse_date(match[0]) if match else None
    except UsageError:
        return None
