"""Turn a stored day, or one hotspot of it, into a profile for other tools."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from hang_assets.errors import UsageError
from hang_assets.queries.label_filter import label_filter
from hang_assets.queries.names import function_named
from hang_assets.queries.narrowing import narrowed_day
from hang_assets.sources.profiles import PROFILE_THREAD
from hang_assets.stacks.columns import numbers
from hang_assets.stacks.identity import function_name
from hang_assets.stacks.naming import hotspot_id, parse_id
from hang_assets.stacks.profile import Frame, Profile, Sample
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from hang_assets.warehouse.workspace import Dataset


def stored_profile(
    dataset: Dataset, date: dt.date | None, thread: str | None, hotspot: str | None, where: Sequence[str] = ()
) -> Profile:
    """The stacks are as the rules trimmed them. `hotspot` is an id, or a function's name or a part of it."""
    history = History(dataset)
    history, date = narrowed_day(history, label_filter(history, where), date)
    thread = history.thread_named(thread) if thread else None
    ids = None
    if hotspot:
        function = function_named(history, function_name(hotspot, dataset.rules), tables.HOTSPOTS, [date], thread)
        ids = [parse_id(hotspot) or -1, hotspot_id(function or hotspot)]
    samples: list[Sample] = []
    for name in [thread] if thread else history.threads:
        profile, table = history.profile(date, name), history.table(date, name, tables.SIGNATURE_HOTSPOTS, ["hotspot"])
        if not profile or table is None:
            continue
        rows = np.flatnonzero((profile.counts > 0) | (profile.weights > 0))
        if ids:
            rows = rows[np.isin(numbers(table["hotspot"])[rows], ids)]
        frames = [Frame(*function) for function in profile.functions.frames()]
        context = () if name == PROFILE_THREAD else (("thread", name),)
        samples += [
            Sample(
                tuple(map(frames.__getitem__, stack)), int(profile.weights[row]), round(profile.counts[row]), context
            )
            for row, stack in zip(rows.tolist(), profile.signatures.take(rows).to_lists(), strict=True)
        ]
    if hotspot and not samples:
        raise UsageError(f"There is no hotspot {hotspot!r} on {date}. See: {dataset.command('top')}")
    measure = dataset.manifest().measure
    return Profile(
        measure.format if measure else "",
        measure.name if measure and dataset.unit != "ms" else "time",
        dataset.unit,
        samples,
        dt.datetime.combine(date, dt.time(), dt.UTC),
        sampling_interval=history.days[date].raw.sampling_interval,
    )
