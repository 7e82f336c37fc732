"""deploy/'s stack without containers: the commands and variables that Compose resolves, as processes on loopback."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.servers import LOOPBACK, free_ports, program, serving, wait_for

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "for-tests-1", "REDIS_PASSWORD": "for-tests-2"}
WORKERS = ("celery@first", "celery@second")


def compose_config(*files, **variables):
    """What Compose's validator says of these files. A developer's own .env is left out."""
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--file={ROOT / 'deploy' / name}" for name in files]
        command = [program("docker-compose"), f"--project-directory={folder}", *options, "config", "--format=json"]
        return subprocess.run(command, capture_output=True, text=True, env={"HOME": folder} | variables)


def compose_services(*files, **variables):
    done = compose_config(*files, **PASSWORDS, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@dataclass
class Cluster:
    url: str
    workers: dict[str, subprocess.Popen]
    start: Callable[..., subprocess.Popen]
    """Starts one more service, with these arguments added to its command."""

    def ask(self, query, **variables):
        answer = httpx.post(self.url, json={"query": query, "variables": variables}, timeout=60, trust_env=False).json()
        assert "errors" not in answer, answer
        (result,) = answer["data"].values()
        return result


@contextmanager
def cluster(folder, config, out, **dot_env):
    postgres_port, redis_port, ui_port = free_ports(3)
    addresses = {"CLUSTER_ADDRESS": LOOPBACK, "POSTGRES_PORT": str(postgres_port), "REDIS_PORT": str(redis_port)}
    services = compose_services("compose.yaml", **addresses)

    def container(service, name):
        """Only the store is shared: each process has a Dagster home of its own, as the image gives it."""
        home = folder / name
        home.mkdir(exist_ok=True)
        for file in ("deploy/dagster.yaml", "workspace.yaml"):
            shutil.copy(ROOT / file, home)
        variables = services[service].get("environment", {}) | dot_env
        if "HANG_ASSETS_CONFIG" in variables:
            variables["HANG_ASSETS_CONFIG"] = str(config)
        return {"cwd": home, "env": os.environ | variables | {"DAGSTER_HOME": str(home), "HANG_ASSETS_OUT": str(out)}}

    with ExitStack() as stack:

        def start(service, *arguments, name=None, port=None):
            command, name = [*services[service]["command"], *arguments], name or service
            return stack.enter_context(serving(command, folder / f"{name}.log", port, **container(service, name)))

        stack.enter_context(postgres(folder / "postgres.log", postgres_port))
        start("redis", "--bind", LOOPBACK, "--port", redis_port, port=redis_port)
        assert start("migrate").wait() == 0, (folder / "migrate.log").read_text()
        workers = {name: start("worker", f"--hostname={name}", name=name) for name in WORKERS}
        start("webserver", "--host", LOOPBACK, "--port", ui_port, port=ui_port)
        start("daemon")
        for name in WORKERS:
            wait_for(lambda name=name: f"{name} ready" in (folder / f"{name}.log").read_text(), name)
        yield Cluster(f"http://{LOOPBACK}:{ui_port}/graphql", workers, start)


@contextmanager
def postgres(log, port):
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORDS["POSTGRES_PASSWORD"])
        options = {"user": user, "cwd": folder}
        initdb = [program("initdb"), "-Ddata", "-Udagster", "-Ascram-sha-256", "-EUTF8", "--pwfile=password", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        create = [program("postgres"), "--single", "-Ddata", "postgres"]
        subprocess.run(create, input=b"CREATE DATABASE dagster\n", check=True, capture_output=True, **options)
        command = ["postgres", "-Ddata", "-h", LOOPBACK, "-p", port, "-k", folder, "-F"]
        with serving(command, log, port, stop=signal.SIGQUIT, **options):
            yield
