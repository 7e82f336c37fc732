"""Recordings made now, by the real tools, through the whole chain."""

import json
import subprocess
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
