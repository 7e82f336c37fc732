"""Apply a team's decisions, from the `[[triage]]` tables of its settings, to its regressions."""

import datetime as dt
from collections.abc import Iterable

from hang_assets.history.finding import Finding
from hang_assets.history.reporting.attribution import Decision
from hang_assets.settings import Settings, TriageEntry


def apply_triage(findings: Iterable[Finding], settings: Settings, today: dt.date) -> None:
    """Set each regression's `triage`. The last entry for a finding counts, and a mute that has run out does not."""
    entries = {entry.finding.strip().lower(): entry for entry in settings.triage}
    for finding in findings:
        entry = entries.get(finding.id) if finding.kind == "regression" else None
        if entry and today < (entry.muted_until or dt.date.max):
            finding.triage = Decision(
                state="muted" if entry.muted_until else "accepted" if entry.bug is None else "bug",
                bug=None if entry.bug is None else str(entry.bug),
                until=entry.muted_until,
                reason=entry.accepted or "",
                outgrown=_has_grown(finding, entry, settings.findings.min_change),
            )


def triage_lines(finding: Finding) -> list[str]:
    """Write the start of an entry for the settings file. The team adds its decision."""
    return ["[[triage]]", f'finding = "{finding.id}"', f"rate = {finding.effect.after if finding.effect else 0}"]


def _has_grown(finding: Finding, entry: TriageEntry, min_change: float) -> bool:
    """An estimate wanders as days are added, so the rate decided on must also lie below its interval."""
    if not (effect := finding.effect):
        return False
    least = effect.after * effect.low / effect.ratio if effect.ratio else effect.after
    return effect.after > entry.rate * (1 + min_change) and least > entry.rate
