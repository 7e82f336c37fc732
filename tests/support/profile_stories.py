"""Weeks of small seeded profiles, in which a test says how many samples each stack has."""

import numpy as np

from hang_assets.pipeline.rollups.findings import build_findings
from tests.support.stores import build_days
from tests.support.stories import date_of

STEADY = {f"main;steady{number}": 300 for number in range(10)}


def write_profiles(folder, samples, recordings=2, seed=0):
    """`samples` has the mean for each folded stack."""
    rng = np.random.default_rng([seed, *folder.name.encode(), *folder.parent.name.encode()])
    folder.mkdir(parents=True, exist_ok=True)
    for recording in range(recordings):
        counts = zip(samples, rng.poisson(list(samples.values())), strict=True)
        (folder / f"{recording}.folded").write_text("".join(f"{stack} {count}\n" for stack, count in counts if count))


def write_days(folder, samples_on, days, **options):
    for day in days:
        write_profiles(folder / "profiles" / str(date_of(day)), samples_on(day), **options)


def built(folder, **settings):
    dataset = build_days(folder, "server", profiles=[str(folder / "profiles")], **settings)
    return dataset, build_findings(dataset)


def outline(findings):
    """Each finding's kind, or a notice's pattern, with its function and its onset in days from the first."""
    return sorted(
        (f.pattern if f.kind == "data" else f.kind, f.function, (f.onset - date_of(0)).days) for f in findings
    )
