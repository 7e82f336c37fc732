"""A query's time is mostly that of its imports, so each loads only what it needs."""

import subprocess
import sys

import pytest

from hang_assets.pipeline.rollups.findings import build_findings
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import build_days

PROGRAM = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from hang_assets.cli import main
main()
"""
LIBRARIES = [
    "dagster",
    "sqlalchemy",
    "pydantic",
    "httpx",
    "pygit2",
    "pandas",
    "fsspec",
    "rich.console",
    "importlib.metadata",
]
PACKAGES = [
    "orchestration",
    "pipeline.ingestion",
    "pipeline.rollups",
    "pipeline.daily.processing",
    "queries.diffing",
    "history.changes.replay",
    "sources.profilers",
    "symbols.stores",
    "exports",
    "alerts",
    "collector",
    "warehouse.migrations.format_2",
]


def imported(*arguments):
    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.splitlines()[-1].split())


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imports")
    write_pings(folder / "pings" / "a", [ping(hang("Work"), date=f"2026-04-0{day}") for day in (1, 2)])
    build_findings(build_days(folder))
    return folder / "out"


@pytest.mark.parametrize("query", ["top", "findings", "verdict Work --since 2026-04-02"])
def test_a_query_imports_nothing_that_builds_a_store(out, query):
    modules = imported(*query.split(), "--out", out)
    assert "hang_assets.warehouse.history" in modules
    assert modules & {*LIBRARIES, *(f"hang_assets.{name}" for name in PACKAGES)} == set()


def test_no_work_is_imported_before_the_command_is_known():
    assert {"numpy", "pyarrow", "hang_assets.settings"}.isdisjoint(imported("--version"))
