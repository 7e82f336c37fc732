"""Take and give plain lists and dicts, for callers of Mozilla's `leaf_grouping` module."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hang_assets.leaf_grouping.content import groups_content
from hang_assets.leaf_grouping.groups import event_loop_marks, group_by_leaf, meaningful_marks
from hang_assets.stacks.columns import NONE, Floats, Ints, sum_by
from hang_assets.stacks.daily.reading import read_daily_file
from hang_assets.stacks.daily.signatures import merged_functions, sample_stacks
from hang_assets.stacks.daily.streaming import Json, to_json
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules, load_rules

CLASSIC = "firefox-classic"


def group_signatures(
    signatures: Iterable[Mapping[str, Any]], min_group_size: int = 2, *, rules: str | os.PathLike[str] = CLASSIC
) -> list[Json]:
    """Group signatures by their first meaningful frame.

    Each has `frames` (`[name, lib]`, leaf first), `frameKeys`, `stack`, `ms` and `count`. The groups give back the
    caller's own `stack` and `frameKeys` values. `rules` names a preset or a file.
    """
    given = list(signatures)
    if any(len(signature["frames"]) != len(signature["frameKeys"]) for signature in given):
        raise ValueError("every signature needs one entry of frameKeys for each of its frames")
    frames = [(name, lib or "") for signature in given for name, lib in reversed(signature["frames"])]
    rows, functions = Functions.from_frames(frames)
    return _grouped(
        Ragged.of(np.array([len(signature["frames"]) for signature in given], np.int64), rows),
        functions,
        frame_keys=np.array([key for signature in given for key in reversed(signature["frameKeys"])], np.int64),
        stacks=np.array([signature["stack"] for signature in given], np.int64),
        ms=np.array([signature["ms"] for signature in given], np.float64),
        counts=np.array([signature["count"] for signature in given], np.float64),
        rules=load_rules(os.fspath(rules)),
        min_size=min_group_size,
    )


def compute_leaf_groups(
    profile: Mapping[str, Any], min_group_size: int = 2, *, rules: str | os.PathLike[str] = CLASSIC
) -> dict[str, list[Json]]:
    """Return the groups of each thread of a daily file's content, over all its dates."""
    loaded = load_rules(os.fspath(rules))
    groups = {}
    for thread in read_daily_file(to_json({"threads": profile["threads"]})).threads:
        stack_of_sample, stacks = sample_stacks(thread)
        rows, functions = merged_functions(thread)
        signature_of_stack, signatures = stacks.map(rows).distinct()
        signature_of_sample = signature_of_stack[stack_of_sample]
        ms, counts = np.zeros(len(signatures)), np.zeros(len(signatures))
        for day in thread.dates:
            ms += sum_by(signature_of_sample[: len(day.ms)], day.ms, len(signatures))
            counts += sum_by(signature_of_sample[: len(day.count)], day.count, len(signatures))
        examples = np.unique(signature_of_sample, return_index=True)[1]
        hung = np.flatnonzero(ms > 0)
        groups[thread.name] = _grouped(
            signatures.take(hung),
            functions,
            frame_keys=stacks.take(stack_of_sample[examples[hung]]).values,
            stacks=thread.samples["stack"][examples[hung]],
            ms=ms[hung],
            counts=counts[hung],
            rules=loaded,
            min_size=min_group_size,
        )
    return groups


def _grouped(
    signatures: Ragged,
    functions: Functions,
    *,
    frame_keys: Ints,
    stacks: Ints,
    ms: Floats,
    counts: Floats,
    rules: Rules,
    min_size: int,
) -> list[Json]:
    is_noise = rules.noise_classes(functions) != NONE
    groups = group_by_leaf(signatures, ms, counts, is_noise, event_loop_marks(functions, rules), min_size)
    marks = meaningful_marks(signatures, is_noise)
    past_trunk = signatures.filter(marks).ends[groups.members.values] - 1 - groups.trunk_length
    first_unique = frame_keys[marks][past_trunk]
    return groups_content(groups, functions, stacks=stacks, weights=ms, counts=counts, first_unique=first_unique)
