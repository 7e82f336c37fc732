"""Find the commits of a range that changed a definition, reading each file as it was at each commit."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise

from pygit2 import Commit, Oid

from hang_assets.blame.repository import Repository
from hang_assets.blame.summaries import names_of_people
from hang_assets.blame.suspects.languages import language_of
from hang_assets.blame.suspects.source import TOP_LEVEL, Code, QualifiedName, parse_source, with_ends_marked

MOST_EDITS = 40
"""Among more edits of one definition, none could stand out, so the search for them ends."""


@dataclass(frozen=True)
class SearchedRange:
    repository: Repository
    good: Commit
    bad: Commit

    @cached_property
    def commits(self) -> list[tuple[Commit, bool]]:
        """List each commit, and whether the bad release has it. After a rollback, the cause is one that it lacks."""
        gained, lost = self.repository.commits(self.bad, self.good), self.repository.commits(self.good, self.bad)
        return [(commit, True) for commit in gained] + [(commit, False) for commit in lost]

    @cached_property
    def changed_paths(self) -> list[str]:
        return self.repository.changed_paths(self.good, self.bad)

    @cached_property
    def names_of_people(self) -> set[str]:
        """A summary may name anyone who works on the code, whether or not they have a commit in the range."""
        return names_of_people(chain((commit for commit, _ in self.commits), self.repository.ancestry(self.good)))

    def touches(self, commit: Commit, paths: Iterable[str]) -> bool:
        """Say whether a commit made a new version of any of the files, rather than take a parent's."""
        ids, *parents = ([self.repository.file_id(one, path) for path in paths] for one in (commit, *commit.parents))
        return ids not in parents and (any(ids) or bool(parents))


@dataclass(frozen=True)
class Edit:
    """An edit is what a commit did to some code, in the direction from the good release to the bad one."""

    commit: Commit
    is_in_bad_release: bool
    old: Code
    new: Code

    @cached_property
    def added(self) -> Counter[str]:
        return _tally(self.new) - _tally(self.old)

    @cached_property
    def removed(self) -> Counter[str]:
        return _tally(self.old) - _tally(self.new)

    def calls(self, are_added: bool) -> Counter[str]:
        """Count the calls that the edit adds or removes, by the name before their bracket."""
        old, new = (Counter(a for (a, _), (b, _) in pairwise(code) if b == "(") for code in (self.old, self.new))
        return new - old if are_added else old - new

    def undoes(self, other: "Edit") -> bool:
        if not self.added and not self.removed:
            return (self.old, self.new) == (other.new, other.old)
        return (self.added, self.removed) == (other.removed, other.added)


def edit_by(searched: SearchedRange, commit: Commit, is_gained: bool, read: Callable[[Commit], Code]) -> Edit | None:
    """Return what a commit did to the code that `read` gives. A merge may do nothing of its own."""
    new, olds = read(commit), [read(parent) for parent in commit.parents] or [()]
    if new in olds:
        return None
    if len(olds) > 1:
        base = searched.repository.common_ancestor(*commit.parents[:2])
        if base and _tally(new) + _tally(read(base)) == _tally(olds[0]) + _tally(olds[1]):
            return None
    return Edit(commit, True, olds[0], new) if is_gained else Edit(commit, False, new, olds[0])


def lasting(edits: Sequence[Edit]) -> list[Edit]:
    """Leave out each edit that another undoes, and that other. Of a revert that was reverted, the first edit stays."""
    kept: list[Edit] = []
    for edit in edits:
        if undone := next((later for later in kept if later.undoes(edit)), None):
            kept = [later for later in kept if later is not undone]
        else:
            kept.append(edit)
    return kept


def edits_in_file(
    searched: SearchedRange, path: str, names: Iterable[QualifiedName]
) -> dict[QualifiedName, list[Edit]]:
    """Find the edits of each definition, following it through renamed files. Past MOST_EDITS, a list is cut short."""
    content = lru_cache(8)(searched.repository.content)
    trails = [_Trail(searched.repository, content, path, name) for name in names]
    for trail in trails:
        trail.follow(searched.good, searched.bad)
    trails = open_trails = [trail for trail in trails if trail.code(searched.good) != trail.code(searched.bad)]
    for commit, is_gained in searched.commits:
        if not (open_trails := [trail for trail in open_trails if len(trail.edits) <= MOST_EDITS]):
            break
        if searched.touches(commit, {path for trail in open_trails for path in trail.paths}):
            for trail in open_trails:
                if len(commit.parent_ids) == 1:
                    trail.follow(commit.parents[0], commit)
                if edit := edit_by(searched, commit, is_gained, trail.code):
                    trail.edits.append(edit)
    return {trail.name: trail.edits for trail in trails}


class _Trail:
    """A trail is one definition on its way back through history."""

    def __init__(
        self, repository: Repository, content: Callable[[Oid | None], bytes], path: str, name: QualifiedName
    ) -> None:
        self._repository, self._content = repository, content
        self.name, self.paths = name, [path]
        self.edits: list[Edit] = []
        self._by_file: dict[Oid, Code] = {}
        self._by_excerpt: dict[bytes, Code] = {}

    def code(self, commit: Commit) -> Code:
        return next(filter(None, (self._code_in(commit, path) for path in self.paths)), ())

    def follow(self, old: Commit, new: Commit) -> None:
        """If the definition first appears in the new commit, look for the file that it came from."""
        if not self.code(new) or self.code(old):
            return
        repository, path = self._repository, self.paths[-1]
        if self.name == TOP_LEVEL:
            self.paths += filter(None, [repository.earlier_path(old, new, path)])
            return
        for other in repository.changed_paths(old, new):
            may_hold = language_of(other) and self.name[-1].removesuffix(" …").encode() in repository.read(old, other)
            if may_hold and self._code_in(old, other) and not self._code_in(new, other):
                self.paths.append(other)
                return

    def _code_in(self, commit: Commit, path: str) -> Code:
        if not (file := self._repository.file_id(commit, path)):
            return ()
        if file not in self._by_file:
            # Most commits to a file leave this definition alone, and a search is a thousand times quicker than a parse.
            text = self._content(file)
            marked = with_ends_marked(text)
            code = next((code for excerpt, code in reversed(self._by_excerpt.items()) if excerpt in marked), None)
            if code is None:
                source = parse_source(path, text)
                code = source.code(self.name) or ()
                if excerpt := source.excerpt(self.name):
                    self._by_excerpt[excerpt] = code
            self._by_file[file] = code
        return self._by_file[file]


def _tally(code: Code) -> Counter[str]:
    return Counter(token for token, _ in code)
