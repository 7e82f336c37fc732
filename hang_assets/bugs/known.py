"""Gather the known bugs from the settings and from Bugzilla."""

import datetime as dt
import re

from hang_assets.bugs.bugzilla import BugzillaBug, fetch_tagged_bugs
from hang_assets.errors import HangAssetsError
from hang_assets.history.known_bugs import KnownBug, whiteboard_tags
from hang_assets.settings import DEFAULT_DATASET, Bug, is_url
from hang_assets.storage.files import fingerprint, read_derived_json, write_json
from hang_assets.warehouse.workspace import Dataset


def known_bugs(dataset: Dataset) -> list[KnownBug]:
    """Return the settings' bugs, and then those that Bugzilla last gave. For one in both, the settings hold."""
    by_id: dict[str, KnownBug] = {}
    for bug in (_from_settings(bug) for bug in dataset.workspace.settings.bugs if bug.dataset == dataset.name):
        first = by_id.setdefault(bug.id, bug)
        first.tags, first.fixed_in = list(dict.fromkeys(first.tags + bug.tags)), first.fixed_in or bug.fixed_in
    source, fetched = read_derived_json(dataset.store.bugzilla_file, tuple[str, list[BugzillaBug]]) or ("", [])
    theirs = map(_from_bugzilla, fetched if source == fingerprint(bugzilla_url(dataset)) else [])
    return [*by_id.values(), *(bug for bug in theirs if bug.tags and bug.id not in by_id)]


def bugzilla_url(dataset: Dataset) -> str | None:
    """Its tags name Firefox's functions, so it is for the default dataset."""
    return dataset.workspace.settings.bugzilla_url if dataset.name == DEFAULT_DATASET else None


def refresh_bugzilla(dataset: Dataset) -> str | None:
    """Return why it could not be read, if it could not. Its last answer then stands."""
    if url := bugzilla_url(dataset):
        try:
            bugs = fetch_tagged_bugs(url)
        except HangAssetsError as error:
            return str(error)
        write_json(dataset.store.bugzilla_file, (fingerprint(url), bugs))
    return None


def bug_id(text: str) -> str:
    """Return the number in `123`, `bug 123`, `#123` or a Bugzilla URL. Anything else is its own id."""
    text = text.strip()
    number = re.fullmatch(r"(?i:bug)?\s*#?(\d+)|\w+://.*(?:show_bug\.cgi\?id=|bugzil\.la/)(\d+)(?:[#&].*)?", text)
    return str(int(number[1] or number[2])) if number else text


def _from_settings(bug: Bug) -> KnownBug:
    given = str(bug.id).strip()
    tags = (tag for text in bug.tags for tag in (whiteboard_tags(text) if text.startswith("[bhr:") else [text]))
    return KnownBug(
        id=bug_id(given),
        url=given if is_url(given) else "",
        summary=bug.summary,
        status="fixed" if bug.fixed_in else "open",
        tags=[tag for tag in dict.fromkeys(tags) if tag.strip()],
        fixed_in=bug.fixed_in,
    )


def _from_bugzilla(bug: BugzillaBug) -> KnownBug:
    resolved = bug.cf_last_resolved if bug.resolution == "FIXED" else None
    return KnownBug(
        id=str(bug.id),
        summary=bug.summary,
        status=f"{bug.status} {bug.resolution or ''}".strip(),
        tags=whiteboard_tags(bug.whiteboard),
        # Builds of the day on which it was resolved may be from before the fix.
        fixed_in=resolved.date() + dt.timedelta(days=1) if resolved else None,
    )
