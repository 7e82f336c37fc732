"""`findings` lists lasting changes and notices. Only the days from the first changed one are replayed."""

import datetime as dt
from collections.abc import Sequence

from msgspec import Struct, structs

from hang_assets.blame.attributing import attribute_findings
from hang_assets.bugs.known import refresh_bugzilla
from hang_assets.bugs.watching import read_bugs, watch_bugs
from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.changes.replay import Replay
from hang_assets.history.changes.tracked import TrackedChange
from hang_assets.history.finding import REGRESSIONS, Finding
from hang_assets.history.rates.window import window_up_to
from hang_assets.history.reporting import notices
from hang_assets.history.reporting.common_changes import common_notices
from hang_assets.history.reporting.describing import describe_changes
from hang_assets.stacks.identity import function_name
from hang_assets.storage.files import fingerprint, read_derived_json, write_json
from hang_assets.warehouse.findings.ids import GivenId, give_ids
from hang_assets.warehouse.history import History, count_same, read_findings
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
    """Each is a fingerprint of a day that was replayed, and of how."""
    changes: dict[str, list[TrackedChange]] = {}
    """They are by thread."""


def build_findings(dataset: Dataset) -> list[Finding]:
    history, store = History(dataset), dataset.store
    days, settings = history.exposed_days, dataset.workspace.settings
    history.keep_exposures()
    evidence = {thread: history.evidence(thread) for thread in history.threads}
    findings = [
        *notices.volume_notices(days, settings.checks.max_volume_factor),
        *notices.symbol_notices(days),
        *notices.basis_notices(days),
    ]
    # Daily files state no exposure, so their jump in volume and the change in all their functions are one thing.
    told = {f.onset for f in findings if f.pattern == "volume" and not history.days[f.onset].raw.traits.has_recordings}
    findings += [notice for notice in common_notices(days, settings.findings.min_change) if notice.onset not in told]
    replayed = _replay(history, evidence)
    for thread, changes in replayed.changes.items():
        findings += notices.loud_client_notices(days, thread, evidence[thread])
        described = describe_changes(
            changes, days, list(history.releases), evidence[thread], settings.findings.min_change
        )
        findings += [structs.replace(finding, thread=thread) for finding in described]
    write_json(store.replay_file, replayed)

    write_json(store.bugzilla_fault_file, refresh_bugzilla(dataset) or "")
    bugs, returned = watch_bugs(history, findings)
    findings = _with_comebacks(findings, returned)
    write_json(store.finding_ids_file, give_ids(dataset.name, findings, _given_ids(dataset)))
    attribute_findings(history, findings)
    findings.sort(key=_rank)
    write_json(store.bugs_file, bugs)
    write_json(store.findings_file, findings)
    return findings


def check_findings(dataset: Dataset) -> list[CheckResult]:
    return [_check_regressions(dataset), _check_bugs(dataset)]


def _replay(history: History, evidence: dict[str, Evidence]) -> _Replayed:
    workspace, days = history.dataset.workspace, history.exposed_days
    keys = [fingerprint(workspace.settings.findings, key) for key in history.day_keys]
    earlier = read_derived_json(history.dataset.store.replay_file, _Replayed) or _Replayed()
    same = count_same(keys, earlier.days)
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
    return _Replayed(keys, {thread: replay.changes for thread, replay in replays.items()})


def _with_comebacks(findings: list[Finding], returned: Sequence[Finding]) -> list[Finding]:
    """Add the bugs that came back. A regression that is such a return keeps its name, and so its id and its alert."""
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


def _given_ids(dataset: Dataset) -> list[GivenId]:
    """Return the ids given so far. Where their file is lost, or the store is older, the last findings tell them."""
    if (given := read_derived_json(dataset.store.finding_ids_file, list[GivenId])) is not None:
        return given
    changes = [finding for finding in read_findings(dataset) if finding.kind != "data"]
    return [GivenId.of(structs.replace(f, function=function_name(f.function, dataset.rules))) for f in changes]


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
    if len(faults) > _NAMED:
        faults[_NAMED:] = [f"and {len(faults) - _NAMED} more"]
    if fault := read_derived_json(dataset.store.bugzilla_fault_file, str):
        faults.insert(0, f"Bugzilla's last answer stands, since {fault}")
    return CheckResult(KNOWN_BUGS, not faults, "; ".join(faults) or f"Known bugs: {len(bugs)}, and no dead tag")
