"""A hang report says for how long a program was observed, and how it hung in that time."""

import json
import os
import time
from collections.abc import Iterable, Mapping

from hang_monitor.hangs import Hang

HANG_REPORT_SECONDS = 2
"""A hang is sent within this long, so that a program that is killed loses little."""


def random_id() -> str:
    return os.urandom(16).hex()


class Report:
    def __init__(self, client: str, labels: Mapping[str, str]) -> None:
        self.id = random_id()
        self.seconds = 0.0
        self.hangs: list[Hang] = []
        self.next_version: float = HANG_REPORT_SECONDS
        """With a hang in it, the report is sent when `seconds` reaches this."""
        self._heading = {
            "format": "hang-report/1",
            "id": self.id,
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "client": client,
            "labels": labels,
        }

    def encode(self, ongoing: Iterable[Hang] = ()) -> bytes:
        """Return the report as one line of JSON."""
        hangs = [
            {
                "duration_ms": round(hang.seconds * 1000, 1),
                "thread": hang.thread,
                "annotations": hang.annotations,
                "frames": [{key: value for key, value in frame._asdict().items() if value} for frame in hang.stack],
            }
            for hang in (*self.hangs, *ongoing)
        ]
        report = {**self._heading, "observed_ms": round(self.seconds * 1000, 1), "hangs": hangs}
        # A file's name that is not UTF-8 must not spoil the report.
        return json.dumps(report, separators=(",", ":"), ensure_ascii=False).encode(errors="replace") + b"\n"
