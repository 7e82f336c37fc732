"""Print Y for a folder of JSON Lines pings, plain or gzipped."""

import gzip
import json
import sys
import time
from pathlib import Path


def parse_lines(path: Path) -> None:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for line in file:
            try:  # noqa: SIM105  A context manager would add its own time.
                json.loads(line)
            except ValueError:
                pass


if __name__ == "__main__":
    files = [path for path in Path(sys.argv[1]).rglob("*") if path.is_file()]
    started = time.process_time()
    for path in files:
        parse_lines(path)
    print(time.process_time() - started)
