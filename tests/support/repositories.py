"""Small git histories, made without the git program."""

import datetime as dt
import itertools

import pygit2

START = dt.datetime(2026, 3, 1, tzinfo=dt.UTC)
AUTHOR = ("Test Author", "author@example.org")


class Clone:
    def __init__(self, folder):
        self.folder = folder
        self.git = pygit2.init_repository(folder, initial_head="main")
        self._minutes = itertools.count()

    @property
    def head(self):
        return None if self.git.head_is_unborn else str(self.git.head.target)

    def commit(self, files, message="Update", tag=None, parents=None, when=None, author=AUTHOR):
        """Commit files, by path, on top of the first parent. None deletes one, and a pair replaces text in it."""
        parents = [parent for parent in parents or [self.head] if parent]
        index = pygit2.Index()
        if parents:
            index.read_tree(self.git[parents[0]].tree)
        for path, text in files.items():
            if isinstance(text, tuple):
                earlier = self.git[index[path].id].data.decode()
                assert text[0] in earlier
                text = earlier.replace(*text)
            if text is None:
                index.remove(path)
            else:
                index.add(pygit2.IndexEntry(path, self.git.create_blob(text.encode()), pygit2.enums.FileMode.BLOB))
        when = when or START + dt.timedelta(minutes=next(self._minutes))
        author = pygit2.Signature(*author, int(when.timestamp()), 0)
        commit = self.git.create_commit(None, author, author, message, index.write_tree(self.git), parents)
        self.git.references.create("refs/heads/main", commit, force=True)
        if tag:
            self.git.references.create(f"refs/tags/{tag}", commit)
        return str(commit)
