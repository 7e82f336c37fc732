"""Apply a source map. V8 gives the position at which a function's parameters start, and its minified name."""

import re
from collections.abc import Sequence
from functools import cache

from symbolic.sourcemap import SourceMapView

from hang_assets.stacks.identity.scripts import split_script_frame
from hang_assets.symbols.maps.frames import Chain, Original, Position

_ANONYMOUS = "(anonymous)"
_CONTEXT = 300
"""So many characters on each side of a position show which function starts there."""

_NAME = r"(?P<name>\#?(?!(?:async|function|const|let|var|return|if|for|while|switch|catch)\b)[\w$]+)"
_GENERICS = r"\s*+(?:<[^()]*>\s*+)?"
_PARAMETERS = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*"
_BODY = r"\)\s*(?::[^=;]+?)?(?:\{|=>)"
# A minifier maps a function to its keyword, its name or its parameters. `|` stands for the position.
# |function parse(    |get size() {
_KEYWORDS = r"(?:(?:export|default|async|static|get|set)\s+|function\b\s*|\*\s*)*"
_DECLARED = re.compile(rf"{_KEYWORDS}{_NAME}{_GENERICS}\({_PARAMETERS}(?:{_BODY}|$)")
# function parse|(    parse(|row) {
_BEFORE_PARAMETERS = re.compile(rf"(?<![\w$.#]){_NAME}{_GENERICS}\(?\s*$")
_IN_PARAMETERS = re.compile(rf"\(?{_PARAMETERS}(?:{_BODY}|$)")
# const parse: Parser = async |(row) =>    parse: |function (
_ASSIGNED = re.compile(
    rf"(?<![\w$#]){_NAME}\s*(?:(?::[^=;(){{}},/\n]+)?=|:)\s*+(?:async\s*+)?(?:function\s*+\*?)?{_GENERICS}\(?\s*$"
)
_EXPRESSION = re.compile(rf"(?:async\s*)?(?:function\b|[\w$]+\s*=>|{_GENERICS}\(?{_PARAMETERS}\)\s*(?::[^=;]+?)?=>)")
_CLASS = re.compile(r"\bclass\s+([\w$]+)(?=\s*(?:\{|<|extends\b|implements\b))|([\w$]+)\s*=\s*class\b")
# What stands between a minified name and the parameters.
_GAPS = ("", "=", "=function", "=async function")
_LONGEST_MINIFIED_NAME = 2
# Besides the name, these may stand between the start of a mapping and the parameters.
_LEADS = {len(lead) for lead in ("", "(", "function", "function*", "function ", "constructor", "async function")}
_LEAST_FIT = 0.7
"""A real bundle has some functions that no author wrote, and another build's map fits some positions by chance."""


def apply_source_map(content: bytes, frames: Sequence[Position]) -> list[Chain] | None:
    """Return None if the map is of another build: many of the positions are then not where functions start."""
    view = SourceMapView.from_json_bytes(content)

    @cache
    def source(row: int) -> list[str]:
        return re.split(r"\r\n|[\n\r\u2028\u2029]", view.get_source_contents(row) or "")

    chains: list[Chain] = []
    fits = []
    for frame in frames:
        token = view.lookup(frame.line - 1, frame.column - 1)
        is_whole_script = frame.line == frame.column == 1
        if is_whole_script or not token or not token.src or token.src_id is None or token.dst_line != frame.line - 1:
            chains.append([])
            continue
        recorded = script.name if (script := split_script_frame(frame.name)) else frame.name
        last_word = re.split("[ .]", recorded)[-1]
        if (lines := source(token.src_id)) == [""]:
            name: str | None = _name_in_map(view, frame, last_word)
        else:
            name = _name_in_source(lines, token.src_line, token.src_col)
            fits.append(name is not None and frame.column - 1 - token.dst_col in (len(last_word), *_LEADS))
        accessor = recorded[:4] if recorded.startswith(("get ", "set ")) and name else ""
        # The dot keeps a bare `util.js` from being taken for Node's own.
        file = token.src if "/" in token.src else f"./{token.src}"
        line = token.src_line + 1
        chains.append([Original(f"{accessor}{name or _ANONYMOUS} {file}:{line}", file, line)])
    return chains if sum(fits) >= _LEAST_FIT * len(fits) else None


def _name_in_source(lines: list[str], line: int, column: int) -> str | None:
    """Read the name of the function that starts here. Return "" if it has none, and None if none starts here."""
    if line >= len(lines):
        return None
    before = "\n".join([*lines[max(line - 2, 0) : line], lines[line][:column]])[-_CONTEXT:]
    after = "\n".join([lines[line][column : column + _CONTEXT], *lines[line + 1 : line + 9]])[:_CONTEXT]
    is_expression = _EXPRESSION.match(after)
    if (found := _DECLARED.match(after)) or (
        not is_expression and _IN_PARAMETERS.match(after) and (found := _BEFORE_PARAMETERS.search(before))
    ):
        name = found["name"]
    elif is_expression or re.search(r"\bfunction\s*\*?\s*\(?$", before):
        is_called_at_once = before.rstrip().endswith("(") and re.match(r"async\b|function\b|\(", after)
        name = found["name"] if not is_called_at_once and (found := _ASSIGNED.search(before)) else ""
    else:
        return None
    if name == "constructor":  # V8 calls it by its class.
        classes = (found for text in lines[line::-1] if (found := _CLASS.search(text)))
        return next((found[1] or found[2] for found in classes), name)
    return name


def _name_in_map(view: SourceMapView, frame: Position, name: str) -> str:
    """Without the sources, the map still says what the minified name before the parameters stood for."""
    # Properties keep their names. A short name is the minifier's, and would be another in the next build.
    is_minified = len(name) <= _LONGEST_MINIFIED_NAME or name.startswith("#")
    for gap in _GAPS if is_minified else _GAPS[:1]:
        column = frame.column - 1 - len(gap) - len(name)
        token = view.lookup(frame.line - 1, column) if column >= 0 else None
        if token and token.dst_col == column and token.name:
            return token.name
    return "" if is_minified or name.startswith(("(", "<")) else name
