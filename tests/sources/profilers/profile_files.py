"""Reads the fixture profiles, and sums a Profile in the ways that tests compare."""

import io
from collections import Counter
from pathlib import Path

from hang_assets.sources.profilers import read_profile
from hang_assets.streams import open_content

FIXTURES = Path(__file__).parents[2] / "fixtures" / "profiles"


def fixture(name):
    """A fixture's content, decompressed."""
    with (FIXTURES / name).open("rb") as file:
        return open_content(file).read()


def read(content, measure=None, **options):
    return read_profile(io.BytesIO(content.encode() if isinstance(content, str) else content), measure, **options)


def stack_weights(profile, **annotations):
    """By `root;caller;leaf`, over the samples that have these annotations."""
    weights = Counter()
    for sample in profile.samples:
        if annotations.items() <= dict(sample.annotations).items():
            weights[";".join(frame.name for frame in sample.stack)] += sample.weight
    return weights


def self_weights(profile, **annotations):
    weights = Counter()
    for stack, weight in stack_weights(profile, **annotations).items():
        weights[stack.rpartition(";")[2]] += weight
    return weights


def total(profile, **annotations):
    return stack_weights(profile, **annotations).total()
