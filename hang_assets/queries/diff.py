"""Find what changed between two groups of recordings: days, labels or folders of profiles."""

import datetime as dt
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from hang_assets.errors import UsageError
from hang_assets.history.comparison import Comparison, compare
from hang_assets.history.denominators import Per
from hang_assets.history.finding import Finding
from hang_assets.queries.diffing.changes import DiffChange, add_suspects
from hang_assets.queries.diffing.folders import FolderSide, read_folders, sum_folders
from hang_assets.queries.diffing.hotspot_changes import HotspotChange, RateChange, ThreadSides, hotspot_changes
from hang_assets.queries.diffing.sides import StoredSide, Wanted, stored_sides
from hang_assets.settings import DatasetSettings, FindingSettings
from hang_assets.sources.profiles import PROFILE_THREAD
from hang_assets.stacks.labels import PLATFORM
from hang_assets.stacks.rules import load_rules
from hang_assets.stacks.units import Unit
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.workspace import Dataset

USUAL_LIMIT = 0.05
"""Without a limit of the user's, a folder's recordings are too few if they could not show this share of the total."""

Side = StoredSide | FolderSide


class Diff(Struct, kw_only=True):
    unit: Unit
    per: Per
    recordings: str
    """This is what the recordings are called, such as `pings`."""
    has_event_sizes: bool
    """It is true where hangs are counted, so that `more_hangs` and `longer_hangs` mean something."""
    before_dates: list[dt.date]
    after_dates: list[dt.date]
    before_recordings: int
    after_recordings: int
    changes: list[DiffChange]
    """There is one for each cause. Regressions come first, and the largest of them first."""
    detectable: float | None
    """A change of this share of its thread would have shown. With None, none would."""
    total: RateChange
    hotspots: list[HotspotChange]
    """The largest changes come first, up or down."""
    others: RateChange
    """These are the hotspots that are not listed. With those that are, they sum to `total`."""
    warnings: list[str]


class DiffSides(NamedTuple):
    """This is what a diff was made from, for a caller that wants to draw its stacks."""

    sides: Sequence[Side]
    threads: Sequence[str]
    exposures: Sequence[float]


def diff(
    dataset: Dataset,
    a: Wanted | Path,
    b: Wanted | Path,
    thread: str | None = None,
    limit: int | None = None,
    where: Sequence[str] = (),
    fail_over: float | None = None,
    on_sides: Callable[[DiffSides], None] | None = None,
) -> Diff:
    """Compare every thread, or the one that is named. One side may be a path, which is read as the dataset is."""
    history = History(dataset)
    stored = stored_sides(history, [side for side in (a, b) if not isinstance(side, Path)], where)
    sides: list[Side] = [*stored]
    for at, side in enumerate((a, b)):
        if isinstance(side, Path):
            sides.insert(at, _folder_like(dataset, side))
    threads = [history.thread_named(thread)] if thread else list(history.threads)
    result = _diff(sides, threads, dataset.workspace.settings.findings, limit, fail_over, on_sides)
    result.warnings[:0] = _data_warnings(dataset, stored, threads)
    add_suspects(dataset, stored, result.changes)
    return result


def diff_folders(
    paths: Sequence[Path],
    settings: tuple[DatasetSettings, FindingSettings],
    limit: int | None = None,
    where: Sequence[str] = (),
    fail_over: float | None = None,
    on_sides: Callable[[DiffSides], None] | None = None,
) -> Diff:
    reading, judging = settings
    folders = read_folders(paths, reading, where)
    rules = load_rules(reading.rules or "profiles")
    result = _diff(
        sum_folders(folders, rules, reading.symbols),
        [PROFILE_THREAD],
        judging,
        limit,
        fail_over or USUAL_LIMIT,
        on_sides,
    )
    for name, folder in zip("AB", folders, strict=True):
        result.warnings += sorted({f"In {name}, {loss}." for profile in folder for loss in profile.losses})
    return result


def _folder_like(dataset: Dataset, path: Path) -> FolderSide:
    held = dataset.manifest().measure
    if not dataset.settings.holds_profiles or not held:
        raise UsageError(f"{dataset.name} holds no profiles, so {path} cannot be compared with it. Check --dataset.")
    (folder,) = read_folders([path], dataset.settings, ())
    if not dataset.settings.measure and folder[0].measure != held.name:
        raise UsageError(f"{path} holds {folder[0].measure}, and {dataset.name} holds {held.name}.")
    return sum_folders([folder], dataset.rules, dataset.settings.symbols)[0]


def _diff(
    sides: Sequence[Side],
    threads: Sequence[str],
    settings: FindingSettings,
    limit: int | None,
    fail_over: float | None,
    on_sides: Callable[[DiffSides], None] | None,
) -> Diff:
    before, after = (side.cohorts() for side in sides)
    if not before or not after:
        raise UsageError(f"Nothing was recorded on side {'B' if before else 'A'} that rates could be measured against.")
    traits, unit = before[0].day.basis.traits, before[0].day.unit
    comparisons = {thread: compare(before, after, thread, settings) for thread in threads}
    first = comparisons[threads[0]]
    exposures = _exposures(sides, first)
    if on_sides:
        on_sides(DiffSides(sides, threads, exposures))
    by_thread = [ThreadSides(thread, [side.hotspots(thread) for side in sides], exposures) for thread in threads]
    total, hotspots, others = hotspot_changes([own for own in by_thread if any(own.hotspots)], unit, limit)
    changes = [DiffChange(**structs.asdict(change)) for own in comparisons.values() for change in own.changes]
    return Diff(
        unit=unit,
        per=first.per,
        recordings=traits.recordings,
        has_event_sizes=traits.counts_hangs,
        before_dates=list(sides[0].dates),
        after_dates=list(sides[1].dates),
        before_recordings=sides[0].recordings,
        after_recordings=sides[1].recordings,
        changes=sorted(changes, key=lambda change: (change.kind != "regression", -abs(change.share))),
        detectable=first.detectable,
        total=total,
        hotspots=hotspots,
        others=others,
        warnings=[*first.notices, *(_too_few(first, traits.recordings, fail_over) if fail_over else ())],
    )


def _exposures(sides: Sequence[Side], comparison: Comparison) -> Sequence[float]:
    """Days of one history are divided by what the page divides them by."""
    a, b = sides
    exposures: Sequence[float] = comparison.exposures
    if isinstance(a, StoredSide) and isinstance(b, StoredSide) and a.history is b.history:
        by_day = [sum(platforms.values()) for platforms in a.history.exposures([*a.dates, *b.dates])[1]]
        exposures = sum(by_day[: len(a.dates)]), sum(by_day[len(a.dates) :])
    if not min(exposures) > 0:
        raise UsageError("One side has no exposure that rates could be measured against.")
    return exposures


def _too_few(comparison: Comparison, recordings: str, share: float) -> list[str]:
    if (detectable := comparison.detectable) is not None and detectable <= share:
        return []
    could = "no change could have shown" if detectable is None else f"only a change of {detectable:.1%} would show"
    needed = comparison.recordings_needed(share)
    remedy = (
        f"It takes about {needed:,} on each side." if needed else "More of them would not help: they vary too much."
    )
    return [f"There are too few {recordings} to detect {share * 100:g}% of the total: {could}. {remedy}"]


def _data_warnings(dataset: Dataset, sides: Sequence[StoredSide], threads: Collection[str]) -> list[str]:
    """Repeat the notices that concern the threads, platforms and days shown."""
    warnings = [
        notice.warning
        for notice in read_findings(dataset)
        if notice.warning and notice.thread in ("", *threads)
        if any(_concerns(notice, side) for side in sides)
    ]
    warnings += dict.fromkeys(reason for side in sides for reason in side.left_out)
    are_apart = not all((sides[0].where & sides[-1].where).values.values())
    if len(sides) == 2 and not are_apart and (shared := len(set(sides[0].dates) & set(sides[1].dates))):
        warnings.insert(0, f"A and B share {shared} of their build dates, which makes each change look smaller.")
    return warnings


def _concerns(notice: Finding, side: StoredSide) -> bool:
    platforms = side.where.values.get(PLATFORM)
    if notice.platform and platforms and notice.platform not in platforms:
        return False
    return any(notice.onset <= date < (notice.recovered or dt.date.max) for date in side.dates)
