"""Run each release under the monitor. As a program, it writes `recording.json` anew, and needs `hang-monitor`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hang_assets.demo.notes.history import check_out_each_commit

RECORDING = Path(__file__).with_name("recording.json")

Hang = dict[str, Any]
"""This is a hang as a hang report has it."""


def record(application: Path, *flags: str) -> list[Hang]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-B", "-m", "hang_monitor", "--to", folder, *flags, "-m", "notes"]
        subprocess.run(command, cwd=application, check=True)
        lines = [line for path in sorted(Path(folder).iterdir()) for line in path.read_bytes().splitlines()]
    last_versions = {report["id"]: report for report in map(json.loads, lines)}
    return [hang for report in last_versions.values() for hang in report["hangs"]]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hangs = {commit.release: record(folder) for commit in check_out_each_commit(folder) if commit.release}
    releases = (f'"{release}": [\n  ' + ",\n  ".join(map(json.dumps, own)) + "\n]" for release, own in hangs.items())
    RECORDING.write_text("{" + ", ".join(releases) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
