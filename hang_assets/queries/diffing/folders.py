"""Read a folder of profiles as one side of a diff. It needs no store, and leaves nothing behind."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.history.cohorts import Cohort, SummedThread
from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.queries.label_filter import parse_filter
from hang_assets.settings import DatasetSettings, FindingSettings, Settings, anchored, read_settings_file, validated
from hang_assets.sources.kinds import traits_of
from hang_assets.sources.origins import Origin, folder_labels
from hang_assets.sources.profilers import read_profile
from hang_assets.sources.profiles import profile_row, tabulate_profile
from hang_assets.sources.running_totals import as_increases
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.rules import Rules
from hang_assets.storage.locations import ListedFile, list_files, require_place
from hang_assets.symbols.stores import SymbolStores
from hang_assets.warehouse.workspace import settings_path
from hang_assets.workers import usable_cores


@dataclass(frozen=True)
class FolderSide:
    """A folder offers what a stored side does."""

    cohort: Cohort
    dates: tuple[()] = ()

    @property
    def recordings(self) -> int:
        return self.cohort.day.basis.pings

    def cohorts(self) -> list[Cohort]:
        return [self.cohort]

    def hotspots(self, thread: str) -> list[pa.Table]:
        summed = self.cohort.threads.get(thread)
        return [summed.summary.hotspots] if isinstance(summed, SummedThread) else []


def reading_settings(
    config: Path | None, dataset: str | None, flags: dict[str, Any]
) -> tuple[DatasetSettings, FindingSettings]:
    """Take flags over the settings file. No store is opened, so a gate's answer never depends on one."""
    file = settings_path(config)
    table = read_settings_file(file) if file else {"datasets": {}}
    if dataset and dataset not in table["datasets"]:
        raise UsageError(f"The settings file has no dataset {dataset!r}, and a diff of two paths reads no store.")
    own = (table["datasets"][dataset] if dataset else {}) | anchored(flags, Path())
    return validated(own, DatasetSettings, "settings"), validated(table, Settings, "settings").findings


def read_folders(paths: Sequence[Path], settings: DatasetSettings, where: Sequence[str]) -> list[list[Profile]]:
    """Read each folder's profiles. One file that cannot be read is an error, so that a gate never passes on a part."""
    folders = []
    for path in paths:
        require_place(str(path))
        if not (files := list_files(str(path.absolute()), skipping=Path("/dev"))):
            raise UsageError(f"{path} holds no profile.")
        folders.append([_read(file, settings) for file in files])
    if len(measures := {profile.measure for folder in folders for profile in folder}) > 1:
        raise UsageError(f"The profiles hold {' and '.join(sorted(measures))}. Choose one with --measure.")
    increases = iter(as_increases([profile for folder in folders for profile in folder]))
    folders = [[next(increases) for _ in folder] for folder in folders]

    known: dict[str, dict[str, None]] = defaultdict(dict)
    for key, value in (label for folder in folders for profile in folder for label in profile.labels.items()):
        known[key][value] = None
    wanted = parse_filter(where, known)
    folders = [[profile for profile in folder if wanted.matches(profile.labels)] for folder in folders]
    for path, folder in zip(paths, folders, strict=True):
        # A run may well have no hang, but one without samples measured nothing.
        if not any(profile.samples or profile.measure == "hangs" for profile in folder):
            raise UsageError(f"{path} holds no sample{f' with {wanted}' if wanted else ''}.")
    return folders


def sum_folders(folders: Sequence[Sequence[Profile]], rules: Rules, symbols: Sequence[str]) -> list[FolderSide]:
    traits, unit, sides = traits_of("profiles", folders[0][0].measure), folders[0][0].unit, []
    with TemporaryDirectory() as cache, closing(SymbolStores(symbols, Path(cache), 2**40, usable_cores())) as stores:
        for folder in folders:
            has_samples = any(profile.samples for profile in folder)
            threads = [process_profiles(folder, rules, stores)] if has_samples else []
            sides.append(FolderSide(Cohort.of(threads, rules, traits, unit, _pings(folder))))
    return sides


def _read(file: ListedFile, settings: DatasetSettings) -> Profile:
    try:
        with file.open() as content:
            profile = read_profile(content, settings.measure, hang_threshold_ms=settings.hang_threshold_ms)
    except (OSError, UnreadableInputError) as error:
        raise UnreadableInputError(f"{file.location}: {getattr(error, 'strerror', None) or error}") from error
    return replace(profile, labels={**profile.labels, **folder_labels(file.location)})


def _pings(profiles: Sequence[Profile]) -> pa.Table:
    rows = (tabulate_profile(own, profile_row(own, key, Origin(0))).pings for key, own in enumerate(profiles))
    return pa.concat_tables(rows).unify_dictionaries().combine_chunks()
