"""Write a diff as a comment for a pull request. Text from the data can neither add markup nor mention anyone."""

import re
from collections.abc import Iterable, Mapping

from hang_assets.cli.reports.diff import basis_text, rate_cells
from hang_assets.cli.reports.table import shortened
from hang_assets.cli.reports.wording import effect_cells
from hang_assets.queries.diff import Diff
from hang_assets.text import counted, printable

_MOST_ROWS, _MOST_NOTES, _LONGEST_CODE, _LONGEST_TEXT = 25, 10, 160, 400
"""With these, a comment stays within the 65,536 characters that GitHub takes."""


def diff_markdown(diff: Diff, fail_over: float | None) -> str:
    regressions = [change for change in diff.changes if change.kind == "regression"]
    heading = counted(len(regressions), "regression") if regressions else "no regression found"
    if fail_over is not None and regressions:
        heading += f", {sum(change.share > fail_over for change in regressions)} over the limit of {fail_over * 100:g}%"
    blocks = [f"### Performance: {heading}"]
    blocks += [f"> **Warning:** {_text(warning)}" for warning in diff.warnings[:_MOST_NOTES]]
    if changes := diff.changes[:_MOST_ROWS]:
        blocks.append(_table((change.function, {"kind": change.kind, **effect_cells(change)}) for change in changes))
    if rest := diff.changes[_MOST_ROWS:]:
        blocks.append(f"This leaves out {counted(len(rest), 'smaller change')}.")
    for change in changes[:_MOST_NOTES]:
        if change.moved_to:
            blocks.append(f"{_code(change.function)} moved to {_code(change.moved_to)}.")
        for suspect in change.suspects[:1]:
            blocks.append(
                f"For {_code(change.function)}, the first suspect is {suspect.commit}: {_text(suspect.reason)}."
            )
    rates = [(row.function, rate_cells(row, diff)) for row in diff.hotspots[:_MOST_ROWS]]
    rates.append(("(total)", rate_cells(diff.total, diff)))
    summary = "Own rates of the hotspots that differ most, noise included"
    blocks += [f"<details><summary>{summary}</summary>", _table(rates), "</details>", basis_text(diff)]
    return "\n\n".join(blocks)


def _table(rows: Iterable[tuple[str, Mapping[str, str]]]) -> str:
    rows = list(rows)
    headings = list(rows[0][1])
    lines = [
        ["function", *(heading.removeprefix(">") for heading in headings)],
        ["---", *("--:" if heading.startswith(">") else "---" for heading in headings)],
        *([_code(function).replace("|", "\\|"), *cells.values()] for function, cells in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _code(name: str) -> str:
    """A backtick would end the span, and a backslash before a pipe the cell, so both are respelled."""
    return "`" + shortened(printable(name), _LONGEST_CODE).replace("`", "'").replace("\\|", "/|") + "`"


def _text(sentence: str) -> str:
    """Escape all markup, and break mentions, issue numbers and addresses with a joiner that does not show."""
    escaped = re.sub(r"([\\`*_\[\]<>&~|$])", r"\\\1", printable(sentence)[:_LONGEST_TEXT])
    return re.sub(r"([@#]|:(?=/)|www(?=\.))", "\\1\u2060", escaped)
