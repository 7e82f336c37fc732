"""Time the ingestion of a few pings that were appended to a large file, beside that of the file itself."""

import argparse
import datetime as dt
import json
import tempfile
import time
from pathlib import Path

from hang_assets.clock import today
from hang_assets.pipeline.ingestion import ingest
from hang_assets.warehouse.workspace import open_workspace

MORE = 1000


def append_reports(path: Path, numbers: range) -> None:
    time_text = f"{today() - dt.timedelta(days=1)}T12:00:00Z"
    with path.open("a") as file:
        for number in numbers:
            frames = [{"function": f"step{depth}", "file": "app.py", "line": number % 50 + 1} for depth in range(20)]
            hangs = [{"duration_ms": 400, "thread": "main", "frames": frames}]
            fields = {"id": f"r{number}", "time": time_text, "observed_ms": 60_000, "hangs": hangs}
            print(json.dumps({"format": "hang-report/1", **fields}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=200_000, help="how many the file has first (default: 200000)")
    count = parser.parse_args().reports
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "reports.jsonl"
        dataset = open_workspace(Path(scratch) / "out", workers=1, datasets={"app": {"pings": [str(path)]}}).dataset(
            "app"
        )
        for numbers in (range(count), range(count, count + MORE), range(count + MORE, count + 2 * MORE)):
            append_reports(path, numbers)
            started = time.process_time()
            ingest(dataset)
            seconds, stored = time.process_time() - started, sum(part.pings for part in dataset.manifest().parts)
            print(
                f"{len(numbers):,} more, in {path.stat().st_size / 1e6:.0f} MB: {seconds:.2f} CPU s, {stored:,} stored"
            )


if __name__ == "__main__":
    main()
