"""What became of a hotspot, function or bug after a build date."""

import datetime as dt

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.bugs.known import bug_id, known_bugs
from hang_assets.errors import UsageError
from hang_assets.history.known_bugs import whiteboard_tags
from hang_assets.history.verdict import Verdict
from hang_assets.settings import is_url
from hang_assets.stacks.naming import hotspot_name, parse_id
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.tag_sums import Tags
from hang_assets.warehouse.verdicts import Case
from hang_assets.warehouse.workspace import Dataset

_SUGGESTIONS = 3


def verdict(dataset: Dataset, subject: str, since: dt.date | None = None, thread: str | None = None) -> Verdict:
    """`subject` is a hotspot id, a function, a bug or `[bhr:TEXT]`. `since` defaults to a bug's `fixed_in`."""
    history, findings, subject = History(dataset), read_findings(dataset), subject.strip()
    history.newest()
    thread = history.thread_named(thread) if thread else None
    bug = next((bug for bug in known_bugs(dataset) if bug.id == bug_id(subject)), None)
    is_bug = bug_id(subject).isdecimal() or (is_url(subject) and "show_bug" in subject)
    unknown_bug = f"Bug {bug_id(subject)} is not known. List it under [[bugs]] in the settings, with its tags."
    if not (since := since or (bug and bug.fixed_in) or None):
        raise UsageError(unknown_bug if is_bug and not bug else "Give --since, the first build date with the change.")
    case = Case(history, since, thread, findings)
    tags, hotspot, name = tuple(bug.tags if bug else whiteboard_tags(subject)), parse_id(subject), hotspot_name(subject)
    if bug or tags:
        judged = case.of_tags(f"bug {bug.id}" if bug else subject, tags)
    else:
        judged = case.of_function(name)
        if hotspot is not None and not judged.threads:
            judged = case.of_hotspot(hotspot)
    if not judged.threads:
        raise UsageError(unknown_bug if is_bug and not bug and hotspot is None else _no_match(case, judged, tags))
    return judged


def _no_match(case: Case, judged: Verdict, tags: Tags) -> str:
    history, dates = case.history, case.window.dates
    when = f"from {dates[0]} to {dates[-1]}"
    if judged.matched_by == "tags":
        return f"No function {when} contains {' or '.join(map(repr, tags)) or 'an empty tag'}. Letter case counts."
    if judged.matched_by == "hotspot":
        return f"There is no hotspot {judged.subject} {when}. See: {history.dataset.command('top')}"
    known = (
        history.table(date, thread, tables.FUNCTION_IDS, ["name"])
        for date in {dates[0], dates[-1]}
        for thread in history.threads
    )
    names = pa.chunked_array([chunk for table in known if table for chunk in table["name"].chunks], pa.large_string())
    alike = pc.unique(names.filter(pc.match_substring(names, judged.subject, ignore_case=True))).to_pylist()
    hint = (
        f" Did you mean {' or '.join(sorted(alike, key=lambda name: (len(name), name))[:_SUGGESTIONS])}?"
        if alike
        else ""
    )
    return f"No function {when} has the whole name {judged.subject!r}.{hint} For part of a name, write [bhr:TEXT]."
