"""Both distributions as users get them: from a wheel or a git URL, into a new environment, and run from another folder.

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
FREEZING_PROGRAM = "import asyncio, time\nasync def freeze(): time.sleep(0.5)\nasyncio.run(freeze())"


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


def build(project, folder):
    """Build a wheel by way of the source archive, as a release would be built."""
    uv("build", "--out-dir", folder, project, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("dist"))


def install(requirement, folder):
    """Every dependency must come as a wheel, so no compiler is needed."""
    ours = ["--no-binary", requirement.split()[0].partition("[")[0]] if "git+" in requirement else []
    uv("venv", "--seed", "--python", sys.executable, "env", cwd=folder)
    uv("pip", "install", "--python", "env", "--only-binary", ":all:", *ours, requirement, cwd=folder)
    (folder / "elsewhere").mkdir()
    return Install(folder / "env" / "bin", folder / "elsewhere")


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


def assert_ui_and_serve_work(installed):
    site, ui = free_ports(2)
    with installed.serving("ui", "--port", ui, port=ui):
        assert_serves_our_assets(ui)
    with installed.serving("serve", "--port", site, port=site):
        assert_serves_the_dashboard(site)


def assert_missing_extras_are_named(installed):
    (installed.folder / "bigquery.toml").write_text('[bigquery]\nbilling_project = "billed"\n')
    frame = {"functionName": "a", "url": "file:///app/esbuild.js", "lineNumber": 0, "columnNumber": 0}
    nodes = [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]}, {"id": 2, "callFrame": frame}]
    profile = {"nodes": nodes, "startTime": 0, "endTime": 3000, "samples": [2, 2], "timeDeltas": [1000, 1000]}
    (installed.folder / "minified.cpuprofile").write_text(json.dumps(profile))
    needs = {
        "bigquery": ["run", "--config", "bigquery.toml"],
        "gcs": ["run", "--pings", "gs://hangs"],
        "s3": ["run", "--pings", "s3://hangs"],
        "maps": ["diff", "minified.cpuprofile", "minified.cpuprofile", "--symbols", ROOT / "tests/fixtures/maps"],
        "perfetto": READ_TRACE,
    }
    for extra, arguments in needs.items():
        complaint = " ".join(installed.run(*arguments, status=2).stderr.split())
        assert f"In a clone of Hang Assets, run: pip install '.[{extra}]'" in complaint


def test_the_wheel_runs_the_demo_and_names_each_extra_that_it_lacks(wheel, tmp_path):
    installed = install(f"hang-assets @ {wheel.as_uri()}", tmp_path)
    assert installed.run("--version").stdout.split() == ["hang-assets", wheel.name.split("-")[1]]
    site, ui = free_ports(2)
    with installed.serving("demo", "--port", site, "--ui-port", ui, port=ui):
        assert_serves_the_dashboard(site)
        assert_serves_our_assets(ui)
    run_one_ping(installed)
    assert_missing_extras_are_named(installed)

    subprocess.run([installed.programs / "pip", "install", "--quiet", ".[perfetto]"], cwd=ROOT, check=True)

    assert installed.run(*READ_TRACE).stdout


def test_the_git_url_with_every_extra_runs_and_serves(tmp_path):
    installed = install(f"hang-assets[all] @ git+{ROOT.as_uri()}", tmp_path)
    run_one_ping(installed)
    assert_ui_and_serve_work(installed)
    assert installed.run(*READ_TRACE).stdout
    modules = "hang_assets.orchestration.cluster, dagster_postgres, redis, s3fs, gcsfs, google.cloud.bigquery_storage"
    installed.run("-c", f"import {modules}, symbolic.proguard", name="python")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_monitor_comes_alone_and_reports_a_hang(tmp_path, source):
    url = (
        build(ROOT / "monitor", tmp_path).as_uri() if source == "wheel" else f"git+{ROOT.as_uri()}#subdirectory=monitor"
    )
    installed = install(f"hang-monitor @ {url}", tmp_path)
    added = {path.name.partition("-")[0] for path in tmp_path.glob("env/lib/*/site-packages/*.dist-info")}
    assert added - {"pip", "setuptools", "wheel", "packaging"} == {"hang_monitor"}
    (installed.folder / "app.py").write_text(FREEZING_PROGRAM)
    installed.run("-m", "hang_monitor", "--to", "hangs", "app.py", name="python")
    assert '"function":"freeze"' in "".join(path.read_text() for path in installed.folder.glob("hangs/*"))
