import pytest

from hang_assets.blame.hosts import fill_link, host_links
from hang_assets.blame.owners import owners_of

CODEOWNERS = """\
*            @org/all\r
*.js         @org/web   # ask @org/nobody
/src/pay/    @org/pay lead@example.org
/src/pay/generated
my\\ docs/    @org/docs
[broken      @org/nobody

[Database][2] @org/data
db/
db/legacy.py @org/old
"""


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("a.py", ["@org/all"]),
        ("lib/a.js", ["@org/web"]),
        ("src/pay/a.js", ["@org/pay", "lead@example.org"]),
        ("src/pay/generated/a.js", []),
        ("my docs/a.py", ["@org/docs"]),
        ("x/db/a.py", ["@org/all", "@org/data"]),
        ("db/legacy.py", ["@org/all", "@org/old"]),
    ],
)
def test_the_last_matching_line_of_each_section_wins(path, owners):
    assert owners_of(CODEOWNERS, path) == owners


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("git@github.com:o/r.git", "https://github.com/o/r/blob/abc/a%20b/c%23.py#L3"),
        ("https://user:se@cret@github.com/o/r/", "https://github.com/o/r/blob/abc/a%20b/c%23.py#L3"),
        ("ssh://git@gitlab.com:2222/g/sub/r.git", "https://gitlab.com/g/sub/r/-/blob/abc/a%20b/c%23.py#L3"),
        ("hg.mozilla.org/releases/x", "https://hg.mozilla.org/releases/x/file/abc/a%20b/c%23.py#l3"),
        ("https://example.org/o/r.git", None),
        ("/srv/github.com/r", None),
    ],
)
def test_a_remote_gives_links_without_its_secrets(remote, link):
    links = host_links(remote)
    assert fill_link(links and links.source, revision="abc", file="a b/c#.py", line=3) == link
