"""Make the addresses of a repository's pages on GitHub, GitLab or Mozilla's Mercurial server."""

import re
from urllib.parse import quote

from msgspec import Struct

_REMOTE = re.compile(r"(?:(\w+)://)?(?:[^/]*@)?([\w.-]+)(:\d+(?=/))?[:/]+([\w.~/-]+?)(?:\.git)?/*")


class HostLinks(Struct, frozen=True):
    """All but `home` are templates, as in the `[links]` settings."""

    home: str
    source: str
    commit: str
    range: str


def host_links(remote: str | None) -> HostLinks | None:
    """Recognise a remote in any of git's spellings. Its user name and password are left behind."""
    if not (match := _REMOTE.fullmatch((remote or "").strip())):
        return None
    scheme, host, port, path = match.groups()
    host = host.lower().removeprefix("ssh.").removeprefix("altssh.")
    home = f"https://{host}{port if port and scheme == 'https' else ''}/{path}"
    if host == "hg.mozilla.org":
        pushes = f"{home}/pushloghtml?fromchange={{last_good}}&tochange={{first_bad}}"
        return HostLinks(home, f"{home}/file/{{revision}}/{{file}}#l{{line}}", f"{home}/rev/{{commit}}", pushes)
    if not host.startswith(("github.", "gitlab.")):
        return None
    pages = f"{home}/-" if host.startswith("gitlab.") else home
    compare = f"{pages}/compare/{{last_good}}...{{first_bad}}"
    return HostLinks(home, f"{pages}/blob/{{revision}}/{{file}}#L{{line}}", f"{pages}/commit/{{commit}}", compare)


def fill_link(template: str | None, **values: object) -> str | None:
    """Fill in a template's placeholders, percent-encoded. There is no link if it needs a value that is not known."""
    if not template or any(values.get(name) is None for name in re.findall(r"\{(\w+)\}", template)):
        return None
    return re.sub(r"\{(\w+)\}", lambda name: quote(str(values[name[1]]), "/" if name[1] == "file" else ""), template)
