"""Split a frame that names its script, in the spellings of V8, Firefox, py-spy, rbspy and perf maps."""

import re
from typing import NamedTuple

SCRIPT_EXTENSION = (
    r"\.(?:[cm]?[jt]sx?|jsm|vue|svelte|coffee|bundle|jsbundle|html?|wasm|py[xi]?|e?rb|rake|php|lua|pl|pm)"
)

_IS_SCRIPT = re.compile(rf"{SCRIPT_EXTENSION}$")
_ENDING = re.compile(r"(?::(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?)?(?P<rest>\)?(?:_\[\w\])?(?: from [^/]+)?)$")
# A path may hold spaces, and so may a function's name. An absolute path shows where it starts.
_BEFORE_ABSOLUTE_PATH = re.compile(
    r"(?:.*(?: \(?|(?<=\w\w):(?!//)))?(?=/|[A-Za-z]:[\\/]|\\\\|(?:blob:)?[a-z][\w+.-]+://)"
)
_BEFORE_RELATIVE_PATH = re.compile(r".*? \(|.* |")
_COMPILER_PLACE = re.compile(r"\b(?:lambda|struct|class|union|enum) at ")


class ScriptFrame(NamedTuple):
    """`parse (shop/rows.py:41)` is `parse (`, `shop/rows.py`, `:41` and `)`."""

    before: str
    path: str
    position: str
    after: str

    @property
    def name(self) -> str:
        return self.before.removesuffix("(").removesuffix(" - ").rstrip(" :")

    @property
    def line(self) -> int:
        """Lines count from 1, and 0 means unknown."""
        return int(self.position.split(":")[1]) if self.position else 0

    def __str__(self) -> str:
        return "".join(self)


def is_script(path: str) -> bool:
    return bool(_IS_SCRIPT.search(path))


def split_script_frame(frame: str) -> ScriptFrame | None:
    """Return None for a frame that names no script."""
    ending = _ENDING.search(frame)
    assert ending  # Each of its parts is optional.
    body = frame[: ending.start()]
    absolute = _BEFORE_ABSOLUTE_PATH.match(body)
    if not (is_script(body) or (ending["line"] and (absolute or " " in body))) or _COMPILER_PLACE.search(body):
        return None
    before = absolute or _BEFORE_RELATIVE_PATH.match(body)
    assert before
    if ending["rest"].startswith(")") != before[0].endswith("("):
        return None
    return ScriptFrame(before[0], body[before.end() :], frame[ending.start() : ending.start("rest")], ending["rest"])
