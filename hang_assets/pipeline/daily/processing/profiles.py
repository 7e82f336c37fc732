"""Process profiles in memory, with no store, exactly as the pipeline would."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hang_assets.pipeline.daily.processing.frames import symbolicate_frames
from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.threads import Threads
from hang_assets.sources.kinds import traits_of
from hang_assets.sources.origins import Origin
from hang_assets.sources.profiles import PROFILE_THREAD, profile_row, tabulate_profile
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.symbols.stores import SymbolStores

log = logging.getLogger(__name__)


def process_profiles(profiles: Sequence[Profile], rules: Rules, stores: SymbolStores | None = None) -> ThreadProfile:
    """Sum one or more profiles of one measure. A hang's `ping_key` and `client` are its profile's position."""
    job = Job(
        [_part(profile, position) for position, profile in enumerate(profiles)],
        rules,
        traits_of("profiles", profiles[0].measure),
        stores or SymbolStores([], Path(), cache_bytes=0, cores=1),
    )
    frames = symbolicate_frames(job)
    for wanted in frames.named.missing_maps:
        log.warning("No symbol store has %s, so its functions stay minified.", wanted.path)
    threads = Threads.of(job, frames)
    return threads.profile(PROFILE_THREAD, np.arange(len(threads.day.hangs)))


def _part(profile: Profile, position: int) -> PartReader:
    tables = tabulate_profile(profile, profile_row(profile, position, Origin(0)))
    return PartReader(tables.pings, lambda: tables.frames, lambda: tables.hangs)
