"""`findings` and `diff` share these phrases, so that a change reads alike wherever it is shown."""

from typing import TYPE_CHECKING

from hang_assets.history.finding import Effect, Finding
from hang_assets.history.rates.effects import change_text

if TYPE_CHECKING:
    from hang_assets.queries.diffing.changes import DiffChange


def effect_cells(change: "Finding | DiffChange") -> dict[str, str]:
    effect = None if change.moved_to else change.effect
    return {
        ">change": ratio_text(effect.ratio) if effect else "-",
        "99% interval": interval_text(effect),
        ">of total": f"{change.share:+z.1%}" if effect else "-",
    }


def ratio_text(ratio: float | None) -> str:
    return "new" if ratio is None else change_text(ratio)


def interval_text(effect: Effect | None) -> str:
    return f"{change_text(effect.low)} to {change_text(effect.high)}" if effect and effect.high else "-"


def blame_lines(change: "Finding | DiffChange") -> list[str]:
    """Say where the function is, which commits may be the cause, and whom to tell."""
    lines = [f"moved to {change.moved_to}"] if change.moved_to else []
    if change.file and (change.commits or change.owners):
        owners = f", owned by {' '.join(change.owners)}" if change.owners else ""
        lines.append(f"at {change.file}{f':{change.line}' if change.line else ''}{owners}")
    lines += [f'suspect {one.commit[:10]} "{one.summary}": {one.reason}' for one in change.suspects]
    if (commits := change.commits) and (commits.approximate or not change.suspects):
        lines.append(f"{commits.note} {commits.url or ''}".strip())
    return lines
