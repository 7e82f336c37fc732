"""The README's way in for a Python application: the monitor alone in a new environment, and its hangs on the page."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hang_assets.dashboard.server import serving
from tests.support.pages import downloaded_rows, visit
from tests.support.servers import LOOPBACK, program
from tests.support.stores import command

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]

APPLICATION = """
import asyncio, json, re, time

def load(): time.sleep(0.4)
def save(): time.sleep(0.4)
def sync(): time.sleep(0.4)
def search(): re.match("(a+)+b", "a" * 24)

async def short():
    await asyncio.sleep(0)
    sum(range(2000))

async def main():
    lengths = {}
    for freeze in (load, save, search, sync):
        await asyncio.gather(*(short() for _ in range(2000)))
        await asyncio.sleep(0)
        start = time.perf_counter()
        freeze()
        lengths[f"{freeze.__name__} app.py"] = 1000 * (time.perf_counter() - start)
        await asyncio.sleep(0)
    print(json.dumps(lengths))

asyncio.run(main())
"""


def test_exactly_the_programs_four_hangs_are_in_top_and_on_the_page(tmp_path, page):
    def run(*line):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return subprocess.run(line, cwd=tmp_path, env=clean, check=True, stdout=subprocess.PIPE).stdout

    run(program("uv"), "--quiet", "venv", "--seed", "--python", sys.executable, "env")
    run("env/bin/pip", "install", "--quiet", f"git+{ROOT.as_uri()}#subdirectory=monitor")
    (tmp_path / "app.py").write_text(APPLICATION)
    printed = run("env/bin/python", "-m", "hang_monitor", "--to", "hangs/", "--label", "release=1.0", "app.py")
    lengths = json.loads(printed)

    command("run", "--pings", "hangs/", "--dataset", "app", cwd=tmp_path)
    top = json.loads(command("top", "--json", cwd=tmp_path).stdout)
    assert {row["function"]: row["total"] for row in top} == pytest.approx(lengths, rel=0.1)
    assert [row["hangs"] for row in top] == [1] * 4

    with serving(tmp_path / "hang-data" / "site", LOOPBACK, 0) as address:
        visit(page, address, "hotspots")
        rows = downloaded_rows(page)
    assert {row["function"]: float(row["total_ms"]) for row in rows} == pytest.approx(lengths, rel=0.1)
