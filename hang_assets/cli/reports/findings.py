"""Print findings: the changes in a table with their causes below each, and then the notices about the data."""

from collections.abc import Sequence

from hang_assets.cli.printing import note
from hang_assets.cli.reports.table import Row, print_paragraph, print_rows
from hang_assets.cli.reports.wording import blame_lines, effect_cells
from hang_assets.history.denominators import BIASES
from hang_assets.history.finding import Finding
from hang_assets.history.rates.effects import per_text
from hang_assets.history.reporting.attribution import Decision
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import format_amount


def print_findings(findings: Sequence[Finding], traits: Traits, has_threads: bool) -> None:
    changes = [finding for finding in findings if finding.kind != "data"]
    rows = [_row(finding, traits, has_threads) for finding in changes]
    print_rows(rows, dispensable=[">clients", ">a day", "99% interval", "thread", "id"])
    if notices := [finding for finding in findings if finding.kind == "data"]:
        print("\nAbout the data:" if changes else "About the data:")
    for notice in notices:
        function = f"{notice.function}: " if notice.function else ""
        print_paragraph(f"{notice.onset} {notice.pattern.replace('_', ' ')}: {function}{notice.summary}")
    if per := next((finding.effect.per for finding in changes if finding.effect), None):
        note(f"Rates are per {per_text(per)}. {BIASES[per]}")


def _row(finding: Finding, traits: Traits, has_threads: bool) -> Row:
    sign = "+" if finding.added_per_day > 0 else ""
    # How much a day's profiles add up to depends only on how many were taken.
    is_volume = traits.exposure != "profile" and not finding.moved_to
    cells = {
        "kind": finding.kind,
        **effect_cells(finding),
        ">a day": sign + format_amount(finding.added_per_day, finding.unit) if is_volume else "",
        ">clients": f"{finding.clients:,}" if finding.clients and traits.has_clients else "",
        "since": str(finding.onset),
        "thread": finding.thread if has_threads else "",
        "id": finding.id,
    }
    return Row(finding.function, cells, [*filter(None, ["; ".join(_remarks(finding))]), *blame_lines(finding)])


def _remarks(finding: Finding) -> list[str]:
    remarks = []
    if finding.bug:
        remarks.append(f"bug {finding.bug} has returned")
    elif finding.pattern in ("creep", "duration"):
        remarks.append("a little each day" if finding.pattern == "creep" else "in how long each one lasts")
    if bounds := finding.releases or finding.builds:
        remarks.append(f"last good {bounds.last_good}, first bad {bounds.first_bad}")
    elif finding.last_good and (finding.onset - finding.last_good).days > 1:
        remarks.append(f"last good {finding.last_good}")
    labels = finding.labels | ({"platform": finding.platform} if finding.platform else {})
    if places := [*(f"{key}={value}" for key, value in labels.items()), *filter(None, [finding.annotation])]:
        remarks.append(f"mostly with {' and '.join(places)}")
    if finding.lapsed:
        remarks.append(f"new rules or a new source no longer show it, since {finding.recovered}")
    elif finding.recovered:
        remarks.append(f"over since {finding.recovered}")
    if finding.triage:
        remarks.append(_decision_text(finding.triage))
    if finding.component:
        remarks.append(f"{finding.component.product} :: {finding.component.component}")
    return remarks


def _decision_text(decision: Decision) -> str:
    parts = [
        decision.bug and f"tied to bug {decision.bug}",
        decision.reason and f"accepted ({decision.reason})",
        decision.until and f"muted until {decision.until}",
        decision.outgrown and "but it has grown since",
    ]
    return ", ".join(part for part in parts if part)
