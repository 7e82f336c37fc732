"""Time the ingestion of a day of pprof files beside `go tool pprof -top`, which only merges them. It needs Go.

    python benchmarks/pprof_files.py FILE

Each file is FILE with its own time, and its values multiplied by chance, so that no two are equal. If FILE holds totals
since a process started, they grow from one file to the next.
"""

import argparse
import datetime as dt
import gzip
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

import numpy as np
from measuring import measure

from hang_assets.clock import today
from hang_assets.pipeline.ingestion import ingest
from hang_assets.settings import DatasetSettings, Settings
from hang_assets.sources.profilers import read_profile
from hang_assets.sources.profilers.pprof.schema import ProfileMessage
from hang_assets.streams import open_content
from hang_assets.warehouse.workspace import Workspace


def write_files(template: Path, folder: Path, count: int) -> None:
    with template.open("rb") as file:
        message = ProfileMessage.FromString(open_content(file).read())
        file.seek(0)
        is_totals = read_profile(file).totals_of_process is not None
    samples, random = message.sample[:], np.random.default_rng(0)
    values, factors = np.array([sample.value[:] for sample in samples]), np.zeros(len(samples), np.int64)
    midnight = dt.datetime.combine(today() - dt.timedelta(days=1), dt.time(), dt.UTC)
    folder.mkdir(parents=True)
    for number in range(count):
        factors = (factors if is_totals else 0) + random.integers(1, 4, len(samples))
        for sample, row in zip(samples, (values * factors[:, None]).tolist(), strict=True):
            sample.value[:] = row
        message.time_nanos = int(midnight.timestamp() + 86_400 * number // count) * 10**9
        (folder / f"{number}.pb.gz").write_bytes(gzip.compress(message.SerializeToString(), compresslevel=1))


def ingest_only(profiles: str, out: str) -> NoReturn:
    settings = Settings(out=out, datasets={"app": DatasetSettings(profiles=(profiles,))})
    ingested = ingest(Workspace(settings).dataset("app"))
    sys.exit(bool(ingested.unreadable) or not ingested.files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="a real pprof file")
    parser.add_argument("--files", type=int, default=2000, help="how many to make (default: 2000)")
    parser.add_argument("--ingest-into", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.ingest_into:
        ingest_only(str(options.file), options.ingest_into)
    go = ["go", "tool", "pprof", "-top", "-symbolize=none"]
    measure([*go, str(options.file)])  # Go builds the tool when it is first used.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "profiles"
        write_files(options.file, folder, options.files)
        run = [sys.executable, "-m", "hang_assets", "run", "--dataset", "app", "--profiles", str(folder)]
        figures = {
            "go tool pprof -top": measure([*go, *map(str, folder.iterdir())]),
            "ingestion": measure([sys.executable, __file__, str(folder), "--ingest-into", f"{scratch}/ingested"]),
            "hang-assets run": measure([*run, "--out", f"{scratch}/out"]),
        }
    go_wall, go_cpu, _, _ = figures["go tool pprof -top"]
    for name, (wall, cpu, peak, _) in figures.items():
        times = f"{wall:6.1f} s ({wall / go_wall:.2f} x)  {cpu:6.1f} CPU s ({cpu / go_cpu:.2f} x)"
        print(f"{name:<20}{times}  {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
