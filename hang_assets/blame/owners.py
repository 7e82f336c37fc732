"""Find who owns a file, by the repository's CODEOWNERS as GitHub and GitLab read it."""

import re

from codeowners import CodeOwners

from hang_assets.blame.repository import Repository

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?((?:\s+\S*@\S+)*)")


def codeowners_text(repository: Repository) -> str:
    """Read the file as it is now, since a finding goes to whoever owns the code today."""
    found = (repository.read(repository.head(), place) for place in _PLACES)
    return next(filter(None, found), b"").decode("utf-8-sig", errors="replace")


def owners_of(codeowners: str, path: str) -> list[str]:
    """The last line that matches wins. Each of GitLab's sections has its own winner, and may have default owners."""
    by_section: list[list[str]] = [[]]
    defaults: list[str] = []
    for line in codeowners.splitlines():
        line = re.sub(r"(?:^|\s)#.*", "", line).strip()
        if section := _SECTION.fullmatch(line):
            by_section.append([])
            defaults = section[1].split()
        elif line and (owners := _owners_by(line, path)) is not None:
            by_section[-1] = owners or defaults
    return list(dict.fromkeys(owner for owners in by_section for owner in owners))


def _owners_by(line: str, path: str) -> list[str] | None:
    try:
        matches = list(CodeOwners(line).matching_lines(path))
    except (ValueError, re.error):
        return None  # GitHub skips a line that it cannot read, too.
    return [name for _, name in matches[0][0]] if matches else None
