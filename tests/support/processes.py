"""Run `hang-assets` in a process of its own, forked from a server that has done the imports once for all tests."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hang_assets.cli.app import COMMANDS, main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "pytest",
        *(f"hang_assets.cli.commands.{module}" for module in COMMANDS.values()),
        "hang_assets.orchestration.local.materializing",
        "dagster._core.execution.execute_in_process",
        "numpy.ma",
        "upath.core",
    ]
)


def run_forked(arguments, cwd, environment):
    """Return what `subprocess.run` would."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = _CONTEXT.Process(target=_main, args=(arguments, cwd or Path.cwd(), environment, outputs))
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))


def skip_syncing():
    """Do not wait for the disk after each file. That guards only against a power cut, which no test can bring about."""
    os.fsync = lambda descriptor: None


def _main(arguments, cwd, environment, outputs):
    for descriptor, path in enumerate(outputs, start=1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["hang-assets", *arguments]
    skip_syncing()
    main()
