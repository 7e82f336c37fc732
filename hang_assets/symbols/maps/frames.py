"""A map is asked about a position, and answers with the original functions."""

import re
from typing import NamedTuple

JVM_FRAME = re.compile(r"(?P<owner>[\w$./]+)\.(?P<method>[\w$<>]+)(?:\([^ ]*)?(?::(?P<line>\d{1,9}))?(?:_\[\w\])?")


class Position(NamedTuple):
    """This is a frame as it was recorded. Lines and columns count from 1, and 0 means unknown."""

    name: str
    file: str = ""
    line: int = 0
    column: int = 0


class Original(NamedTuple):
    name: str
    file: str
    line: int


Chain = list[Original]
"""One frame is a function, and then each function that was inlined there. It is empty if the map says nothing."""
