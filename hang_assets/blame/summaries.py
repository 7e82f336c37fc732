"""Take people out of a commit's summary, since it is published with a finding."""

import re
import unicodedata
from collections.abc import Iterable

from pygit2 import Commit

_MASK = "…"
_LONGEST_READ, _LONGEST_SHOWN = 1000, 200

_MENTIONS = [
    # An e-mail address, and a handle. `@scope/package` names nobody.
    re.compile(r"()[\w.+\[\]-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b"),
    re.compile(r"()(?<!\w)@\w[\w-]*+(?!/)"),
    # Forks and branches are named after whoever made them.
    re.compile(r"""(?i)(\bmerge(?: pull request #\d+ (?:from|in)| (?:remote-tracking )?branch(?:es)?|d in) )[^"]*"""),
    re.compile(r"(?i)(\bmerge )\S+[/:]\S+"),
    # These are Mozilla's flags for review and approval, such as `r=one,other` and `a?one`.
    re.compile(r"((?<![\w-])(?:[rafp]|sr|rs|ui-r|moa)[=?])[#@]?[A-Za-z][\w.!-]*(?:, ?[#@]?\w[\w.!-]*+(?![=?]))*"),
    re.compile(
        r"(\b(?i:thanks(?: to)?|h/t|cc|courtesy of"
        r"|(?:patch|authored|contributed|found|reported|requested|reviewed|signed-off|spotted|suggested)[ -]by)[:,]? )"
        r"\w[\w.'-]*(?: [A-Z][\w.'-]*)*"
    ),
]
_TRAILER = re.compile(r"(?im)^[\w-]+-by: *([^<\n]*)(?:<([^>\n]*)>)?")
_MACHINE = re.compile(r"(?i)\bbot\b|\AGit(?:Hub|Lab)\Z")
_IMPERSONAL = frozenset({"admin", "build", "ci", "contact", "dev", "git", "info", "mail", "me", "noreply", "root"})
"""Addresses often start with these words, which name nobody and are common in summaries."""
_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
"""In Thai, Japanese, Chinese and Korean, no space sets a name apart from the words beside it."""


def names_of_people(commits: Iterable[Commit]) -> set[str]:
    """Gather each word of the names and addresses of the commits' authors, committers, co-authors and reviewers."""
    people: set[tuple[str, str]] = set()
    for commit in commits:
        people |= {(_text(one.raw_name), _text(one.raw_email)) for one in (commit.author, commit.committer)}
        people.update(_TRAILER.findall(_text(commit.raw_message)))
    words: set[str] = set()
    for name, address in people:
        if not _MACHINE.search(name):
            for text in (name, address.partition("@")[0]):
                parts = _WORD.findall(_folded(text))
                words.update(parts, ["".join(parts)])
    return {word for word in words - _IMPERSONAL if len(word) > 1 and not word.isdecimal()}


def public_summary(commit: Commit, names: set[str]) -> str:
    """Return the first line of the message without anyone's name, handle or address. In doubt, a word goes."""
    summary = unicodedata.normalize("NFC", _text(commit.raw_message).strip().partition("\n")[0].strip()[:_LONGEST_READ])
    for mention in _MENTIONS:
        summary = mention.sub(rf"\1{_MASK}", summary)
    for name in sorted(filter(_UNSPACED.search, names), key=lambda name: (-len(name), name)):
        summary = summary.replace(name, _MASK)
    summary = _WORD.sub(lambda word: _MASK if _folded(word[0]) in names else word[0], summary)
    return re.sub(rf"{_MASK}(?:[ ._-]?{_MASK})+", _MASK, summary)[:_LONGEST_SHOWN]


def _folded(text: str) -> str:
    """Drop letter case and accents, which people often leave out of a name."""
    letters = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
