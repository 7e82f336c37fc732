"""Spell frames as text, for the formats that have no place for a lib."""

import functools
from collections import Counter
from collections.abc import Callable

from hang_assets.sources.profilers.weighing.frames import NO_STACK
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.profile import Frame, Profile
from hang_assets.text import printable


def frame_text(frame: Frame) -> str:
    """Return the function's name, which is the same in xul.dll and libxul.so. Only a nameless one shows its lib."""
    name, lib = frame.name, frame.lib
    if name.strip() and name != UNSYMBOLICATED:
        return printable(name)
    return printable(f"{UNSYMBOLICATED} {lib}".rstrip())


def weights_by_text(profile: Profile, spell: Callable[[Frame], str] = frame_text) -> Counter[tuple[str, ...]]:
    """Sum each stack over all threads, processes and heaps."""
    shared_spelling = functools.cache(spell)
    weights: Counter[tuple[str, ...]] = Counter()
    for sample in profile.samples:
        weights[tuple(map(shared_spelling, sample.stack or (NO_STACK,)))] += sample.weight
    return +weights
