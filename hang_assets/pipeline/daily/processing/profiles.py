"""Process profiles in memory, with no store, exactly as the pipeline would."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.runs import sort_into_runs
from hang_assets.pipeline.daily.processing.symbolication.frames import symbolicate_frames
from hang_assets.pipeline.daily.processing.threads import cut_thread
from hang_assets.sources.kinds import traits_of
from hang_assets.sources.origins import Origin
from hang_assets.sources.profiles import PROFILE_THREAD, profile_row, tabulate_profile
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.symbols.stores import SymbolStores
from hang_assets.warehouse.tables import HANGS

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
    day = sort_into_runs(job, frames)
    if not day.by_thread:
        return ThreadProfile(
            PROFILE_THREAD, Functions.from_frames([])[1], Ragged.from_lists([]), HANGS.schema.empty_table()
        )
    return cut_thread(day, PROFILE_THREAD, job.workers, piece_bytes=sys.maxsize).piece(0).profile(PROFILE_THREAD)


def _part(profile: Profile, position: int) -> PartReader:
    tables = tabulate_profile(profile, profile_row(profile, position, Origin(0)))
    return PartReader(tables.pings, lambda: tables.frames, lambda: tables.hangs)
