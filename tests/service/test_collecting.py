"""The monitor, the `collect` command and the daemon, each as its own process."""

import json
import os
import re
import signal

import pytest

from hang_assets.collector.tokens import TOKEN_VARIABLE
from tests.support.daemon import running_ui, wait_for
from tests.support.monitored import Program
from tests.support.servers import LOOPBACK, free_ports, serving
from tests.support.stores import COMMAND, command

pytestmark = pytest.mark.service


def test_the_daemon_builds_a_dataset_that_an_upload_creates_after_it_started(tmp_path):
    (tmp_path / "hang-assets.toml").write_text('out = "out"\n[automation]\npoll_seconds = 2\n')
    (port,), log = free_ports(1), tmp_path / "collect.log"
    with serving([*COMMAND, "collect", "--port", port], log, port, stop=signal.SIGTERM, cwd=tmp_path):
        token = wait_for(lambda: re.search(rf"{TOKEN_VARIABLE}=(\w+)", log.read_text()))[1]
        with running_ui(tmp_path):
            Program(tmp_path).run(
                "async def freeze(): time.sleep(0.4)\nasyncio.run(freeze())",
                to=f"http://{LOOPBACK}:{port}/upload/app?release=2.4.0",
                env=os.environ | {TOKEN_VARIABLE: token},
            )
            wait_for(lambda: list(tmp_path.glob("out/site/dashboard/app/index.json")))
    (hotspot,) = json.loads(command("top", "--where", "release=2.4.0", "--json", cwd=tmp_path).stdout)
    assert hotspot["function"] == "freeze app.py"
    assert "Traceback" not in log.read_text()
