import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import hang_monitor
from hang_monitor import sending
from tests.support.monitored import functions
from tests.support.servers import LOOPBACK, free_ports, wait_for

# The scheduler can stretch any task into a hang, or keep the monitor from a sample.
pytestmark = pytest.mark.flaky(reruns=2)
FREEZE = """
    async def freeze(password="hunter2"):
        time.sleep(0.2)
    asyncio.run(freeze())
"""


def test_it_imports_the_standard_library_alone():
    code = "import sys; sys.path.append(sys.argv[1]); import hang_monitor.__main__; print('asyncio' in sys.modules)"
    command = [sys.executable, "-IS", "-c", code, Path(hang_monitor.__file__).parents[1]]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"


def test_the_program_keeps_its_arguments_name_and_exit_status(program):
    command = program.command("print(__name__, sys.argv, sys.path[0] == os.getcwd()); sys.exit(7)")
    done = subprocess.run([*command, "--to", "x", "-m"], cwd=program.folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "__main__ ['app.py', '--to', 'x', '-m'] True\n")


def test_reports_hold_no_value_and_no_folder_above_a_package(program):
    package = program.folder / "home" / "secret-user" / "store"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "db.py").write_text("import time\ndef load(password):\n    time.sleep(0.2)\n")
    program.run("""
        sys.path += ["/", os.path.abspath("home/secret-user")]
        from store.db import load
        with hang_monitor.task():
            load("hunter2")
    """)
    assert program.hang_in("load")["frames"][-1] == {"function": "load", "file": "store/db.py", "line": 3}
    text = json.dumps(program.reports())
    assert not [word for word in ("hunter2", "secret-user", program.folder.name, "hang_monitor") if word in text]


@pytest.mark.parametrize(
    ("call", "warning"),
    [
        ('start("ftp://host/x")', "http://HOST:PORT/upload/DATASET"),
        ('start("reports", threshold_ms="soon")', "not started"),
        ('start("app.py/reports")', "cannot be delivered"),
    ],
)
def test_a_fault_is_logged_and_never_raised(program, call, warning):
    program.run(f"\n    hang_monitor.{call}{FREEZE}", to=None)
    assert warning in program.stderr and "Traceback" not in program.stderr


def test_the_program_ends_though_the_collector_is_down(program):
    (port,) = free_ports(1)
    environment = os.environ | {sending.TOKEN_VARIABLE: "a-secret"}
    program.run(FREEZE, to=f"http://{LOOPBACK}:{port}/upload/app", env=environment)
    assert "cannot be delivered" in program.stderr and "a-secret" not in program.stderr


@pytest.mark.parametrize(
    ("flags", "to", "complaint"),
    [
        (["--label", "release"], "reports", "key=value"),
        ([], f"{LOOPBACK}:4040", "/upload/DATASET"),
        ([], f"http://{LOOPBACK}:4040/upload/app", sending.TOKEN_VARIABLE),
        (["--threshold-ms", "0.2"], "reports", "milliseconds"),
    ],
)
def test_the_command_refuses_bad_flags_before_the_program_starts(program, flags, to, complaint):
    assert complaint in program.run("print('started')", *flags, to=to, status=2).stderr


def test_a_forked_child_reports_its_own_hangs_alone(program):
    program.run("""
        import multiprocessing

        async def in_parent(): time.sleep(0.2)
        async def in_child(): time.sleep(0.2)

        asyncio.run(in_parent())
        child = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(in_child()))
        child.start()
        child.join()
        assert child.exitcode == 0
    """)
    assert functions(program.hang_in("in_parent")) == ["in_parent"]
    assert functions(program.hang_in("in_child")) == ["in_child"]
    assert len({report["client"] for report in program.reports()}) == 2


def test_the_queue_keeps_the_newest_reports_until_the_collector_is_back(monkeypatch):
    monkeypatch.setattr(sending, "MAX_QUEUED_BYTES", 9)
    is_back, tried, delivered = threading.Event(), threading.Event(), []

    def deliver(report):
        if not is_back.is_set():
            tried.set()
            raise ConnectionRefusedError
        delivered.append(report)

    sender = sending.Sender(deliver)
    for number in range(100, 200):
        sender.send(str(number), b"old")
        sender.send(str(number), b"%d" % number)
    tried.wait()
    is_back.set()
    wait_for(lambda: b"199" in delivered, "the reports")
    sender.close(60)
    assert delivered[-3:] == [b"197", b"198", b"199"] and len(delivered) <= 4
