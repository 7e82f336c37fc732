"""Find the definition in a repository that a frame stands for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pygit2 import Commit

from hang_assets.blame.repository import Repository
from hang_assets.blame.suspects.dependencies import path_in_package
from hang_assets.blame.suspects.languages import language_of
from hang_assets.blame.suspects.source import TOP_LEVEL, WORD, QualifiedName, parse_source

# These are what compilers and profilers add to the name of the function around a closure.
_CLOSURE_MARKS = re.compile(
    r"::\{.*|\.<\w+>|(?:\.func\d*|\.\d+)+$|\blambda\$|\$\d*$|^(?:block (?:\(.*?\) )?in|new|get|set|async) "
)


@dataclass(frozen=True)
class Definition:
    path: str
    name: QualifiedName


def name_words(function: str) -> list[str]:
    """Split a function's name into its scopes and its own name. An anonymous function has no words."""
    name = _CLOSURE_MARKS.sub("", function).partition(" ")[0]
    return [] if re.fullmatch(r"[(<{]\w*[)>}]?|", name) else WORD.findall(name)


def paths_for(repository: Repository, commit: Commit, file: str) -> list[str]:
    """List the repository's files that fit a frame's file best. Either may have folders above that the other lacks."""
    packaged = path_in_package(file)
    wanted = (packaged or file).replace("\\", "/").split("/")[::-1]
    fits: dict[str, tuple[int, bool]] = {}
    for path in repository.paths_named(commit, wanted[0]):
        own = path.split("/")[::-1]
        shortest = min(len(own), len(wanted))
        common = next((at for at in range(shortest) if own[at] != wanted[at]), shortest)
        # An application may be installed as a package, but another package's lib/index.js is not ours.
        if common >= (len(wanted) if packaged else min(shortest, 2)):
            fits[path] = (common, own == wanted)
    return [path for path, fit in fits.items() if fit == max(fits.values())]


def definitions_in(
    repository: Repository, commit: Commit, paths: Iterable[str], function: str, line: int | None
) -> list[Definition]:
    """Find a function in the files that its frame names. There are several only where nothing tells them apart."""
    words, found = name_words(function), []
    for path in paths:
        source = parse_source(path, repository.read(commit, path))
        at_line = source.function_at(line) if line else None
        if not source.is_parsed:
            found.append(Definition(path, TOP_LEVEL))
        elif words:
            namesakes = [name for name in source.functions if name[-1] == words[-1]]
            found += [Definition(path, name) for name in ([at_line] if at_line in namesakes else namesakes) if name]
        elif at_line is not None:
            found.append(Definition(path, at_line))
    return [definition for definition in found if _has_scope(definition, words)] or found


def definitions_by_name(
    repository: Repository, commit: Commit, paths: Sequence[str], function: str
) -> list[Definition]:
    """Find a function whose frame names no file, by its name and scope alone."""
    words, found = name_words(function), []
    for path in filter(language_of, paths if words else ()):
        if words[-1].encode() in (text := repository.read(commit, path)):
            found += [Definition(path, name) for name in parse_source(path, text).functions if name[-1] == words[-1]]
    return [definition for definition in found if _has_scope(definition, words)]


def constants_used(
    repository: Repository, commit: Commit, paths: Iterable[str], user: Definition
) -> Iterator[Definition]:
    """Find the values in some files that a function refers to. A word of the same spelling is not enough."""
    own = parse_source(user.path, repository.read(commit, user.path))
    used, imported = {token for token, _ in own.code(user.name) or ()}, own.imported_words()
    for path in paths:
        file = PurePosixPath(path)
        module = file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem
        is_beside = file.suffix in (".go", ".java") and file.parent == PurePosixPath(user.path).parent
        is_imported = imported.issuperset(WORD.findall(module))
        if language_of(path) is not language_of(user.path) or not (path == user.path or is_beside or is_imported):
            continue
        # A header, like the function's own file or package, shows all its names.
        shows_all = path == user.path or is_beside or file.suffix.startswith(".h") or module in used
        for name in parse_source(path, repository.read(commit, path)).values:
            if len(name) > 1:
                is_visible = name[-2] in used or name[-2] in user.name
            else:
                is_visible = shows_all or name[-1] in imported
            if name[-1] in used and is_visible:
                yield Definition(path, name)


def _has_scope(definition: Definition, words: Sequence[str]) -> bool:
    """Say whether the class, module or package before the function's name is the definition's."""
    if len(words) < 2:
        return len(definition.name) < 2
    return words[-2] in (definition.name[-2:-1] or WORD.findall(definition.path.replace("-", "_")))
