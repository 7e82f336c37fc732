"""`diff` on two folders of profiles, and between two releases of a dataset."""

import random
import re
import subprocess
import sys

import pytest

from hang_assets.errors import UsageError
from hang_assets.pipeline.rollups.findings import build_findings
from tests.support.commands import answer, invoke
from tests.support.repositories import Clone
from tests.support.stores import build_days
from tests.support.stories import date_of

WORK = {f"work{number}": 400 + 50 * number for number in range(12)}
TOTAL = sum(WORK.values())


def record(folder, runs=6, slower=None, machine=1.0, scale=1.0, name="work3"):
    """`work3` takes 6.8% of the time, times `slower`."""
    rng = random.Random(folder.name + folder.parent.name)
    folder.mkdir(parents=True)
    for run in range(runs):
        means = {**WORK, "work3": WORK["work3"] * (slower or 1)}
        lines = [
            f"main (app.py:1);{name if own == 'work3' else own} (app.py:9) "
            f"{max(round(rng.gauss(mean * scale, (mean * scale) ** 0.5) * machine), 1)}\n"
            for own, mean in means.items()
        ]
        (folder / f"{run}.folded").write_text("".join(lines))
    return folder


@pytest.fixture
def base(tmp_path):
    return record(tmp_path / "base")


def test_a_regression_over_the_limit_fails_the_gate_and_names_its_function(tmp_path, base):
    new = record(tmp_path / "new", slower=2, machine=1.4)
    (change,) = answer("diff", base, new, "--fail-over", "10%")["changes"]
    assert (change["kind"], change["function"].split()[0]) == ("regression", "work3")
    assert change["effect"]["low"] < 2 < change["effect"]["high"]
    assert change["share"] == pytest.approx(WORK["work3"] / TOTAL, rel=0.15)
    failed = invoke("diff", base, new, "--fail-over", "5", status=3)
    assert failed.stdout.splitlines()[1].startswith("work3")
    assert not re.search("client|hang|symbol", failed.output.replace("change", ""))
    assert [change["kind"] for change in answer("diff", new, base, "--fail-over", "0%")["changes"]] == ["improvement"]


def test_a_slower_machine_passes_with_a_warning(tmp_path, base):
    result = answer("diff", base, record(tmp_path / "new", machine=1.4), "--fail-over", "2%")
    assert result["changes"] == []
    assert len(result["warnings"]) == 1


def test_too_few_recordings_say_what_they_could_show_and_how_many_it_takes(tmp_path):
    base, new = (record(tmp_path / name, runs=2, scale=0.2) for name in ("base", "new"))
    result = answer("diff", base, new, "--fail-over", "1%")
    assert result["detectable"] > 0.01
    assert re.search(
        r"too few profiles to detect 1% .* would show. It takes about \d+ on each side", result["warnings"][0]
    )


def test_a_comment_keeps_names_as_text(tmp_path):
    name = "a|b`@all<img>"
    base, new = record(tmp_path / "base", name=name), record(tmp_path / "new", slower=2, name=name)
    comment = invoke("diff", base, new, "--markdown", "--fail-over", "5%", status=3).stdout
    assert comment.startswith("### Performance: 1 regression, 1 over the limit of 5%")
    assert "| `a\\|b'@all" in comment
    assert not re.search("@|<img", re.sub("`[^`]*`", "", comment))


def test_the_gate_needs_no_dagster_and_leaves_nothing(tmp_path, base):
    program = "import sys; from hang_assets.cli.app import app; app(['diff', 'base', 'base/'], standalone_mode=False)"
    subprocess.run([sys.executable, "-c", f"{program}; assert 'dagster' not in sys.modules"], cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir()) == [base]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no profile"),
        ({"a.folded": "a;b 1\n", "notes.md": "# Notes\n"}, "notes.md: "),
        (None, "no such file"),
    ],
)
def test_a_side_that_is_not_whole_never_passes(tmp_path, base, files, message):
    if files is not None:
        (tmp_path / "new").mkdir()
    for name, text in (files or {}).items():
        (tmp_path / "new" / name).write_text(text)
    with pytest.raises(UsageError, match=message):
        invoke("diff", base, tmp_path / "new", "--fail-over", "5%")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["1.2", "1.3"], "write release=1.2"), ([".", ".", "--thread", "worker"], "--thread cannot choose")],
)
def test_a_diff_that_cannot_be_as_meant_says_why(arguments, message):
    with pytest.raises(UsageError, match=message):
        invoke("diff", *arguments)


def test_releases_lead_from_a_diff_and_a_finding_to_the_commit(tmp_path):
    clone = Clone(tmp_path / "clone")
    source = "".join(f"def {name}():\n    do_{name}()\n" for name in WORK)
    clone.commit({"app.py": source, "CODEOWNERS": "* @acme/app lead@example.org"}, tag="v1")
    cause = clone.commit({"app.py": ("do_work3()", "do_work3(all)")})
    clone.commit({"app.py": ("do_work4()", "do_work4(1)")}, tag="v2")
    for day in range(11):
        record(tmp_path / "profiles" / str(date_of(day)) / f"release=v{1 + day // 8}", 3, slower=1 + day // 8)
    dataset = build_days(tmp_path, "app", profiles=[str(tmp_path / "profiles")], repository=str(clone.folder))
    (finding,) = build_findings(dataset)
    out = ("--out", tmp_path / "out")

    (change,) = answer("diff", "release=v1", "release=V2", *out)["changes"]
    assert [one["commit"] for one in change["suspects"]] == [one.commit for one in finding.suspects] == [cause]
    assert change["owners"] == finding.owners == ["@acme/app", "lead@example.org"]
    for subject in ("work3", finding.id):
        assert answer("verdict", subject, "--since", "v2", *out)["verdict"] == "worse"
    assert len(answer("diff", "release=v1", record(tmp_path / "new", slower=2), *out)["changes"]) == 1
    assert f"suspect {cause[:10]}" in invoke("findings", "--fail-over", "5%", *out, status=3).stdout

    offered = invoke("findings", "--all", *out).stderr.partition("`muted_until`:\n")[2]
    (tmp_path / "triage.toml").write_text(f"{offered}bug = 7\n")
    triaged = (*out, "--config", tmp_path / "triage.toml")
    assert "work3" not in invoke("findings", "--fail-over", "5%", *triaged).stdout
    assert "tied to bug 7" in invoke("findings", "--all", *triaged).stdout

    (tmp_path / "two.toml").write_text('[datasets.web]\nprofiles = "new"\n')
    assert "This is app. With --dataset" in invoke("top", *out, "--config", tmp_path / "two.toml").stderr
