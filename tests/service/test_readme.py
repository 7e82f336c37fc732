"""The README's commands, run as they are printed, from the installs that it prints.

Only two things are changed: Mozilla's symbol server is one on loopback, and `serve` is given a free port.
"""

import datetime as dt
import os
import random
import re
import subprocess
import sys
import sysconfig
from dataclasses import dataclass

import httpx
import pytest

from tests.support.manual import ROOT, blocks
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.servers import LOOPBACK, free_ports, program, serving
from tests.support.symbol_server import symbol_server

pytestmark = pytest.mark.service

SYMBOL_SERVER = "https://symbols.mozilla.org/"
STEPS = ("parse", "check", "sort", "price", "render", "pack", "sign", "send")
DATES = [dt.date(2026, 4, 8) + dt.timedelta(days=day) for day in range(10)]
CHANGED_ON = dt.date(2026, 4, 15)

APPLICATION = """
import asyncio, time

async def save():
    time.sleep(0.5)

asyncio.run(save())
"""


def commands_by_heading():
    parts = re.split(r"(?m)^#+ (.*)", (ROOT / "README.md").read_text())[1:]
    found = {heading: "".join(blocks(text, "sh")) for heading, text in zip(parts[::2], parts[1::2], strict=True)}
    return {heading: script.splitlines() for heading, script in found.items() if script}


COMMANDS = commands_by_heading()


@dataclass
class Shell:
    environment: dict

    def run(self, line, folder, status=0):
        assert "://" not in line.replace(f"http://{LOOPBACK}:", "")
        done = subprocess.run(line, shell=True, cwd=folder, env=self.environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """The new environment borrows this one's dependencies, since .ci/test_installs.py installs those afresh."""
    folder = tmp_path_factory.mktemp("env")
    subprocess.run([program("uv"), "--quiet", "venv", "--seed", "--python", sys.executable, folder], check=True)
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    shell = Shell(variables | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}"})
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (install,) = COMMANDS["Three ways in"]
    shell.run(install, ROOT)
    return shell


def test_no_section_with_commands_is_left_out():
    ways_in = ["Profiles that I already have", "My own application", "Firefox"]
    assert list(COMMANDS) == ["Hang Assets", "Three ways in", *ways_in]


def test_the_first_two_commands_lead_to_what_ci_runs():
    """.ci/run gives `make test` itself, and .ci/test_installs.py runs the demo and visits its two servers."""
    dry = Shell({"PATH": os.environ["PATH"], "MAKEFLAGS": "n"})
    demo, test = (dry.run(line, ROOT).splitlines()[-1].split() for line in COMMANDS["Hang Assets"])
    assert demo == [".venv/bin/hang-assets", "demo"]
    assert test[0] == ".venv/bin/pytest"


def write_profiles(folder, is_slow, rng):
    folder.mkdir(parents=True)
    for number in range(4):
        samples = {step: rng.randint(950, 1050) * (3 if is_slow and step == "price" else 1) for step in STEPS}
        (folder / f"{number}.folded").write_text("".join(f"main;{step} {n}\n" for step, n in samples.items()))


def write_repository(folder):
    def git(*arguments):
        identity = ["-c", "user.name=CI", "-c", "user.email=ci@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True)

    def commit(summary, **bodies):
        (folder / "shop.py").write_text("".join(f"def {step}():\n    {bodies.get(step, 'pass')}\n" for step in STEPS))
        git("add", "shop.py")
        git("commit", "--quiet", "--message", summary)

    folder.mkdir()
    git("init", "--quiet")
    commit("Start")
    git("tag", "v1.4")
    commit("Look up discounts", price="discounts()")
    commit("Log what is sent", price="discounts()", send="log()")
    git("tag", "v1.5")


def test_profiles_that_i_already_have(shell, tmp_path):
    rng = random.Random(1)
    for date in DATES:
        release = "1.5" if date >= CHANGED_ON else "1.4"
        write_profiles(tmp_path / f"profiles/{date}/release={release}", release == "1.5", rng)
    write_profiles(tmp_path / "base", False, rng)
    write_profiles(tmp_path / "new", True, rng)
    write_repository(tmp_path / "shop")

    *lines, gate = COMMANDS["Profiles that I already have"]
    _, top, findings = (shell.run(line, tmp_path) for line in lines)
    assert re.search("|".join(STEPS), top)[0] == "price"
    assert re.search(r"price +regression", findings)
    assert "Look up discounts" in findings
    shell.run(gate, tmp_path, status=3)
    assert "| `price` | regression" in (tmp_path / "comment.md").read_text()


def test_my_own_application(shell, tmp_path):
    (tmp_path / "app.py").write_text(APPLICATION)
    install, *lines, serve = COMMANDS["My own application"]
    shell.run(install, ROOT)
    *_, top = (shell.run(line, tmp_path) for line in lines)
    assert "save app.py" in top

    (port,) = free_ports(1)
    line = ["sh", "-c", f"exec {serve.partition('#')[0]} --port {port}"]
    with serving(line, tmp_path / "serve.log", port, cwd=tmp_path, env=shell.environment):
        page = httpx.get(f"http://{LOOPBACK}:{port}/dashboard/app/index.json", trust_env=False)
    assert "save app.py" in page.raise_for_status().text


def test_firefox(shell, tmp_path):
    for date in DATES:
        hangs = [hang(step) for step in STEPS] + ([hang(0x1000)] if date < CHANGED_ON else [])
        pings = [ping(*hangs, hang(0x2000), date=date, client=client) for client in range(60)]
        write_pings(tmp_path / f"exports/{date}.jsonl", pings)
    write_symbols(tmp_path / "symbols", "FUNC 1000 10 0 nsFoo::Bar()", "FUNC 2000 10 0 nsFoo::Other()")

    with symbol_server(tmp_path / "symbols") as server:
        lines = [line.replace(SYMBOL_SERVER, server.url) for line in COMMANDS["Firefox"]]
        _, findings, verdict = (shell.run(line, tmp_path) for line in lines)
    assert re.search(r"nsFoo::Bar +improvement", findings)
    assert verdict.startswith("Fixed: nsFoo::Bar")
