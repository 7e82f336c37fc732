"""A known bug has tags, which match functions by a part of their names."""

import datetime as dt
import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from hang_assets.history.judging.verdict import Verdict
from hang_assets.stacks.columns import Mask, numbers


class KnownBug(Struct, kw_only=True):
    id: str
    """This is its number, or else the URL or key that the settings give."""
    url: str = ""
    summary: str = ""
    status: str = ""
    """It is Bugzilla's, such as `NEW` or `RESOLVED FIXED`. For a bug in the settings, it is `open` or `fixed`."""
    tags: list[str]
    fixed_in: dt.date | None = None
    dead_tags: list[str] = []
    """These match no function lately; for a fixed bug, none before the fix either."""
    verdict: Verdict | None = None
    """It is judged since `fixed_in`. There is none while there is an `error`."""
    error: str | None = None
    """This says why it cannot be judged, as the command would."""
    returned: bool = False
    """It is true while the bug is back after its fix."""


def tagged(names: pa.Array, tag: str) -> Mask:
    return numbers(pc.match_substring(names, tag))


def whiteboard_tags(whiteboard: str) -> list[str]:
    """Return the TEXT of each `[bhr:TEXT]` that is not empty."""
    return list(dict.fromkeys(tag for tag in re.findall(r"\[bhr:([^\]]*)\]", whiteboard) if tag.strip()))


def no_match_text(tags: Sequence[str], when: str) -> str:
    return f"No function {when} contains {' or '.join(map(repr, tags)) or 'an empty tag'}. Letter case counts."
