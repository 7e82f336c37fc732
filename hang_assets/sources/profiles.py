"""A profiler's recording becomes one ping, with a date, a key and labels."""

import datetime as dt
import hashlib
import itertools
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import PurePosixPath
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa

from hang_assets.clock import parse_date
from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.sources.origins import Origin, folder_labels, platform_and_labels
from hang_assets.sources.pings.fields import FIRST_BUILD_DATE
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.annotations import annotations_text
from hang_assets.stacks.columns import Ints, constant, decode, encode
from hang_assets.stacks.profile import ONLY_SLEEPS, Annotations, Frame, Profile, SharedChunk
from hang_assets.stacks.ragged import Ragged

PROFILE_THREAD = "main"
"""Thread names vary from run to run, so all are pooled, and each sample keeps its own as an annotation."""

_DATE = re.compile(r"(?<!\d)20\d\d(-?)(?:0[1-9]|1[0-2])\1[0-3]\d(?=\D|\d{6}(?!\d)|$)")
_decode_chunks = msgspec.json.Decoder(list[SharedChunk]).decode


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
        chunks=msgspec.json.encode(profile.chunks).decode() if profile.chunks else None,
    )


def stored_chunks(pings: pa.Table) -> list[list[SharedChunk]]:
    return [_decode_chunks(text) if text else [] for text in pings["chunks"].to_pylist()]


def profile_date(location: str, root: str, profile: Profile, given: dt.date | None) -> dt.date:
    """Take the nearest dated folder at or under `root`, else the file's content, else its name, else `given`."""
    folder, _, name = location.rpartition("/")
    if date := _folder_date(folder, root) or profile.date or _date_in(name) or given:
        return date
    raise UnreadableInputError("it has no date. Put it in a folder named like 2026-04-01, or give --date")


def date_fault(date: dt.date, today: dt.date) -> str | None:
    """Say why a profile cannot be of this day, or return None if it can. Some clocks are a day ahead of ours."""
    if FIRST_BUILD_DATE <= date <= today + dt.timedelta(days=1):
        return None
    return f"its date, {date}, is before {FIRST_BUILD_DATE.year} or in the future"


class ProfileBatch:
    """It gathers profiles into one set of tables, since making tables costs more than reading a small profile does."""

    def __init__(self) -> None:
        self._pings: list[PingRow] = []
        self._frames: defaultdict[Frame, int] = defaultdict(itertools.count().__next__)
        self._annotations: defaultdict[Annotations, int] = defaultdict(itertools.count().__next__)
        self._annotation_of_hang: list[int] = []
        self._stacks: list[Ragged] = []
        self._weights: list[Ints] = []
        self._events: list[Ints] = []

    def add(self, profile: Profile, ping: PingRow) -> None:
        samples = profile.table
        if any(ONLY_SLEEPS in annotations for annotations in set(samples.annotations)):
            samples = samples.take(np.flatnonzero([ONLY_SLEEPS not in own for own in samples.annotations]))
        self._pings.append(ping)
        self._annotation_of_hang += map(self._annotations.__getitem__, samples.annotations)
        self._stacks.append(samples.stacks.map(np.fromiter(map(self._frames.__getitem__, samples.frames), np.int32)))
        self._weights.append(samples.weights)
        self._events.append(samples.events)

    def tables(self) -> DayTables:
        ping_of_hang = np.repeat(np.arange(len(self._pings), dtype=np.int32), list(map(len, self._weights)))
        platform_of_ping, platforms = encode(pa.array([ping.platform for ping in self._pings]))
        annotations = pa.array(map(annotations_text, self._annotations), pa.string())
        annotation_codes, annotation_texts = encode(annotations)
        hangs = {
            "ping": ping_of_hang,
            "thread": constant(PROFILE_THREAD, len(ping_of_hang)),
            "platform": decode(platform_of_ping[ping_of_hang], platforms),
            "annotations": decode(annotation_codes[self._annotation_of_hang], annotation_texts),
            "weight": np.concatenate(self._weights),
            "count": np.concatenate(self._events).astype(np.float64),
            "stack": Ragged.concat(self._stacks).packed(),
        }
        rows = self._frames
        frames = {
            "name": [None if frame.debug_id else frame.name for frame in rows],
            "module": [frame.lib for frame in rows],
            "debug_id": [frame.debug_id for frame in rows],
            "offset": [frame.offset if frame.debug_id else None for frame in rows],
            "file": [frame.file or None for frame in rows],
            "line": [frame.line or None for frame in rows],
            "column": [frame.column or None for frame in rows],
        }
        return DayTables.of(self._pings, hangs, frames)


def tabulate_profile(profile: Profile, ping: PingRow) -> DayTables:
    batch = ProfileBatch()
    batch.add(profile, ping)
    return batch.tables()


@lru_cache(maxsize=1024)
def _folder_date(folder: str, root: str) -> dt.date | None:
    names = PurePosixPath(folder).parts
    depth = max(1, len(names) + 1 - len(PurePosixPath(root).parts))
    # A release may be named after a date, and be in use long after it.
    dates = (_date_in(name) for name in reversed(names[-depth:]) if not folder_labels(f"{name}/"))
    return next(filter(None, dates), None)


def _date_in(name: str) -> dt.date | None:
    match = _DATE.search(name)
    try:
        return parse_date(match[0]) if match else None
    except UsageError:
        return None
