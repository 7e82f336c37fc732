"""Measure a command as a whole, with all the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.1
_SAMPLES_A_LISTING = 5


class Measured(NamedTuple):
    wall: float
    cpu: float
    memory: int
    """This is the peak of the bytes that its processes held, without the files that they mapped."""
    resident: int
    """This is the same with those files."""


def measure(command: Sequence[object]) -> Measured:
    before, started, memory, resident = sum(os.times()[2:4]), time.perf_counter(), 0, 0
    # Another installation must run its own code.
    is_ours = command[0] == sys.executable
    environment = {name: value for name, value in os.environ.items() if is_ours or name != "PYTHONPATH"}
    with tempfile.TemporaryFile("w+") as errors:
        run = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        processes: list[psutil.Process] = [run]
        samples = 0
        while True:
            with suppress(psutil.TimeoutExpired):
                if run.wait(SAMPLE_SECONDS):
                    errors.seek(0)
                    sys.exit(f"{command[0]} failed: {errors.read()[-2000:]}")
                return Measured(time.perf_counter() - started, sum(os.times()[2:4]) - before, memory, resident)
            samples += 1
            try:
                # Listing children is slow, and would take time from the command.
                processes = [run, *run.children(recursive=True)] if samples % _SAMPLES_A_LISTING == 0 else processes
                uses = [process.memory_info() for process in processes]
            except psutil.NoSuchProcess:
                processes = [run]
            else:
                memory = max(memory, sum(use.rss - getattr(use, "shared", 0) for use in uses))
                resident = max(resident, sum(use.rss for use in uses))
