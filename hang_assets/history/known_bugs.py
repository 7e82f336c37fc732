"""Known bugs, and which functions their tags match."""

import datetime as dt
import re

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from hang_assets.history.verdict import Verdict
from hang_assets.stacks.columns import Mask, numbers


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


def whiteboard_tags(whiteboard: str) -> list[str]:
    """The TEXT of each `[bhr:TEXT]` that is not empty."""
    return list(dict.fromkeys(tag for tag in re.findall(r"\[bhr:([^\]]*)\]", whiteboard) if tag.strip()))
