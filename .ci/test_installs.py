"""Hang Assets as users get it: from a wheel or a git URL, into a new environment, and run from another folder.

These need a package index, so they are kept out of tests/. The git URL gives the last commit. Nothing is pinned.
"""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from tests.support.buckets import s3_variables
from tests.support.pings import hang, ping, write_pings
from tests.support.servers import LOOPBACK, free_ports, program, serving, wait_for

pytestmark = pytest.mark.service

ROOT = Path(__file__).parents[1]
TRACE = ROOT / "tests/fixtures/profiles/two_heaps.pftrace"
READ_TRACE = ["convert", TRACE, "--to", "folded"]


@dataclass
class Install:
    programs: Path
    folder: Path

    @property
    def environment(self):
        """Whatever could reach a service is sent to a closed port on loopback."""
        (closed,) = free_ports(1)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("HANG_ASSETS_", "PYTHON"))}
        services = s3_variables(closed, self.folder) | {"NO_GCE_CHECK": "true", "FSSPEC_GS_TOKEN": "anon"}
        services |= dict.fromkeys(["BIGQUERY_EMULATOR_HOST", "STORAGE_EMULATOR_HOST"], f"http://{LOOPBACK}:{closed}")
        return kept | services | {"PATH": f"{self.programs}{os.pathsep}{os.defpath}"}

    def run(self, *arguments, status=0, name="hang-assets"):
        command = [self.programs / name, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env=self.environment)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "Warning" not in done.stderr, done.stderr
        return done

    def serving(self, command, *arguments, port):
        line, log = [str(self.programs / "hang-assets"), command, *arguments], self.folder / f"{command}.log"
        return serving(line, log, port, stop=signal.SIGTERM, seconds=600, cwd=self.folder, env=self.environment)


def uv(*arguments, cwd):
    subprocess.run([program("uv"), "--quiet", *arguments], cwd=cwd, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """By way of the source archive, as a release would be built."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture
def install(wheel, tmp_path):
    def install(source, extras):
        url = wheel.as_uri() if source == "wheel" else f"git+{ROOT.as_uri()}"
        uv("venv", "--seed", "--python", sys.executable, "env", cwd=tmp_path)
        uv("pip", "install", "--python", "env", f"hang-assets{extras} @ {url}", cwd=tmp_path)
        (tmp_path / "elsewhere").mkdir()
        return Install(tmp_path / "env" / "bin", tmp_path / "elsewhere")

    return install


def run_one_ping(installed):
    write_pings(installed.folder / "pings" / "a.jsonl", [ping(hang("main", "work", ms=300))])
    installed.run("run", "--pings", "pings")
    (hotspot,) = json.loads(installed.run("top", "--json").stdout)
    assert (hotspot["function"], hotspot["total"]) == ("work", 300)


def assert_serves_the_dashboard(port):
    with httpx.Client(base_url=f"http://{LOOPBACK}:{port}", trust_env=False) as client:
        for path in ("/", "/app/main.js", "/app/views/overview/view.js", "/data/hangs_main_current.json"):
            assert client.get(path).raise_for_status().content


def assert_serves_our_assets(port):
    def assets():
        query = {"query": "{ assetNodes { assetKey { path } } }"}
        answer = httpx.post(f"http://{LOOPBACK}:{port}/graphql", json=query, timeout=60, trust_env=False).json()
        return [node["assetKey"]["path"] for node in answer["data"]["assetNodes"]]

    assert ["firefox", "dashboard_site"] in wait_for(assets, "the assets")


def test_the_wheel_holds_every_file_of_the_package(wheel):
    tracked = subprocess.run(["git", "ls-files", "hang_assets"], cwd=ROOT, capture_output=True, text=True, check=True)
    assert "hang_assets/orchestration/local/dagster.yaml" in tracked.stdout
    with ZipFile(wheel) as archive:
        assert set(tracked.stdout.splitlines()) <= set(archive.namelist())


@pytest.mark.parametrize(("source", "extras"), [("wheel", ""), ("git", "[all]")])
def test_it_runs_demo_run_ui_and_serve(install, source, extras):
    installed = install(source, extras)
    site, ui, second_site, second_ui = free_ports(4)
    with installed.serving("demo", "--port", site, "--ui-port", ui, port=ui):
        assert_serves_the_dashboard(site)
        assert_serves_our_assets(ui)
    run_one_ping(installed)
    with installed.serving("ui", "--port", second_ui, port=second_ui):
        assert_serves_our_assets(second_ui)
    with installed.serving("serve", "--port", second_site, port=second_site):
        assert_serves_the_dashboard(second_site)


def test_all_brings_every_extra(install):
    installed = install("wheel", "[all]")
    run_one_ping(installed)
    assert installed.run(*READ_TRACE).stdout
    modules = "hang_assets.orchestration.cluster, dagster_postgres, redis, s3fs, gcsfs, google.cloud.bigquery_storage"
    installed.run("-c", f"import {modules}, symbolic.proguard", name="python")


def test_a_missing_extra_names_a_command_that_installs_it(install):
    installed = install("git", "")
    run_one_ping(installed)
    (installed.folder / "bigquery.toml").write_text('[bigquery]\nbilling_project = "billed"\n')
    needs = {
        "bigquery": ["run", "--config", "bigquery.toml"],
        "gcs": ["run", "--pings", "gs://hangs"],
        "s3": ["run", "--pings", "s3://hangs"],
        "perfetto": READ_TRACE,
    }
    for extra, arguments in needs.items():
        complaint = " ".join(installed.run(*arguments, status=2).stderr.split())
        assert f"In a clone of Hang Assets, run: pip install '.[{extra}]'" in complaint

    subprocess.run([installed.programs / "pip", "install", "--quiet", ".[perfetto]"], cwd=ROOT, check=True)

    assert installed.run(*READ_TRACE).stdout
