"""Recordings made now, by the real tools, through the whole chain."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stores import command

pytestmark = pytest.mark.service
PROGRAMS = Path(__file__).parents[1] / "fixtures/programs"


def heaviest(folder, recording, *flags):
    command("run", "--profiles", recording, "--dataset", "app", "--date", "2026-04-01", *flags, cwd=folder)
    assert (folder / "hang-data/site/index.html").exists()
    return json.loads(command("top", "--json", cwd=folder).stdout)


def test_node(tmp_path):
    subprocess.run(
        ["node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", PROGRAMS / "long_tasks.js"], cwd=tmp_path, check=True
    )
    hotspots = heaviest(tmp_path, "a.cpuprofile", "--measure", "hangs")
    assert "long_tasks.js" in hotspots[0]["function"]
    assert hotspots[0]["total"] > 500


@pytest.mark.parametrize("mode", [[], ["--raw"]], ids=["interpreted", "raw"])
def test_heaptrack(tmp_path, mode):
    subprocess.run(["cc", "-g", "-O0", "-o", "leaks", PROGRAMS / "leaks.c"], cwd=tmp_path, check=True)
    subprocess.run(["heaptrack", *mode, "-o", "recording", "./leaks"], cwd=tmp_path, check=True, capture_output=True)
    hotspots = heaviest(tmp_path, next(tmp_path.glob("recording*")))
    assert sum(row["total"] for row in hotspots if row["lib"] == "leaks") >= 32_080
    assert {row["unit"] for row in hotspots} == {"bytes"}


def test_a_busy_node_server_has_only_its_one_long_task(tmp_path):
    program = [PROGRAMS / "busy_server.js", "immediates,timers,promises,sockets", "4", "own"]
    node = ["node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", *program]
    longest = json.loads(subprocess.run(node, cwd=tmp_path, check=True, capture_output=True).stdout)["longest_ms"]
    # The threshold is high enough that a loaded machine does not turn the short tasks into real hangs.
    flags = ["--to", "folded", "--measure", "hangs", "--hang-threshold-ms", "300"]
    (hang,) = command("convert", "a.cpuprofile", *flags, cwd=tmp_path).stdout.splitlines()
    assert "rebuildIndex" in hang
    assert int(hang.split()[-1]) / 1000 == pytest.approx(longest[0], rel=0.25)


def checkout_program(slowdown):
    """The steps are many and take short turns, so that a busy machine slows them all alike."""
    work = {f"step_{number}": 30_000 for number in range(8)} | {"price_basket": 45_000 * slowdown}
    steps = "".join(f"def {name}():\n    for n in range({count}):\n        n * n\n" for name, count in work.items())
    return f"{steps}for _ in range(120):\n    {'(), '.join(work)}()\n"


def test_py_spy_before_and_after_a_planted_slowdown(tmp_path):
    for number in range(6):
        for side, slowdown in (("before", 1), ("after", 4)):
            file = tmp_path / side / f"{number}.json"
            file.parent.mkdir(exist_ok=True)
            (tmp_path / "shop.py").write_text(checkout_program(slowdown))
            program = [sys.executable, tmp_path / "shop.py"]
            # py-spy's exit status races with that of its child, so the file says whether it worked.
            subprocess.run(["py-spy", "record", "-f", "speedscope", "-o", file, "--", *program], check=False)
            assert file.exists()
    changes = json.loads(command("diff", "before", "after", "--json", cwd=tmp_path).stdout)["changes"]
    assert (changes[0]["kind"], changes[0]["function"]) == ("regression", "price_basket shop.py")
