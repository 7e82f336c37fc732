"""What became of a hotspot, function or bug after a build date."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import UsageError
from hang_assets.history.claims import whiteboard_tags
from hang_assets.history.finding import Finding
from hang_assets.history.judging import judge, verdict_window
from hang_assets.history.naming import hotspot_id, hotspot_name, parse_id
from hang_assets.history.rates.sums import DaySums, SubjectSum
from hang_assets.history.verdict import Verdict
from hang_assets.pipeline.evidence import StoredEvidence
from hang_assets.pipeline.history_store import History, read_findings
from hang_assets.pipeline.known_bugs import bug_id, known_bugs
from hang_assets.pipeline.tag_sums import Tags, tag_sums
from hang_assets.pipeline.workspace import Dataset
from hang_assets.settings import is_url
from hang_assets.workers import map_in_threads

MOVE_SLACK = dt.timedelta(days=3)
"""A move counts if it began this little before the date given, since that may be a day or two off."""
_SUGGESTIONS = 3


def verdict(dataset: Dataset, subject: str, since: dt.date | None = None, thread: str | None = None) -> Verdict:
    """`subject` is a hotspot id, a function, a bug or `[bhr:TEXT]`. `since` defaults to a bug's `fixed_in`."""
    history, findings, subject = History(dataset), read_findings(dataset), subject.strip()
    history.newest()
    thread = history.thread_named(thread) if thread else None
    bug = next((bug for bug in known_bugs(dataset) if bug.id == bug_id(subject)), None)
    hotspot = None if bug else parse_id(subject)
    if not bug and hotspot is None and (bug_id(subject).isdecimal() or (is_url(subject) and "show_bug" in subject)):
        raise UsageError(f"Bug {bug_id(subject)} is not known. List it under [[bugs]] in the settings, with its tags.")
    if not (since := since or (bug and bug.fixed_in) or None):
        raise UsageError("Give --since, the first build date with the change.")
    tags = tuple(bug.tags if bug else whiteboard_tags(subject))
    if bug or tags:
        judged = tags_verdict(history, f"bug {bug.id}" if bug else subject, tags, since, thread, findings)
    elif hotspot is not None:
        judged = _indexed_verdict(history, subject, hotspot, "hotspot", since, thread, findings)
    else:
        name = hotspot_name(subject)
        judged = _indexed_verdict(history, name, hotspot_id(name), "function", since, thread, findings)
    if not judged.threads:
        raise UsageError(_no_match(history, judged, tags))
    return judged


def tags_verdict(
    history: History, subject: str, tags: Tags, since: dt.date, thread: str | None, findings: Sequence[Finding]
) -> Verdict:
    dates, workers = verdict_window(history.rate_days, since).dates, history.dataset.workspace.workers
    read = map_in_threads(lambda date: tag_sums(history, date, [tags], keep=False)[tags], dates, workers)
    sums = {date: [row for row in rows if thread in (None, row.thread)] for date, rows in zip(dates, read, strict=True)}

    def is_subject(name: str) -> bool:
        return any(hotspot_name(tag.partition("(")[0]) in name for tag in tags)

    return _judged(history, subject, "tags", since, sums, 0, _moved_to(findings, since, thread, is_subject))


def _indexed_verdict(
    history: History,
    name: str,
    id: int,
    matched_by: Literal["hotspot", "function"],
    since: dt.date,
    thread: str | None,
    findings: Sequence[Finding],
) -> Verdict:
    window, clumping = verdict_window(history.rate_days, since), 0.0
    sums: dict[dt.date, list[SubjectSum]] = {date: [] for date in window.dates}
    for chosen in [thread] if thread else history.threads:
        evidence = StoredEvidence(history, chosen)
        lookup = evidence.hotspots if matched_by == "hotspot" else evidence.functions
        own = {date: rows for date in window.dates if (day := lookup(date)) and (rows := day.subject(chosen, id))}
        for date, rows in own.items():
            sums[date] += rows
        if own:
            name = evidence.name(max(own), id) if matched_by == "hotspot" else name
            clumping = max(clumping, window.cells(evidence.hotspots, [id]).clumping("weight")[0])
    return _judged(history, name, matched_by, since, sums, clumping, _moved_to(findings, since, thread, name.__eq__))


def _judged(
    history: History,
    subject: str,
    matched_by: Literal["hotspot", "function", "tags"],
    since: dt.date,
    sums: Mapping[dt.date, list[SubjectSum]],
    clumping: float,
    moved_to: str | None,
) -> Verdict:
    """`clumping` is the hotspot's own, if the subject is one. Inclusive sums have only a usual one."""
    dataset, window = history.dataset, verdict_window(history.rate_days, since)
    cells = window.cells(lambda date: DaySums.of_subject(sums[date]), [0])
    seen = {row.thread for rows in sums.values() for row in rows}
    blank = Verdict(
        verdict="too_early",
        subject=subject,
        matched_by=matched_by,
        threads=[thread for thread in history.threads if thread in seen],
        since=since,
        days_before=0,
        days_after=0,
        unit=dataset.unit,
    )
    weights = cells.series("weight", np.maximum(cells.clumping("weight"), clumping))
    return judge(blank, weights, window, dataset.workspace.settings.findings.min_change, moved_to)


def _moved_to(
    findings: Sequence[Finding], since: dt.date, thread: str | None, is_subject: Callable[[str], bool]
) -> str | None:
    moves = [f for f in findings if f.moved_to and f.onset >= since - MOVE_SLACK and thread in (None, f.thread)]
    return next((move.moved_to for move in moves if any(map(is_subject, [move.function, *move.folded]))), None)


def _no_match(history: History, judged: Verdict, tags: Tags) -> str:
    dates = verdict_window(history.rate_days, judged.since).dates
    when = f"from {dates[0]} to {dates[-1]}"
    if judged.matched_by == "tags":
        return f"No function {when} contains {' or '.join(map(repr, tags)) or 'an empty tag'}. Letter case counts."
    if judged.matched_by == "hotspot":
        return f"There is no hotspot {judged.subject} {when}. See: hang-assets top"
    tables = (
        history.table(date, thread, "function_ids", ["name"])
        for date in {dates[0], dates[-1]}
        for thread in history.threads
    )
    names = pa.chunked_array([chunk for table in tables if table for chunk in table["name"].chunks], pa.large_string())
    alike = pc.unique(names.filter(pc.match_substring(names, judged.subject, ignore_case=True))).to_pylist()
    hint = (
        f" Did you mean {' or '.join(sorted(alike, key=lambda name: (len(name), name))[:_SUGGESTIONS])}?"
        if alike
        else ""
    )
    return f"No function {when} has the whole name {judged.subject!r}.{hint} For part of a name, write [bhr:TEXT]."
