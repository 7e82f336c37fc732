"""Search a clone for the cause of one change, which is a finding's or a diff's."""

from collections.abc import Iterable
from dataclasses import dataclass

from pygit2 import Commit

from hang_assets.blame.repository import Repository
from hang_assets.blame.suspects.edits import SearchedRange
from hang_assets.blame.suspects.ranking import rank_commits
from hang_assets.blame.suspects.shares import NeighbourSums, changed_functions
from hang_assets.history.reporting.attribution import CommitRange
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile
from hang_assets.stacks.units import Unit
from hang_assets.text import counted
from hang_assets.warehouse.findings.suspects import Search

_AMOUNTS: dict[str, str] = {"ms": "time", "samples": "time", "bytes": "memory"}


@dataclass(frozen=True)
class ObservedChange:
    function: str
    rose: bool
    ratio: float | None
    unit: Unit
    before: Iterable[ThreadProfile]
    after: Iterable[ThreadProfile]
    """Each side is read once, a profile at a time."""


def search_commits(
    repository: Repository, good: Commit, bad: Commit, change: ObservedChange, rules: Rules, approximate: bool = False
) -> Search:
    """Raise a RepositoryError if the clone lacks a part of the range."""
    searched = SearchedRange(repository, good, bad)
    count = len(searched.commits)
    before, after = NeighbourSums(change.function), NeighbourSums(change.function)
    for side, profiles in ((before, change.before), (after, change.after)):
        for profile in profiles:
            side.add(profile, rules)
    functions = changed_functions(before, after, change.ratio)
    ranking = rank_commits(searched, functions, change.rose, _AMOUNTS.get(change.unit, change.unit))

    sentences = [f"The range {str(good.id)[:10]}..{str(bad.id)[:10]} has {counted(count, 'commit')}."]
    if approximate:
        sentences.append("It is approximate, since it goes by dates for want of a release label.")
    if count and ranking.note:
        sentences.append(ranking.note)
    commits = CommitRange(
        last_good=str(good.id), first_bad=str(bad.id), count=count, approximate=approximate, note=" ".join(sentences)
    )
    search = Search(commits=commits, suspects=ranking.suspects)
    if place := ranking.place:
        search.file, search.line, search.revision = place
    return search
