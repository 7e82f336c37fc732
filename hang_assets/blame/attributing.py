"""Gives each finding its place in the source, its range of commits, its suspects and its owners."""

import logging
from collections.abc import Sequence

from hang_assets.blame.builds import narrow_to_builds
from hang_assets.blame.components import Components, read_components
from hang_assets.blame.links import CodeLinks
from hang_assets.blame.onset import Onset
from hang_assets.errors import UsageError
from hang_assets.history.attribution import CommitRange
from hang_assets.history.finding import Finding
from hang_assets.warehouse.history import History
from hang_assets.warehouse.suspects import StoredSuspects
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)


def attribute_findings(history: History, findings: Sequence[Finding]) -> None:
    """Fill in the findings, which have their ids by now. No fault of the clone or the components file is raised."""
    dataset = history.dataset
    onsets = [Onset(history, finding) for finding in findings if finding.kind != "data"]
    components = _components(dataset)
    for onset in onsets:
        finding = onset.finding
        finding.file, finding.line = onset.place()
        if finding.kind != "moved":
            finding.builds = narrow_to_builds(onset)
        if components:
            finding.component = components.of_stack(onset.calling_files())

    stored = StoredSuspects()
    if dataset.settings.repository:
        from hang_assets.blame.stored_searches import renew_searches  # Only these datasets wait for libgit2.

        stored = renew_searches(history, onsets)
    else:
        dataset.store.suspects_file.unlink(missing_ok=True)
    for onset in onsets:
        _describe(dataset, onset, stored)


def _describe(dataset: Dataset, onset: Onset, stored: StoredSuspects) -> None:
    """What the clone says comes first. Without one, the symbol files still give a build's repository and revision."""
    finding, remote, revision = onset.finding, stored.remote, stored.revision
    if built := onset.built_revisions():
        remote, good, revision = built
        note = "The range is that between the two builds' revisions. With a `repository`, its commits are ranked."
        finding.commits = CommitRange(last_good=good, first_bad=revision, note=note)
    kept = stored.searches.get(finding.id)
    if kept and (kept.search.commits.first_bad or not built):
        search, remote = kept.search, stored.remote or remote
        finding.commits, finding.suspects, finding.owners = search.commits, search.suspects, kept.owners
        if search.file:
            finding.file, finding.line, revision = search.file, search.line, search.revision
    links = CodeLinks(dataset, remote)
    finding.commits, finding.suspects = (
        finding.commits and links.commits(finding.commits),
        links.suspects(finding.suspects),
    )
    # A frame's own path is the repository's only where a symbol file gave it.
    if finding.file and (kept.search.file if kept and not built else not finding.file.startswith("/")):
        finding.source_url = links.source(finding.function, finding.file, finding.line, revision)


def _components(dataset: Dataset) -> Components | None:
    try:
        return read_components(dataset.settings.components) if dataset.settings.components else None
    except UsageError as error:
        log.warning("%s Findings get no component.", error)
        return None
