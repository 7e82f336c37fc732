"""Give a diff's changes their suspects, where its sides are two releases."""

from collections.abc import Iterator, Sequence
from itertools import chain

from hang_assets.blame.links import CodeLinks
from hang_assets.history.comparison import ComparedChange
from hang_assets.history.reporting.attribution import CommitRange, Suspect
from hang_assets.queries.diffing.sides import StoredSide
from hang_assets.stacks.labels import RELEASE
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.warehouse.workspace import Dataset

_DAYS_FOR_SUSPECTS = 3


class DiffChange(ComparedChange, kw_only=True):
    """Each field means what it does in a finding."""

    file: str | None = None
    line: int | None = None
    source_url: str | None = None
    commits: CommitRange | None = None
    suspects: list[Suspect] = []
    owners: list[str] = []


def add_suspects(dataset: Dataset, sides: Sequence[StoredSide], changes: Sequence[DiffChange]) -> None:
    """Search the dataset's clone, if it has one and each side is one release. A fault of the clone becomes a note."""
    releases = [release for side in sides if len(own := side.where.values.get(RELEASE, ())) == 1 for release in own]
    if not dataset.settings.repository or len(set(releases)) != 2:
        return
    # Only a diff that searches waits for libgit2.
    from hang_assets.blame.owners import codeowners_text, owners_of
    from hang_assets.blame.repository import RepositoryError, opened_repository
    from hang_assets.blame.searching import ObservedChange, search_commits

    changes = [change for change in changes if change.effect and not change.moved_to]
    try:
        with opened_repository(dataset.settings.repository) as repository:
            good, bad = map(repository.release, releases)
            links, codeowners = CodeLinks(dataset, repository.remote_url()), codeowners_text(repository)
            for change in changes:
                before, after = (_profiles(side, change.thread) for side in sides)
                rose, ratio = change.kind == "regression", change.effect.ratio if change.effect else None
                observed = ObservedChange(change.function, rose, ratio, dataset.unit, before, after)
                search = search_commits(repository, good, bad, observed, dataset.rules)
                change.commits, change.suspects = links.commits(search.commits), links.suspects(search.suspects)
                if search.file:
                    change.file, change.line = search.file, search.line
                    change.owners = owners_of(codeowners, search.file)
                    change.source_url = links.source(change.function, search.file, search.line, search.revision)
    except RepositoryError as error:
        for change in changes:
            change.commits = change.commits or CommitRange(note=str(error))


def _profiles(side: StoredSide, thread: str) -> Iterator[ThreadProfile]:
    fullest = sorted(side.dates, key=lambda date: side.history.days[date].raw.size)[-_DAYS_FOR_SUSPECTS:]
    return chain.from_iterable(side.history.profile_pieces(date, thread, ["weight"]) for date in fullest)
