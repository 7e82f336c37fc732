"""Which commit is named for a change, in histories of every awkward shape."""

import random

import pytest

from hang_assets.blame.repository import RepositoryError, opened_repository
from hang_assets.blame.suspects.dependencies import package_of, versions_of
from hang_assets.blame.suspects.edits import MOST_EDITS, SearchedRange
from hang_assets.blame.suspects.ranking import rank_commits
from hang_assets.blame.suspects.shares import ChangedFunction
from tests.support.repositories import Clone

APP = """\
from functools import cache
from limits import ROUNDS

def main():
    start()
    page()

def page():
    return render(1)

@cache
def render(row):
    \"\"\"Draw it.\"\"\"
    for _ in range(ROUNDS):
        escape(row)
    done(row)

def escape(row):
    return row + 1

def unrelated():
    return 7
"""


def changed(name, weight=1.0, file="app.py", line=None, share=1.0, is_dependency=False):
    return ChangedFunction(name, file, line, is_dependency, share, weight, is_caller=False)


FUNCTIONS = [changed("render"), changed("escape", 0.6), changed("page", 0.5), changed("main", 0.05)]


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path)
    clone.commit({"src/app.py": APP, "src/limits.py": "ROUNDS = 3\nOTHER = 1\n"}, tag="good")
    return clone


def edit(clone, old, new, path="src/app.py", **options):
    return clone.commit({path: (old, new)}, **options)


def rank(clone, functions=FUNCTIONS, good="good", bad=None):
    with opened_repository(str(clone.folder)) as repository:
        searched = SearchedRange(repository, repository.release(good), repository.release(bad or clone.head))
        return rank_commits(searched, functions, True, "time")


def named(clone, *arguments, **options):
    return [suspect.commit for suspect in rank(clone, *arguments, **options).suspects]


def add_harmless_commits(clone):
    edit(clone, "return 7", "return 8")
    edit(clone, "start()", "start(page)")
    edit(clone, "Draw it.", "Draw a row.")
    edit(clone, "    for _ in", "    # Each round.\n\n    for  _ in")
    edit(clone, "OTHER = 1", "OTHER = 2", "src/limits.py")
    clone.commit({"src/limits.py": ("OTHER = 2", "OTHER = 2\nrow = 1\nclass Other:\n    row = 2")})
    edit(clone, "from limits", "import os\nfrom limits")


@pytest.mark.parametrize(
    ("old", "new", "path", "reason"),
    [
        (
            "done(row)",
            "done(row * 2)",
            "src/app.py",
            "changes `render` in src/app.py, which holds 100% of the added time",
        ),
        ("@cache\n", "", "src/app.py", "changes `render`"),
        ("    done(row)", "        done(row)", "src/app.py", "changes `render`"),
        ("    done(row)\n", "", "src/app.py", "changes `render`"),
        ("    done(row)", "    while row: done(row)", "src/app.py", "adds a loop to `render`"),
        ("row + 1", "slow(row)", "src/app.py", "changes `escape`"),
        ("    page()", "    page()\n    render(2)", "src/app.py", "adds a call of `render` in `main`"),
        ("ROUNDS = 3", "ROUNDS = 30", "src/limits.py", "changes `ROUNDS` in src/limits.py, which `render` uses"),
    ],
)
def test_the_cause_is_named_among_commits_that_touch_the_same_stack(clone, old, new, path, reason):
    cause = edit(clone, old, new, path)
    add_harmless_commits(clone)
    (suspect,) = rank(clone).suspects
    assert suspect.commit == cause
    assert reason in suspect.reason


def test_nobody_is_accused_when_nothing_stands_out(clone):
    add_harmless_commits(clone)
    assert (rank(clone).suspects, rank(clone).note[:15]) == ([], "None stands out")


@pytest.mark.parametrize("edits", [8, MOST_EDITS + 5])
def test_many_equal_edits_are_no_reason_to_accuse_a_lesser_one(clone, edits):
    edit(clone, "row + 1", "row + 2")
    for number in range(edits):
        edit(clone, "    done(row", f"    done(row, {number}")
    assert named(clone) == []


def test_a_reverted_commit_and_its_revert_are_innocent(clone):
    edit(clone, "    done(row)", "    while row: done(row)")
    cause = edit(clone, "escape(row)\n", "escape(row.copy())\n")
    edit(clone, "    while row: done(row)", "    done(row)")
    assert named(clone) == [cause]


def test_a_rollback_names_the_commit_that_it_lost(clone):
    fix = edit(clone, "done(row)", "done()", tag="fixed")
    (suspect,) = rank(clone, good="fixed", bad="good").suspects
    assert (suspect.commit, suspect.reason[:33]) == (fix, "is missing from the later release")


@pytest.mark.parametrize("kept", [None, "def unrelated():\n    return 7\n"])
def test_a_function_is_followed_to_the_file_that_it_came_from(clone, kept):
    cause = edit(clone, "done(row)", "done(row * 2)")
    clone.commit({"src/app.py": kept, "lib/views.py": APP.replace("done(row)", "done(row * 2)")})
    assert named(clone, [changed("render", file="views.py")]) == [cause]


def test_a_merge_is_named_only_for_what_it_did_itself(clone):
    base = clone.head
    one = edit(clone, "done(row)", "done(row * 2)")
    other = edit(clone, "@cache\n", "", parents=[base])
    edit(clone, "@cache\n", "", parents=[one, other])
    assert sorted(named(clone)) == sorted([one, other])
    side = edit(clone, "return 7", "return 8", parents=[base])
    merge = edit(clone, "done(row)", "done(row * 3)", parents=[side, edit(clone, "start()", "go()", parents=[base])])
    assert named(clone) == [merge]


@pytest.mark.parametrize(
    ("path", "text", "frame"),
    [
        (
            "a.js",
            "(function () {\nP.prototype.go = function () { A };\nQ.prototype.go = function () { B };\n})()",
            "P.go",
        ),
        ("a.js", "class P { constructor() { A } go() { B } }", "P"),
        ("a.js", "app.get('/a', () => { A });\napp.get('/b', () => { B });", "(anonymous) a.js"),
        ("a.ts", "const go = (x: number) => xs.map(() => A);\nconst other = () => B;", "go a.ts"),
        ("a.cpp", "namespace n { int& P<T>::go(int) { A; } int Q::go() { B; } }", "n::P::go::{lambda}::operator()"),
        ("a.rs", "impl T for P<u8> { fn go() { A } } impl Q { fn go() { B } }", "app::P::go::{{closure}}"),
        ("a.go", "package m\nfunc (p *P) Go() { A() }\nfunc (q Q) Go() { B() }", "x.org/m.(*P).Go.func1"),
        ("P.java", "class P { void go() { A(); } class Q { void go() { B(); } } }", "com.x.P.lambda$go"),
        ("a.py", "def go():\n    return [A for x in y]\ndef other():\n    B", "go.<locals>.<listcomp> (a.py)"),
        ("a.rb", "class P\n def go\n A\n end\nend\nclass Q\n def go\n B\n end\nend", "block in P#go"),
    ],
)
@pytest.mark.parametrize("has_file", [True, False])
def test_functions_are_told_apart_in_each_language(clone, path, text, frame, has_file):
    clone.commit({path: text}, tag="start")
    cause = edit(clone, "A", "slow", path)
    edit(clone, "B", "other", path)
    is_anonymous = frame.startswith("(")
    function = changed(frame, file=path if has_file else None, line=1 if is_anonymous else None)
    assert named(clone, [function], good="start") == ([] if is_anonymous and not has_file else [cause])


def test_in_another_language_the_file_is_the_evidence(clone):
    clone.commit({"A.kt": "fun go() = 1\n" * 20, "B.kt": "fun b() = 1"}, tag="start")
    cause = edit(clone, "= 1", "= 1 ", "A.kt") and clone.commit({"A.kt": "fun go() = 1\n" * 20 + "val x = 2"})
    edit(clone, "1", "2", "B.kt")
    clone.commit({"A.kt": None, "C.kt": "fun go() = 1\n" * 20 + "val x = 2"})
    assert named(clone, [changed("go", file="C.kt")], good="start") == [cause]


def test_a_slower_dependency_points_at_its_upgrade(clone):
    lock = '"node_modules/ajv": {\n"version": "8.1.0"\n},\n"node_modules/ajv-formats": {\n"version": "2.0.0"\n}'
    clone.commit({"package-lock.json": lock, "lib/index.js": "function check() { a }"}, tag="start")
    cause = edit(clone, "8.1.0", "8.2.0", "package-lock.json")
    edit(clone, "2.0.0", "2.1.0", "package-lock.json")
    edit(clone, "{ a }", "{ b }", "lib/index.js")
    (suspect,) = rank(clone, [changed("check", file="node_modules/ajv/lib/index.js")], good="start").suspects
    assert suspect.commit == cause
    assert "`ajv` from 8.1.0 to 8.2.0" in suspect.reason


@pytest.mark.parametrize(
    ("function", "file", "manifest"),
    [
        ("f", "node_modules/a/node_modules/@s/b/x.js", '"@s/b@^1.0.0":\n  version "1.2.3"\n"b@^2.0":\n  version "2.1"'),
        ("f", "node_modules/b/x.js", "  b@1.2.3:\n    resolution: {}\n  b-c@2.0.0:"),
        ("f", "site-packages/yaml/x.py", "PyYAML==1.2.3\nruamel.yaml==9.9\nyaml-x==2.0"),
        ("f", "site-packages/a_b.py", '[[package]]\nname = "a-b"\nversion = "1.2.3"\n'),
        ("f", "gems/rack-1.2.3/lib/x.rb", "    rack (1.2.3)\n      rack (>= 1.0)\n    rack-test (2.0)"),
        ("f", "pkg/mod/github.com/a/b@v1.2.3/x.go", "\tgithub.com/a/b 1.2.3\n\tgithub.com/a/b/c v2.0.0"),
        ("f", "pkg/mod/github.com/a/b/c/x.go", "\tgithub.com/a/b 1.2.3\n\tgithub.com/a/d v2.0.0"),
        ("f", "pkg/mod/github.com/a/b/v5/x.go", "\tgithub.com/a/b/v5 1.2.3\n\tgithub.com/a/b v1.0.0"),
        ("serde_json::de::parse", None, 'name = "serde_json"\nversion = "1.2.3"\n "serde_json",\n'),
        ("com.google.gson.Gson.toJson", None, "implementation 'com.google.code.gson:gson:1.2.3'"),
    ],
)
def test_a_version_is_read_from_each_kind_of_manifest(function, file, manifest):
    assert versions_of(package_of(function, file), manifest.encode()) == ("1.2.3",)


@pytest.mark.parametrize("seed", range(5))
def test_the_one_edit_of_a_function_is_found_wherever_others_shift_it(tmp_path, seed):
    rng, clone = random.Random(seed), Clone(tmp_path)
    clone.commit({"a.py": "".join(f"def f{n}():\n    x{n}()\n\n" for n in range(6))}, tag="good")
    order = rng.sample([0, *rng.choices(range(1, 6), k=15)], 16)
    shift = rng.randrange(6)
    commits = [
        edit(clone, f"    x{(n + shift) % 6}()\n", f"    x{(n + shift) % 6}()\n    y()\n", "a.py") for n in order
    ]
    assert named(clone, [changed(f"f{shift}", file="a.py")]) == [commits[order.index(0)]]


@pytest.mark.parametrize("name", ["--output=x", "good~0", "HEAD", "main", ":/Update", "../heads/main", "a\0b", ""])
def test_a_release_is_a_name_and_never_an_expression(clone, name):
    with pytest.raises(RepositoryError, match="no tag or commit"):
        rank(clone, good=name)


def test_a_release_is_found_by_its_tag_or_its_commit(clone):
    commit = clone.commit({}, tag="v2.0")
    with opened_repository(str(clone.folder)) as repository:
        for name in ("v2.0", "2.0", commit, commit[:8].upper(), f"v2.0-0-g{commit[:7]}", f"2.0+{commit[:10]}"):
            assert str(repository.release(name).id) == commit


def test_a_shallow_clone_says_so_unless_it_has_the_whole_range(clone):
    first = clone.head
    cause = edit(clone, "done(row)", "done(row * 2)")
    (shallow := clone.folder / ".git" / "shallow").write_text(f"{first}\n")
    assert named(clone) == [cause]
    shallow.write_text(f"{first}\n{edit(clone, 'return 7', 'return 8')}\n")
    with pytest.raises(RepositoryError, match="--unshallow"):
        rank(clone)


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        ("Fix by Test Author <author@example.org>\n\nMore.", "Fix by … <…>"),
        ("Merge pull request #1 from someone/branch", "Merge pull request #1 from …"),
        ("Revert \"Merge branch 'someone/cache' into main\"", 'Revert "Merge branch …"'),
        ("Merged in someone/cache (pull request #7)", "Merged in …"),
        ("Cache rows, as @some-one asked", "Cache rows, as … asked"),
        ("Bug 12 - Cache rows. r=someone,#reviewers,other! a=third", "Bug 12 - Cache rows. r=… a=…"),
        ("Cache rows (thanks to Some One)", "Cache rows (thanks to …)"),
        ("Apply Zoe's idea, and EXAMPLETON's", "Apply …'s idea, and …'s"),
        ("Take zx9_cache from ZoeExampleton", "Take …_cache from …"),
        ("Pair with Helper\n\nCo-authored-by: Second Helper <second@example.org>", "Pair with …"),
        ("按某人的建议缓存\n\nReviewed-by: 某人 <x@example.org>", "按…的建议缓存"),
        ("Bump @types/node from 20.1 to 20.2 for the GitHub build", None),
        ("Merge two loops, and set a=1 by default", None),
    ],
)
def test_a_summary_names_nobody(clone, message, summary):
    clone.commit({}, author=("Zoë Exampleton", "123+zx9@users.noreply.github.com"))
    clone.commit({}, author=("GitHub", "noreply@github.com"))
    clone.git.references.create("refs/tags/good", clone.head, force=True)
    edit(clone, "done(row)", "done()", message=message)
    assert rank(clone).suspects[0].summary == (summary or message)
