"""Score each commit by the weightiest thing that it changed, and name those that stand out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from pygit2 import Commit, Oid

from hang_assets.blame.summaries import public_summary
from hang_assets.blame.suspects.dependencies import is_manifest, package_of, versions_of
from hang_assets.blame.suspects.edits import MOST_EDITS, Edit, SearchedRange, edit_by, edits_in_file, lasting
from hang_assets.blame.suspects.languages import language_of
from hang_assets.blame.suspects.locating import (
    Definition,
    constants_used,
    definitions_by_name,
    definitions_in,
    name_words,
    paths_for,
)
from hang_assets.blame.suspects.shares import ChangedFunction
from hang_assets.blame.suspects.source import TOP_LEVEL, Code, parse_source
from hang_assets.history.reporting.attribution import Suspect

LEAST_SCORE = 0.4
"""Changing the finding's own function scores 1. Under this, a commit merely touched something nearby."""
RIVAL = 0.7
"""A commit is listed beside the best one if it has this much of its score."""
MOST_SUSPECTS = 5

_CONSTANT, _WHOLE_FILE = 0.8, 0.5
"""A constant that a function uses, and a file whose functions we cannot tell apart, count this much of the function."""
_CALL, _CALL_BONUS, _LOOP_BONUS = 0.8, 0.3, 0.15
_LOOPS = ("for", "while", "loop")


@dataclass(frozen=True)
class Ranking:
    suspects: list[Suspect]
    note: str
    """It says why there is no suspect, if there is none."""
    place: tuple[str, int | None, str] | None
    """These are the file, the line and the commit at which the finding's own function is, if one file fits it."""


@dataclass(frozen=True)
class _Lead:
    """A lead is a definition whose edits could explain the change."""

    function: ChangedFunction
    weight: float
    is_constant: bool = False


@dataclass(frozen=True)
class _ScoredEdit:
    score: float
    edit: Edit
    reason: str


def rank_commits(searched: SearchedRange, functions: Sequence[ChangedFunction], rose: bool, amount: str) -> Ranking:
    """`functions` begin with the finding's own, and `amount` is what they spend, such as `time`."""
    scorer = _Scorer(functions, rose, f"the {'added' if rose else 'saved'} {amount}")
    located = {function: _locate(searched, function) for function in functions}
    scored = list(_scored_version_edits(searched, [f for f in functions if not located[f]], scorer))
    least, crowded = LEAST_SCORE, ""
    for path, leads in _leads(searched, located).items():
        for name, edits in edits_in_file(searched, path, [definition.name for definition in leads]).items():
            definition = Definition(path, name)
            if len(edits) <= MOST_EDITS:
                scored += [scorer.of_edit(edit, definition, leads[definition]) for edit in lasting(edits)]
            elif leads[definition].weight >= least:
                least, crowded = leads[definition].weight, f"more than {MOST_EDITS} change {_shown(definition)}"

    best: dict[Oid, _ScoredEdit] = {}
    for one in sorted(scored, key=lambda one: (-one.score, -(one.edit.added + one.edit.removed).total())):
        best.setdefault(one.edit.commit.id, one)
    top = max((one.score for one in scored), default=0)
    rivals = [one for one in best.values() if one.score >= max(least, RIVAL * top)]
    if len(rivals) > MOST_SUSPECTS and rivals[MOST_SUSPECTS].score >= top:
        rivals, crowded = [], f"{len(rivals)} change the functions that hold {scorer.change}"
    suspects = [
        Suspect(str(one.edit.commit.id), public_summary(one.edit.commit, searched.names_of_people), _reason(one))
        for one in rivals[:MOST_SUSPECTS]
    ]
    own = located[functions[0]] if functions else []
    note = f"None stands out: {crowded or f'no commit changes the code where {scorer.change} enters'}."
    return Ranking(suspects, "" if suspects else note, _place(searched, own))


def _place(searched: SearchedRange, definitions: Sequence[Definition]) -> tuple[str, int | None, str] | None:
    if len({definition.path for definition in definitions}) != 1:
        return None
    path, name = definitions[0].path, definitions[0].name
    for commit in (searched.bad, searched.good):
        if (source := parse_source(path, searched.repository.read(commit, path))).code(name):
            return path, source.line_of(name), str(commit.id)
    return None


def _locate(searched: SearchedRange, function: ChangedFunction) -> list[Definition]:
    repository = searched.repository
    for commit in (searched.bad, searched.good):
        if function.file:
            paths = paths_for(repository, commit, function.file)
            found = definitions_in(repository, commit, paths, function.name, function.line)
        else:
            paths = [] if function.is_dependency else searched.changed_paths
            found = definitions_by_name(repository, commit, paths, function.name)
        if found:
            return found
    return []


def _leads(
    searched: SearchedRange, located: dict[ChangedFunction, list[Definition]]
) -> dict[str, dict[Definition, _Lead]]:
    """Gather the leads in the files that differ between the releases, by file."""
    leads: list[tuple[Definition, _Lead]] = []
    for function, definitions in located.items():
        for definition in definitions:
            is_exact = language_of(definition.path) is not None
            leads.append((definition, _Lead(function, function.weight * (1 if is_exact else _WHOLE_FILE))))
            if is_exact and (weight := function.weight * _CONSTANT) >= LEAST_SCORE:
                constants = constants_used(searched.repository, searched.bad, searched.changed_paths, definition)
                leads += [(constant, _Lead(function, weight, is_constant=True)) for constant in constants]
    by_file: dict[str, dict[Definition, _Lead]] = defaultdict(dict)
    changed = set(searched.changed_paths)
    for definition, lead in sorted(leads, key=lambda pair: -pair[1].weight):
        if definition.path in changed:
            by_file[definition.path].setdefault(definition, lead)
    return by_file


def _scored_version_edits(
    searched: SearchedRange, foreign: Sequence[ChangedFunction], scorer: "_Scorer"
) -> Iterator[_ScoredEdit]:
    packages = {package_of(function.name, function.file): function for function in reversed(foreign)}
    for path in filter(is_manifest, searched.changed_paths):
        for package, function in packages.items():
            for edit in _version_edits(searched, path, package) if package and function.weight >= LEAST_SCORE else ():
                old, new = (" and ".join(version for version, _ in code) or "none" for code in (edit.old, edit.new))
                reason = f"changes `{package}` from {old} to {new} in {path}, and that package {scorer.holds(function)}"
                # A dependency that is new was not upgraded: the commit that calls it explains more.
                yield _ScoredEdit(function.weight * (1 if edit.old and edit.new else _WHOLE_FILE), edit, reason)


def _version_edits(searched: SearchedRange, manifest: str, package: str) -> list[Edit]:
    @cache
    def versions_in(file: Oid | None) -> Code:
        return tuple((version, 0) for version in versions_of(package, searched.repository.content(file)))

    def versions(commit: Commit) -> Code:
        return versions_in(searched.repository.file_id(commit, manifest))

    if versions(searched.good) == versions(searched.bad):
        return []
    touching = (pair for pair in searched.commits if searched.touches(pair[0], [manifest]))
    return lasting([edit for commit, gained in touching if (edit := edit_by(searched, commit, gained, versions))])


@dataclass(frozen=True)
class _Scorer:
    """This scores an edit, and gives the reason that goes with the score."""

    functions: Sequence[ChangedFunction]
    rose: bool
    change: str

    def holds(self, function: ChangedFunction) -> str:
        if function.is_caller:
            return f"calls `{self.functions[0].name.partition(' ')[0]}` for {function.share:.0%} of {self.change}"
        return f"holds {function.share:.0%} of {self.change}"

    def of_edit(self, edit: Edit, definition: Definition, lead: _Lead) -> _ScoredEdit:
        function, shown = lead.function, _shown(definition)
        if lead.is_constant or not language_of(definition.path):
            user = f"`{function.name.partition(' ')[0]}`"
            link = f"which {user} uses" if lead.is_constant else f"which has {user}"
            return _ScoredEdit(lead.weight, edit, f"changes {shown}, {link}; that function {self.holds(function)}")
        # More work comes from what a commit adds, and less work from what it removes.
        tokens, calls = edit.added if self.rose else edit.removed, edit.calls(are_added=self.rose)
        verb, preposition = ("adds", "to") if self.rose == edit.is_in_bad_release else ("removes", "from")
        callees = [other for other in self.functions if other != function and _own_word(other) in calls]
        if edit.old and edit.new and (callee := max(callees, key=lambda other: other.share, default=None)):
            share = min(function.share, callee.share)
            reason = (
                f"{verb} a call of `{_own_word(callee)}` in {shown}, and that call holds {share:.0%} of {self.change}"
            )
            return _ScoredEdit(max(lead.weight, _CALL * share) + _CALL_BONUS * share, edit, reason)
        if edit.old and edit.new and any(loop in tokens for loop in _LOOPS):
            reason = f"{verb} a loop {preposition} {shown}, which {self.holds(function)}"
            return _ScoredEdit(lead.weight * (1 + _LOOP_BONUS), edit, reason)
        return _ScoredEdit(lead.weight, edit, f"changes {shown}, which {self.holds(function)}")


def _own_word(function: ChangedFunction) -> str:
    words = name_words(function.name)
    return words[-1] if words else ""


def _shown(definition: Definition) -> str:
    return definition.path if definition.name == TOP_LEVEL else f"`{definition.name[-1]}` in {definition.path}"


def _reason(scored: _ScoredEdit) -> str:
    if scored.edit.is_in_bad_release:
        return scored.reason
    return f"is missing from the later release, and {scored.reason}"
