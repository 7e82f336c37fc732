"""Read a local git clone. Nothing here writes to it."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import pygit2
from pygit2 import Blob, Commit, Oid
from pygit2.enums import Option, RepositoryOpenFlag, SortMode

from hang_assets.errors import HangAssetsError, UsageError

MOST_COMMITS = 50_000
LATEST_ANCESTORS = 10_000
LARGEST_FILE = 8 * 2**20
"""A larger file is generated, and is taken to be empty."""

_COMMIT_IN_NAME = re.compile(r"(?:\A|-g|[-+@._])([0-9a-fA-F]{7,40})\Z")


class RepositoryError(HangAssetsError):
    """The clone cannot answer. The message is a sentence that may be published, so it holds no path."""


@contextmanager
def opened_repository(path: str) -> Iterator["Repository"]:
    """Open a clone. Whatever libgit2 cannot read while it is open becomes a RepositoryError."""
    # git distrusts another user's clone because it would run that user's programs. libgit2 runs none, and in a
    # container the clone nearly always is another user's.
    pygit2.option(Option.SET_OWNER_VALIDATION, False)
    try:
        git = pygit2.Repository(path, RepositoryOpenFlag.NO_SEARCH)
    except (pygit2.GitError, OSError, ValueError, KeyError):
        raise RepositoryError(
            "The repository cannot be opened. It must be the top of a git clone, with SHA-1 and without reftable."
        ) from None
    try:
        with unreadable_objects():
            yield Repository(git)
    finally:
        git.free()


@contextmanager
def unreadable_objects() -> Iterator[None]:
    try:
        yield
    except (pygit2.GitError, OSError, KeyError, ValueError) as error:
        raise RepositoryError("The clone lacks some of its objects: it is partial or damaged.") from error


def repository_state(path: str) -> list[object]:
    """List what changes when the clone may have better answers than before."""
    try:
        with opened_repository(path) as repository:
            return repository.state()
    except RepositoryError:
        return []


def require_clone(path: str) -> None:
    try:
        with opened_repository(path):
            return
    except RepositoryError as error:
        raise UsageError(f"{path}: {error}") from None


class Repository:
    def __init__(self, git: pygit2.Repository) -> None:
        self._git = git
        self._paths: dict[Oid, dict[str, list[str]]] = {}

    def head(self) -> Commit:
        if self._git.head_is_unborn:
            raise RepositoryError("The repository has no commit on its current branch.")
        return self._git.head.peel(Commit)

    def state(self) -> list[object]:
        tags = self._git.references.iterator(pygit2.enums.ReferenceFilter.TAGS)
        targets = sorted((tag.raw_name, str(tag.target)) for tag in tags)
        return [str(self.head().id), self._git.is_shallow, self.remote_url(), targets]

    def remote_url(self) -> str | None:
        """Return the address of `origin`, or else of the first remote."""
        urls = {remote.name: remote.url for remote in self._git.remotes}
        return urls.get("origin") or next(iter(urls.values()), None)

    def release(self, name: str) -> Commit:
        """Find a release's tag, with or without a `v`, or the commit that it ends in. It is never an expression."""
        for tag in (name, f"v{name}", name.removeprefix("v")):
            reference = f"refs/tags/{tag}"
            if "\0" not in tag and pygit2.reference_is_valid_name(reference) and reference in self._git.references:
                return self._commit(self._git.references[reference].resolve().target, name)
        digits = _COMMIT_IN_NAME.search(name)
        return self._commit(digits[1] if digits else None, name)

    def _commit(self, target: Oid | str | None, release: str) -> Commit:
        try:
            if target and (found := self._git.get(target)) is not None:
                return found.peel(Commit)
        except ValueError:
            pass  # The digits fit several objects, or the object is no commit.
        remedy = "git fetch --unshallow --tags" if self._git.is_shallow else "git fetch --tags"
        raise RepositoryError(f"The clone has no tag or commit for the release {release!r}. It may need: {remedy}")

    def tip_before(self, date: dt.date) -> Commit:
        """Find where the current branch stood when the date began, in UTC."""
        start, commit = dt.datetime.combine(date, dt.time(), dt.UTC).timestamp(), self.head()
        while commit.commit_time >= start:
            if not commit.parent_ids:
                raise RepositoryError(f"The clone's history does not go back to before {date}.")
            commit = commit.parents[0]
        return commit

    def commits(self, having: Commit, lacking: Commit) -> list[Commit]:
        """List the commits that one revision has and the other lacks, children first."""
        walker = self._git.walk(having.id, SortMode.TOPOLOGICAL | SortMode.TIME)
        walker.hide(lacking.id)
        commits = list(islice(walker, MOST_COMMITS + 1))
        if len(commits) > MOST_COMMITS:
            raise RepositoryError(f"The range has more than {MOST_COMMITS:,} commits, which is too many to search.")
        if self._git.is_shallow and any(not commit.parent_ids for commit in commits):
            raise RepositoryError("The clone is shallow, and lacks part of the range. It needs: git fetch --unshallow")
        return commits

    def ancestry(self, commit: Commit) -> Iterator[Commit]:
        """Yield the commit and its latest ancestors, as far as the clone has them."""
        with suppress(pygit2.GitError, KeyError):
            yield from islice(self._git.walk(commit.id, SortMode.NONE), LATEST_ANCESTORS)

    def common_ancestor(self, one: Commit, other: Commit) -> Commit | None:
        base = self._git.merge_base(one.id, other.id)
        return self._git[base].peel(Commit) if base else None

    def file_id(self, commit: Commit, path: str) -> Oid | None:
        """Return the id of the file's content, without reading it."""
        try:
            entry = commit.tree[path]
        except KeyError:
            return None
        return entry.id if isinstance(entry, Blob) else None

    def content(self, file: Oid | None) -> bytes:
        blob = self._git[file] if file else None
        return blob.data if isinstance(blob, Blob) and blob.size <= LARGEST_FILE else b""

    def read(self, commit: Commit, path: str) -> bytes:
        """Return the file as it was at the commit, or nothing if there was none."""
        return self.content(self.file_id(commit, path))

    def paths_named(self, commit: Commit, name: str) -> list[str]:
        """List the files of that name, in any folder."""
        if commit.id not in self._paths:
            by_name, folders = defaultdict(list), [("", commit.tree)]
            while folders:
                prefix, tree = folders.pop()
                for entry in tree:
                    own = (entry.raw_name or b"").decode(errors="replace")
                    if isinstance(entry, pygit2.Tree):
                        folders.append((f"{prefix}{own}/", entry))
                    else:
                        by_name[own].append(prefix + own)
            self._paths = dict(list(self._paths.items())[-1:]) | {commit.id: by_name}
        return sorted(self._paths[commit.id].get(name, ()))

    def changed_paths(self, old: Commit, new: Commit) -> list[str]:
        deltas = old.tree.diff_to_tree(new.tree).deltas
        return [delta.new_file.raw_path.decode(errors="replace") for delta in deltas]

    def earlier_path(self, old: Commit, new: Commit, path: str) -> str | None:
        """Say what a file of the new commit was called in the old one, if it was renamed in between."""
        diff = old.tree.diff_to_tree(new.tree)
        diff.find_similar(pygit2.enums.DiffFind.FIND_RENAMES)
        earlier = (delta.old_file.raw_path for delta in diff.deltas if delta.new_file.raw_path == path.encode())
        return next((name.decode(errors="replace") for name in earlier if name != path.encode()), None)
