"""`findings`: lasting changes and notices about the data. Only the days from the first changed one are replayed."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from hang_assets.blame.attributing import attribute_findings
from hang_assets.bugs.known import refresh_bugzilla
from hang_assets.bugs.watching import read_bugs, watch_bugs
from hang_assets.history.changes import notices
from hang_assets.history.changes.describing import describe
from hang_assets.history.changes.replay import Replay
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.finding import REGRESSIONS, Finding
from hang_assets.history.rates.window import window_up_to
from hang_assets.storage.files import fingerprint, read_json, write_json
from hang_assets.warehouse.evidence import StoredEvidence
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.run_log import CheckResult
from hang_assets.warehouse.workspace import Dataset

KNOWN_BUGS = "known_bugs"
NEW_FOR_DAYS = 7
"""A regression fails its check for this many build dates. It stays a finding until it recovers."""
_SAME_ONSET_DAYS = 3
_NAMED = 3
_ORDER = ("regression", "data", "improvement", "moved")


class _Replayed(Struct):
    days: list[str] = []
    """A fingerprint of each day that was replayed, and of how."""
    changes: dict[str, list[TrackedChange]] = {}
    """By thread."""


def build_findings(dataset: Dataset) -> list[Finding]:
    history, store = History(dataset), dataset.store
    days, min_change = history.rate_days, dataset.workspace.settings.findings.min_change
    evidence = {thread: StoredEvidence(history, thread) for thread in history.threads}
    findings = [
        *notices.volume_notices(days, dataset.workspace.settings.checks.max_volume_factor),
        *notices.symbol_notices(days),
        *notices.basis_notices(days),
    ]
    for thread, changes in _replay(history, evidence).items():
        findings += notices.loud_client_notices(days, thread, evidence[thread])
        findings += [
            describe(change, _next_onset(change, changes), days, thread, evidence[thread], min_change)
            for change in changes
        ]

    write_json(store.bugzilla_fault_file, refresh_bugzilla(dataset) or "")
    bugs, returned = watch_bugs(history, findings)
    findings = _with_comebacks(findings, returned)
    _give_ids(dataset, findings)
    attribute_findings(history, findings)
    findings.sort(key=_rank)
    write_json(store.bugs_file, bugs)
    write_json(store.findings_file, findings)
    return findings


def check_findings(dataset: Dataset) -> list[CheckResult]:
    return [_check_regressions(dataset), _check_bugs(dataset)]


def _replay(history: History, evidence: dict[str, StoredEvidence]) -> dict[str, list[TrackedChange]]:
    workspace, days = history.dataset.workspace, history.rate_days
    path = history.dataset.store.replay_file
    keys = [
        fingerprint(workspace.settings.findings, day.date, day.era, day.volume, history.days[day.date].fingerprint)
        for day in days
    ]
    earlier = read_json(path, _Replayed) or _Replayed()
    same = next(
        (at for at, (key, old) in enumerate(zip(keys, [*earlier.days, ""], strict=False)) if key != old), len(keys)
    )
    resume = days[same - 1].date + dt.timedelta(days=1) if same else dt.date.min
    replays = {
        thread: Replay(
            own,
            workspace.settings.findings,
            [change.before(resume) for change in earlier.changes.get(thread, ()) if change.raised < resume],
        )
        for thread, own in evidence.items()
    }
    for done, day in enumerate(days[same:], start=1):
        window = window_up_to(days, day)
        for replay in replays.values():
            replay.add_day(window)
        workspace.progress("Looking for changes", done, len(days) - same)
    changes = {thread: replay.changes for thread, replay in replays.items()}
    write_json(path, _Replayed(keys, changes))
    return changes


def _next_onset(change: TrackedChange, changes: Sequence[TrackedChange]) -> dt.date | None:
    """A regression that was eased is still described as it stands, since it is still open."""
    later = [
        other.step.onset
        for other in changes
        if other.step.onset > change.step.onset and change.step.hotspot in other.ends
        if other.is_regression or not change.is_regression
    ]
    return min(later, default=None)


def _with_comebacks(findings: list[Finding], returned: Sequence[Finding]) -> list[Finding]:
    """One cause is one finding. A regression that is a bug's return keeps its name, and so its id and its alert."""
    for bug in returned:
        for finding in findings:
            is_about = bug.hotspot == finding.hotspot or bug.function in (finding.function, *finding.folded)
            is_then = abs((finding.onset - bug.onset).days) <= _SAME_ONSET_DAYS
            if finding.kind == "regression" and finding.thread == bug.thread and is_about and is_then:
                finding.pattern, finding.bug, finding.summary = bug.pattern, bug.bug, bug.summary
                finding.raised = min(finding.raised, bug.raised)
                break
        else:
            findings.append(bug)
    return findings


def _give_ids(dataset: Dataset, findings: list[Finding]) -> None:
    """A change's onset can shift while young days fill, so its id counts the function's changes instead."""
    seen: Counter[str] = Counter()
    for finding in sorted(findings, key=lambda finding: (finding.raised, finding.onset, finding.hotspot)):
        subject = [finding.thread, finding.function]
        if finding.kind == "data":
            subject += [finding.pattern, finding.platform or "", str(finding.onset)]
        key = fingerprint(dataset.name, finding.kind, subject)
        finding.id = fingerprint(key, seen[key])[:8]
        seen[key] += 1


def _rank(finding: Finding) -> tuple[bool, int, float, int, str]:
    is_open = finding.is_open_regression
    added = -finding.added_per_day if is_open else 0
    return not is_open, _ORDER.index(finding.kind), added, -finding.onset.toordinal(), finding.id


def _check_regressions(dataset: Dataset) -> CheckResult:
    newest = max(History(dataset).days, default=dt.date.min)
    still_open = [f for f in read_findings(dataset) if f.is_open_regression]
    new = [finding for finding in still_open if (newest - finding.raised).days < NEW_FOR_DAYS]
    summary = f"Regressions: {len(still_open)} open, {len(new)} of them raised in the last {NEW_FOR_DAYS} build dates"
    return CheckResult(REGRESSIONS, not new, summary + (". See: hang-assets findings" if still_open else ""))


def _check_bugs(dataset: Dataset) -> CheckResult:
    bugs = read_bugs(dataset)
    faults = [f"bug {bug.id}'s tag {tag!r} matches no function" for bug in bugs for tag in bug.dead_tags]
    faults += [f"bug {bug.id} has no tag" for bug in bugs if not bug.tags]
    faults[_NAMED:] = [f"and {len(faults) - _NAMED} more"] * (len(faults) > _NAMED)
    if fault := read_json(dataset.store.bugzilla_fault_file, str):
        faults.insert(0, f"Bugzilla's last answer stands, since {fault}")
    return CheckResult(KNOWN_BUGS, not faults, "; ".join(faults) or f"Known bugs: {len(bugs)}, and no dead tag")
