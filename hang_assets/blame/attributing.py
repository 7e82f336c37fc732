"""Give each finding its place in the source, its range of commits, its suspects and its owners."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from hang_assets.blame.builds import narrow_to_builds
from hang_assets.blame.components import Components, read_components
from hang_assets.blame.links import CodeLinks
from hang_assets.blame.onset import Onset
from hang_assets.errors import UsageError
from hang_assets.history.finding import Finding
from hang_assets.history.reporting.attribution import CommitRange
from hang_assets.storage.files import fingerprint
from hang_assets.warehouse.findings.suspects import StoredSuspects
from hang_assets.warehouse.history import History
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)

_ABSOLUTE = re.compile(r"[/~\\]|\w+:")


def attribute_findings(history: History, findings: Sequence[Finding]) -> None:
    """Fill in the findings, which have their ids by now. No fault of the clone or the components file is raised."""
    dataset = history.dataset
    onsets = [Onset(history, finding) for finding in findings if finding.kind != "data" and finding.function]
    components = _components(dataset)
    for onset in onsets:
        finding = onset.finding
        finding.file, finding.line = onset.frame.file or None, onset.frame.line or None
        if finding.kind != "moved":
            finding.builds = narrow_to_builds(onset)
        if components:
            finding.component = components.of_stack(onset.calling_files())

    stored = StoredSuspects()
    if dataset.settings.repository:
        from hang_assets.blame.stored_searches import renew_searches  # Only these datasets wait for libgit2.

        stored = renew_searches(history, [onset for onset in onsets if onset.finding.kind != "moved"])
    else:
        dataset.store.suspects_file.unlink(missing_ok=True)
    for onset in onsets:
        _describe(dataset, onset, stored)


def code_state(dataset: Dataset) -> str:
    """Fingerprint what findings take from outside the store, so that a fetch or a new components file renews them."""
    state: list[object] = []
    if dataset.settings.repository:
        from hang_assets.blame.repository import repository_state

        state += repository_state(dataset.settings.repository)
    if dataset.settings.components and Path(dataset.settings.components).is_file():
        state.append(Path(dataset.settings.components).stat().st_mtime_ns)
    return fingerprint(state)


def _describe(dataset: Dataset, onset: Onset, stored: StoredSuspects) -> None:
    """What the clone says comes first. Without one, the symbol files still give a build's repository and revision."""
    finding, remote, revision = onset.finding, stored.remote, stored.revision
    if built := onset.built_revisions:
        remote, good, revision = built
        note = "The range is that between the two builds' revisions. With a `repository`, its commits are ranked."
        finding.commits = CommitRange(last_good=good, first_bad=revision, note=note)
    # A symbol file gives a native function's path in the repository, but a script's is that of the installed product.
    is_in_repository = bool(built and onset.frame.lib) and not _ABSOLUTE.match(onset.frame.file)
    if kept := stored.searches.get(finding.id):
        search, finding.owners = kept.search, kept.owners
        if search.commits.first_bad or not built:
            finding.commits, finding.suspects, remote = search.commits, search.suspects, stored.remote or remote
            if search.file:
                finding.file, finding.line, revision, is_in_repository = search.file, search.line, search.revision, True
    links = CodeLinks(dataset, remote)
    finding.commits = finding.commits and links.commits(finding.commits)
    finding.suspects = links.suspects(finding.suspects)
    if finding.file and (is_in_repository or not remote):
        finding.source_url = links.source(finding.function, finding.file, finding.line, revision)


def _components(dataset: Dataset) -> Components | None:
    try:
        return read_components(dataset.settings.components) if dataset.settings.components else None
    except UsageError as error:
        log.warning("%s Findings get no component.", error)
        return None
