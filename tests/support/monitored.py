"""Programs that run under the monitor, in processes of their own.

A busy machine stretches any task, so a program times its own with `timed`, and tests compare the monitor with that.
"""

import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

PRELUDE = """\
import asyncio, contextlib, json, os, re, sys, threading, time
import hang_monitor

@contextlib.contextmanager
def timed(name):
    start = time.perf_counter()
    yield
    print(json.dumps([name, 1000 * (time.perf_counter() - start)]), flush=True)

def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass

def slow_subject(seconds):
    '''Return text on which `(a+)+b` takes from one to two times this long.'''
    for length in range(12, 99):
        start = time.thread_time()
        re.match("(a+)+b", "a" * length)
        if (taken := time.thread_time() - start) > 0.004:
            return "a" * (length + int(seconds / taken).bit_length())
"""


@dataclass
class Program:
    folder: Path

    def command(self, source, *flags, to="reports"):
        (self.folder / "app.py").write_text(PRELUDE + textwrap.dedent(source))
        return [sys.executable, *(("-m", "hang_monitor", "--to", to, *flags) if to else ()), "app.py"]

    def run(self, source, *flags, to="reports", status=0, **options):
        done = subprocess.run(
            self.command(source, *flags, to=to), cwd=self.folder, capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == status, done.stderr
        self.stderr = done.stderr
        self.timed = dict(map(json.loads, done.stdout.splitlines()))
        return self

    def start(self, source, *flags):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen(self.command(source, *flags), cwd=self.folder, text=True, **pipes)

    def reports(self):
        """The last version of each."""
        lines = [line for path in self.folder.glob("reports/*") for line in path.read_text().split("\n")[:-1]]
        return list({report["id"]: report for report in map(json.loads, lines)}.values())

    def hangs(self):
        return [hang for report in self.reports() for hang in report["hangs"]]

    def hang_in(self, function):
        (hang,) = [hang for hang in self.hangs() if function in functions(hang)]
        return hang


def functions(hang):
    return [frame["function"] for frame in hang["frames"]]
