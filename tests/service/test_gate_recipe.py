"""The manual's recipe for CI, run as it is written, on a real repository with Node."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.service

STEPS = ("parse", "check", "sort", "price", "render", "pack", "sign", "send")
PROGRAM = "".join(
    f"function {name}() {{ let x = 1; for (let i = 0; i < 1e6; i++) x = Math.imul(x, 31) + i; return x; }}\n"
    for name in STEPS
)
PROGRAM += f"for (let n = 0; n < 120; n++) for (const step of [{', '.join(STEPS)}]) globalThis.x = step();\n"


@pytest.mark.parametrize(("rounds", "status"), [("3e6", 3), ("1000000", 0)])
def test_the_recipe_fails_a_slower_branch_alone(tmp_path, rounds, status):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=CI", "-c", "user.email=ci@example.org", *arguments], cwd=tmp_path, check=True
        )

    git("init", "--quiet")
    (tmp_path / "bench.js").write_text(PROGRAM)
    git("add", "bench.js")
    git("commit", "--quiet", "--message", "Start")
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    (tmp_path / "bench.js").write_text(re.sub(r"(function price.*)1e6", rf"\g<1>{rounds}", PROGRAM))
    git("commit", "--quiet", "--all", "--message", "Change the prices")

    manual = (Path(__file__).parents[2] / "docs" / "gate.md").read_text()
    (recipe,) = (block for block in re.findall(r"(?s)```sh\n(.*?)```", manual) if "merge-base" in block)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-e", "-c", recipe], cwd=tmp_path, env=os.environ | {"PATH": path, "TMPDIR": str(tmp_path)}
    )
    assert done.returncode == status
    assert bool(re.search(r"\| `price \S*bench.js` \| regression", (tmp_path / "comment.md").read_text())) == bool(
        status
    )
