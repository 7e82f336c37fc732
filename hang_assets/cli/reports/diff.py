"""Print a diff: its changes, one for each cause, and then the hotspots whose rates differ most."""

from hang_assets.cli.printing import note
from hang_assets.cli.reports.table import Row, print_rows
from hang_assets.cli.reports.wording import blame_lines, effect_cells, ratio_text
from hang_assets.history.denominators import BIASES
from hang_assets.history.rates.effects import per_text, rate_text
from hang_assets.queries.diff import Diff
from hang_assets.queries.diffing.hotspot_changes import RateChange
from hang_assets.text import counted

_DIGITS_SHOWN = 5e-4
"""A part that is less than this share of the rate beside it is lost in that rate's rounding."""


def print_diff(diff: Diff) -> None:
    has_threads = len({change.thread for change in diff.changes} | {row.thread for row in diff.hotspots}) > 1
    changes = [
        Row(
            change.function,
            {"kind": change.kind, **effect_cells(change), "thread": change.thread if has_threads else ""},
            blame_lines(change),
        )
        for change in diff.changes
    ]
    print_rows(changes, dispensable=["thread"])
    print("" if changes else "No function changed by more than its noise.\n")
    print("Own rates of the hotspots that differ most, noise included:")
    rows = [
        Row(row.function, rate_cells(row, diff) | {"thread": row.thread if has_threads else "", "hotspot": row.id})
        for row in diff.hotspots
    ]
    if diff.others.before or diff.others.after:
        rows.append(Row("(all others)", rate_cells(diff.others, diff)))
    rows.append(Row("(total)", rate_cells(diff.total, diff)))
    print_rows(rows, dispensable=["hotspot", ">by size", ">by count", "thread"])
    note(basis_text(diff))
    note(BIASES[diff.per])


def rate_cells(rates: RateChange, diff: Diff) -> dict[str, str]:
    def signed(part: float) -> str:
        part = part if abs(part) >= _DIGITS_SHOWN * max(rates.before, rates.after) else 0
        return ("+" if part > 0 else "") + rate_text(part, diff.unit, diff.per)

    ratio = rates.after / rates.before if rates.before else None
    cells = {
        ">A": rate_text(rates.before, diff.unit, diff.per),
        ">B": rate_text(rates.after, diff.unit, diff.per),
        ">added": signed(rates.change),
        ">change": ratio_text(ratio) if rates.before or rates.after else "-",
    }
    if diff.has_event_sizes:
        cells |= {">by count": signed(rates.more_hangs), ">by size": signed(rates.longer_hangs)}
    return cells


def basis_text(diff: Diff) -> str:
    a, b = (
        counted(recordings, diff.recordings.removesuffix("s"))
        + (f" of {counted(len(dates), 'build date')}" if dates else "")
        for recordings, dates in (
            (diff.before_recordings, diff.before_dates),
            (diff.after_recordings, diff.after_dates),
        )
    )
    power = "" if diff.detectable is None else f" It takes a change of {diff.detectable:.1%} of the total to show."
    return f"A is {a}, and B is {b}. Rates are per {per_text(diff.per)}.{power}"
