"""The search for a step's cause ends with a function, and with all that changed along with it."""

from dataclasses import dataclass, field

import numpy as np

from hang_assets.history.causes.surroundings import MOST_NEIGHBOURS, Surroundings
from hang_assets.history.rates.series import CLEAR_SIGMAS
from hang_assets.history.rates.steps import Subject

LIKELY_SIGMAS = CLEAR_SIGMAS - 1
ALIKE = 0.5
"""Other stacks changed alike, or oppositely, if they moved by this share of what the explained ones did."""


@dataclass(frozen=True)
class Cause:
    subject: Subject
    function: str
    along: dict[Subject, str] = field(default_factory=dict)
    """These are the other hotspots and functions that changed for it, the largest first. Only hotspots have names."""
    moved: tuple[str, str] | None = None
    grew: str | None = None
    """This is the function's earlier name, if it was renamed and got clearly worse at once."""
    inlined_into: tuple[str, ...] = ()
    """A profiler charged some of its time to these callers."""
    is_silent: bool = False
    """It is true where nothing got slower or faster, as when the same work only has another caller."""


def changed_along(around: Surroundings, function: int, sign: int = 1) -> dict[Subject, str]:
    """Return what changed the step's way, or the opposite way, and did so mostly in the stacks that hold a function."""
    joint, along = around.joint(Subject(function, is_inclusive=True)), {}
    for is_inclusive, amounts in ((False, joint.hotspots), (True, joint.functions)):
        ids = amounts.heaviest(MOST_NEIGHBOURS)
        shared, whole = (
            around.joint_shifts(sides) for sides in (amounts.of(ids), around.whole_sums(ids, is_inclusive))
        )
        is_along = (sign * whole.sigmas >= LIKELY_SIGMAS) & (sign * shared.gain >= sign * whole.gain / 2)
        for row in np.argsort(-sign * shared.gain, kind="stable"):
            if is_along[row]:
                along[Subject(int(ids[row]), is_inclusive)] = "" if is_inclusive else joint.name(int(ids[row]))
    return along
