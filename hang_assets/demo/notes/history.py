"""Write the application's files at each of its commits, and a git repository of them."""

import datetime as dt
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct


class Replacement(Struct):
    file: str
    old: str
    new: str


class DemoCommit(Struct):
    summary: str
    days_ago: int
    """It was made this many days before the story's last. A release reaches users on the next."""
    release: str | None = None
    files: dict[str, str] = {}
    edit: Replacement | None = None


def check_out_each_commit(folder: Path) -> Iterator[DemoCommit]:
    """Yield each commit while the folder has its files."""
    history = tomllib.loads(files(__package__).joinpath("history.toml").read_text(encoding="utf-8"))
    texts: dict[str, str] = {}
    for commit in msgspec.convert(history["commits"], list[DemoCommit]):
        texts |= commit.files
        if edit := commit.edit:
            before, after = texts[edit.file].split(edit.old)
            texts[edit.file] = before + edit.new + after
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        yield commit


def write_repository(folder: Path, last_day: dt.date) -> dict[dt.date, str]:
    """Tag each release, and return them by the day on which they reach users."""
    import pygit2  # The other samples need not wait for it.

    repository, releases = pygit2.init_repository(folder, initial_head="main"), {}
    for commit in check_out_each_commit(folder):
        date = last_day - dt.timedelta(days=commit.days_ago)
        noon = dt.datetime.combine(date, dt.time(12), dt.UTC)
        team = pygit2.Signature("Notes team", "notes@example.invalid", int(noon.timestamp()), 0)
        for path in folder.rglob("*"):
            if path.is_file() and ".git" not in (name := path.relative_to(folder)).parts:
                repository.index.add(name.as_posix())
        parents = [] if repository.head_is_unborn else [repository.head.target]
        made = repository.create_commit("HEAD", team, team, commit.summary, repository.index.write_tree(), parents)
        if commit.release:
            repository.references.create(f"refs/tags/{commit.release}", made)
            releases[date + dt.timedelta(days=1)] = commit.release
    repository.index.write()
    return releases
