"""Known bugs, and which stacks their tags claim."""

import datetime as dt
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from hang_assets.history.verdict import Verdict
from hang_assets.stacks.columns import NONE, Ints, Mask, numbers
from hang_assets.stacks.thread_profile import ThreadProfile


class KnownBug(Struct, kw_only=True):
    id: str
    """Its number, or else the URL or key that the settings give."""
    url: str = ""
    summary: str = ""
    status: str = ""
    """Bugzilla's, such as `NEW` or `RESOLVED FIXED`. For a bug in the settings, `open` or `fixed`."""
    tags: list[str]
    fixed_in: dt.date | None = None
    dead_tags: list[str] = []
    """Those that match no function lately; for a fixed bug, none before the fix either."""
    verdict: Verdict | None = None
    """Since `fixed_in`."""


def tagged(names: pa.Array, tag: str) -> Mask:
    return numbers(pc.match_substring(names, tag))


def claim_signatures(profile: ThreadProfile, bugs: Sequence[KnownBug]) -> Ints:
    """For each signature, the position in `bugs` of the bug that claims it, or NONE.

    A tag claims the functions whose names contain it. The frame nearest the leaf decides, and then the earlier bug.
    """
    bug_of_function = np.full(len(profile.functions), NONE, np.int32)
    for position, bug in reversed(list(enumerate(bugs))):
        for tag in bug.tags:
            bug_of_function[tagged(profile.functions.names, tag)] = position
    bug_of_frame = bug_of_function.take(profile.signatures.values)
    claims: Ints = np.append(bug_of_frame, NONE)[profile.signatures.last_where(bug_of_frame != NONE)]
    return claims


def whiteboard_tags(whiteboard: str) -> list[str]:
    """The TEXT of each `[bhr:TEXT]` that is not empty."""
    return list(dict.fromkeys(tag for tag in re.findall(r"\[bhr:([^\]]*)\]", whiteboard) if tag.strip()))
