"""`hang-assets run` under what a scheduler and a machine do to it."""

import datetime as dt
import os
import resource
import signal
import subprocess
import time

import pytest

from hang_assets.orchestration.local.interrupts import interrupts_passed_on
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import COMMAND, DAY, command

DAYS = 8


@pytest.fixture
def start(tmp_path):
    pings = [ping(hang("Paint"), date=DAY + dt.timedelta(days=n)) for n in range(DAYS)]
    arguments = [*COMMAND, "run", "--pings", write_pings(tmp_path / "a.jsonl", pings), "--out", tmp_path / "out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda *flags, **options: subprocess.Popen([*arguments, *flags], **pipes, **options)


def test_a_signal_that_dagster_swallows_still_stops_the_command():
    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with pytest.raises(KeyboardInterrupt), interrupts_passed_on():
            signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, earlier)


@pytest.mark.service
@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_ends_quietly_and_is_no_failure(tmp_path, start, workers, stop):
    def in_the_foreground():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start("--workers", workers, start_new_session=True, preexec_fn=in_the_foreground)
    while process.poll() is None and not (tmp_path / "out/warehouse/firefox/leaf_groups").exists():
        time.sleep(0.01)
    os.killpg(process.pid, stop)
    _, errors = process.communicate()
    assert (process.returncode, [line for line in errors.splitlines() if not line.endswith("%")]) == (130, [])
    assert "failed" not in command("status", "--out", tmp_path / "out").stdout


@pytest.mark.service
def test_a_database_that_cannot_grow_ends_the_run_with_a_message(tmp_path, start):
    start("--date", str(DAY)).communicate()
    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    _, errors = process.communicate()
    (message,) = [line for line in errors.splitlines() if not line.endswith("%")]
    assert process.returncode == 1
    assert message.startswith(f"error: Dagster cannot keep its records in {tmp_path / 'out/dagster'}: ")
