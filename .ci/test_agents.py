"""Pyroscope's own agents for Python and Node, unmodified, against a collector on loopback.

They come from the package indexes, so these tests are kept out of tests/.
"""

import json
import os
import subprocess
import sys

import pytest

from tests.support.collector import TOKEN, collecting
from tests.support.servers import program
from tests.support.stores import command

pytestmark = pytest.mark.service

PYTHON_PROGRAM = """
import sys, time, pyroscope

def price_basket():
    end = time.thread_time() + 1
    while time.thread_time() < end:
        sum(range(10_000))

pyroscope.configure(
    application_name="shop", server_address=sys.argv[1], tags={"release": "2.4.0"},
    basic_auth_username="shop", basic_auth_password=sys.argv[2],
)
price_basket()
pyroscope.shutdown()
"""

NODE_PROGRAM = """
const pyroscope = require("@pyroscope/nodejs");
const kept = [];

function renderPage() {
  for (const end = Date.now() + 1000; Date.now() < end; ) for (let n = 0; n < 1e6; n++) kept.sum = n;
}

function fillCache() {
  for (let n = 0; n < 300; n++) kept.push(new Array(20000).fill(n));
}

const [serverAddress, authToken] = process.argv.slice(2);
pyroscope.init({ appName: "web", serverAddress, authToken, tags: { release: "2.4.0" }, flushIntervalMs: 2000 });
pyroscope.start();
fillCache();
renderPage();
setTimeout(() => pyroscope.stop(), 3000);
"""


def run(*line, cwd, **variables):
    """No proxy may stand between an agent and loopback."""
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    subprocess.run(list(map(str, line)), cwd=cwd, env=direct | variables, check=True, timeout=300)


def top(collector, dataset, release="2.4.0"):
    flags = ("--dataset", dataset, "--where", f"release={release}", "--json", "--out", collector.out)
    return [hotspot["function"].split()[0] for hotspot in json.loads(command("top", *flags).stdout)]


def test_pythons_agent_reaches_top_with_its_labels(tmp_path):
    install = ["pip", "install", "--quiet", "--python", sys.executable, "--target", "agent", "pyroscope-io~=1.4"]
    subprocess.run([program("uv"), *install], cwd=tmp_path, check=True)
    (tmp_path / "shop.py").write_text(PYTHON_PROGRAM)
    with collecting(tmp_path / "out") as collector:
        run(sys.executable, "shop.py", collector.address, TOKEN, cwd=tmp_path, PYTHONPATH="agent")
    command("run", "--out", collector.out)
    assert top(collector, "shop-cpu")[0] == "price_basket"


def test_nodes_agent_reaches_top_with_its_labels(tmp_path):
    install = ["install", "--silent", "--no-audit", "--no-fund", "--prefix", ".", "@pyroscope/nodejs@0.6"]
    subprocess.run([program("npm"), *install], cwd=tmp_path, check=True)
    (tmp_path / "web.js").write_text(NODE_PROGRAM)
    with collecting(tmp_path / "out") as collector:
        run(program("node"), "web.js", collector.address, TOKEN, cwd=tmp_path)
    command("run", "--out", collector.out)
    assert "renderPage" in top(collector, "web-wall")[:3]
    assert top(collector, "web-heap")[0] == "fillCache"
