"""Keep each finding's search up to date with the clone, and keep it as it was where the clone cannot answer."""

import datetime as dt
import logging
from collections.abc import Sequence
from contextlib import suppress

from pygit2 import Commit

from hang_assets.blame.hosts import host_links
from hang_assets.blame.onset import Onset
from hang_assets.blame.owners import codeowners_text, owners_of
from hang_assets.blame.repository import Repository, RepositoryError, opened_repository, unreadable_objects
from hang_assets.blame.searching import ObservedChange, search_commits
from hang_assets.blame.suspects.locating import paths_for
from hang_assets.history.reporting.attribution import CommitRange
from hang_assets.storage.files import fingerprint, write_json
from hang_assets.warehouse.findings.suspects import Search, StoredSearch, StoredSuspects, read_suspects
from hang_assets.warehouse.history import History
from hang_assets.warehouse.records import results_version

log = logging.getLogger(__name__)

_NEWEST_RELEASES = 20


def renew_searches(history: History, onsets: Sequence[Onset]) -> StoredSuspects:
    dataset = history.dataset
    stored = read_suspects(dataset.store)
    earlier, stored.searches = stored.searches, {}
    try:
        with opened_repository(dataset.settings.repository or "") as repository:
            host = host_links(repository.remote_url())
            stored.remote, stored.revision = host.home if host else None, str(_newest(repository, history).id)
            codeowners = codeowners_text(repository)
            for onset in onsets:
                kept = stored.searches[onset.finding.id] = _renewed(repository, onset, earlier.get(onset.finding.id))
                kept.owners = owners_of(codeowners, kept.search.file) if kept.search.file else []
    except RepositoryError as error:
        log.warning("%s: %s", dataset.settings.repository, error)
        stored.searches = {own.finding.id: _kept(own, earlier.get(own.finding.id), str(error)) for own in onsets}
    write_json(dataset.store.suspects_file, stored)
    return stored


def _newest(repository: Repository, history: History) -> Commit:
    for release in reversed(list(history.releases)[-_NEWEST_RELEASES:]):
        with suppress(RepositoryError):
            return repository.release(release)
    return repository.head()


def _renewed(repository: Repository, onset: Onset, earlier: StoredSearch | None) -> StoredSearch:
    finding, history = onset.finding, onset.history
    try:
        with unreadable_objects():
            good, bad, approximate = _range(repository, onset)
            days = [history.days[date].fingerprint for date in onset.days]
            inputs = fingerprint(results_version(), str(good.id), str(bad.id), finding.function, finding.kind, days)
            if earlier and earlier.inputs == inputs:
                return earlier
            ratio, sides = finding.effect.ratio if finding.effect else None, map(onset.profiles, (False, True))
            change = ObservedChange(finding.function, finding.kind == "regression", ratio, finding.unit, *sides)
            search = search_commits(repository, good, bad, change, history.dataset.rules, approximate)
            return StoredSearch(_bounds(onset), inputs, search)
    except RepositoryError as error:
        kept = _kept(onset, earlier, str(error))
    # The function still has a file and owners, though its range is not known.
    if not kept.search.file and finding.file:
        newest = _newest(repository, history)
        if len(paths := paths_for(repository, newest, finding.file)) == 1:
            kept.search.file, kept.search.line, kept.search.revision = paths[0], finding.line, str(newest.id)
    return kept


def _range(repository: Repository, onset: Onset) -> tuple[Commit, Commit, bool]:
    """Return the last good and the first bad commit, and whether they are only those of the dates."""
    finding = onset.finding
    if built := onset.built_revisions:
        with suppress(RepositoryError):
            return repository.release(built[1]), repository.release(built[2]), False
    if finding.releases and finding.releases.last_good != finding.releases.first_bad:
        return repository.release(finding.releases.last_good), repository.release(finding.releases.first_bad), False
    # Nightly builds share a version for weeks. Elsewhere one release is one commit, and the dates would only mislead.
    if onset.has_releases and not finding.builds:
        raise RepositoryError("No new release came with this change, so its cause is probably not a commit.")
    first = min(finding.last_good or finding.onset, finding.onset)
    return repository.tip_before(first), repository.tip_before(finding.onset + dt.timedelta(days=1)), True


def _kept(onset: Onset, earlier: StoredSearch | None, why_unknown: str) -> StoredSearch:
    if earlier and earlier.inputs and earlier.bounds == _bounds(onset):
        return earlier
    return StoredSearch(
        _bounds(onset), "", Search(commits=CommitRange(note=why_unknown)), earlier.owners if earlier else []
    )


def _bounds(onset: Onset) -> str:
    finding = onset.finding
    return fingerprint(finding.kind, finding.releases or finding.builds or (finding.last_good, finding.onset))
