"""Judge what became of a hotspot, function or bug after a build date or a release."""

import datetime as dt
from collections.abc import Sequence

from hang_assets.bugs.known import bug_id, known_bugs
from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.history.judging import DAYS_EACH_SIDE
from hang_assets.history.judging.verdict import Verdict
from hang_assets.history.known_bugs import no_match_text, whiteboard_tags
from hang_assets.queries.label_filter import LabelFilter, label_filter, spelled_as
from hang_assets.queries.names import function_named
from hang_assets.queries.narrowing import matching_days, narrowed
from hang_assets.settings import is_url
from hang_assets.stacks.identity import function_name
from hang_assets.stacks.labels import RELEASE
from hang_assets.stacks.naming import parse_id
from hang_assets.warehouse import tables
from hang_assets.warehouse.findings.tag_sums import Tags
from hang_assets.warehouse.findings.verdicts import Verdicts
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.workspace import Dataset


def verdict(
    dataset: Dataset,
    subject: str,
    since: dt.date | str | None = None,
    thread: str | None = None,
    where: Sequence[str] = (),
) -> Verdict:
    """`subject` is a hotspot's or finding's id, a function or a part of its name, a bug, or `[bhr:TEXT]`.

    `since` is a date or a release, and defaults to a bug's `fixed_in`.
    """
    history, subject = History(dataset), subject.strip()
    history.newest()  # It refuses a dataset with no built day.
    thread = history.thread_named(thread) if thread else None
    findings = read_findings(dataset)
    subject = next((finding.function for finding in findings if finding.id == subject and finding.function), subject)
    bug = next((bug for bug in known_bugs(dataset) if bug.id == bug_id(subject)), None)
    is_unknown_bug = not bug and (bug_id(subject).isdecimal() or (is_url(subject) and "show_bug" in subject))
    unknown_bug = f"Bug {bug_id(subject)} is not known. List it under [[bugs]] in the settings, with its tags."
    if not (since := since or (bug and bug.fixed_in) or None):
        raise UsageError(
            unknown_bug if is_unknown_bug else "Give --since, the first build date or release with the change."
        )
    if is_unknown_bug and parse_id(subject) is None:
        raise UsageError(unknown_bug)

    wanted = label_filter(history, where)
    since = _date_or_release(history, since) if isinstance(since, str) else since
    first_day = history.releases[since] if isinstance(since, str) else since
    history = narrowed(history, wanted, _days_around(matching_days(history, wanted), first_day))
    if not history.days or (isinstance(since, str) and since not in history.releases):
        raise UsageError(f"No recording of {since} has {wanted}.")
    verdicts = Verdicts(history, since, thread, findings)
    tags = tuple(bug.tags if bug else whiteboard_tags(subject))
    if bug or tags:
        judged = verdicts.of_tags(f"bug {bug.id}" if bug else subject, tags)
    else:
        judged = _of_name(verdicts, subject, thread)
    if not judged.threads:
        raise UsageError(_no_match(verdicts, judged, tags, wanted))
    if wanted:
        judged.text += f"\nOnly recordings with {wanted} were counted."
    return judged


def _date_or_release(history: History, typed: str) -> dt.date | str:
    """A release may be named like a date, and is then the release."""
    if (typed := typed.strip().removeprefix(f"{RELEASE}=")) not in history.releases:
        try:
            return parse_date(typed)
        except UsageError as error:
            if not history.releases:
                raise UsageError(f"{error} Nor is it a release, since no recording has the label {RELEASE}.") from None
    return spelled_as(typed, history.releases, f"release {typed!r}, nor is that a date such as 2026-04-01")


def _days_around(history: History, since: dt.date) -> list[dt.date]:
    before, after = [date for date in history.days if date < since], [date for date in history.days if date >= since]
    return [*before[-DAYS_EACH_SIDE:], *after[:1], *after[-DAYS_EACH_SIDE:]]


def _of_name(verdicts: Verdicts, subject: str, thread: str | None) -> Verdict:
    typed = function_name(subject, verdicts.history.dataset.rules)
    judged = verdicts.of_function(typed)
    if judged.threads:
        return judged
    if (hotspot := parse_id(subject)) is not None:
        return verdicts.of_hotspot(hotspot)
    name = function_named(verdicts.history, typed, tables.FUNCTION_IDS, verdicts.dates, thread)
    return verdicts.of_function(name) if name else judged


def _no_match(verdicts: Verdicts, judged: Verdict, tags: Tags, where: LabelFilter) -> str:
    dates = verdicts.dates
    when = f"from {dates[0]} to {dates[-1]}" + (f", with {where}," if where else "")
    if judged.matched_by == "tags":
        return no_match_text(tags, when)
    wanted = f"hotspot {when} has the id" if judged.matched_by == "hotspot" else f"function {when} is named like"
    return f"No {wanted} {judged.subject!r}. See: {verdicts.history.dataset.command('top')}"
