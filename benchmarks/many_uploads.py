"""Time a day of small pprof uploads from the collector's segments to the site, beside what reading them alone takes.

Each upload is a real CPU profile with its own time and values, from one of a hundred hosts. Afterwards a thousand more
are ingested, which is compared with the first thousand in an empty store. The exit status is 1 if a total is wrong.
"""

import argparse
import datetime as dt
import gzip
import io
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from measuring import measure

from hang_assets.clock import today
from hang_assets.pipeline.ingestion import ingest
from hang_assets.queries.status import dataset_status
from hang_assets.sources.profilers import read_profile
from hang_assets.sources.profilers.pprof.schema import ProfileMessage
from hang_assets.sources.uploads import Upload, upload_line
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.ingested.segments import SegmentWriter
from hang_assets.warehouse.workspace import Dataset, open_workspace

TEMPLATE = Path(__file__).parents[1] / "tests/fixtures/profiles/shop_cpu.pb.gz"
HOSTS, MORE, REPEATS = 100, 1000, 5
UPLOADS_PER_FLUSH = 100


def make_uploads(template: Path, a_day: int) -> Iterator[Upload]:
    message, random = ProfileMessage.FromString(gzip.decompress(template.read_bytes())), np.random.default_rng(0)
    samples, date = message.sample[:], today() - dt.timedelta(days=1)
    values = np.array([sample.value[:] for sample in samples])
    midnight = dt.datetime.combine(date, dt.time(), dt.UTC).timestamp()
    for number in itertools.count():
        for sample, row in zip(samples, (values * random.integers(1, 4, (len(samples), 1))).tolist(), strict=True):
            sample.value[:] = row
        message.time_nanos = int(midnight + 86_400 * (number % a_day) // a_day) * 10**9
        labels = {"service_name": "shop", "host": f"web-{number % HOSTS}", "release": "1.0"}
        content = gzip.compress(message.SerializeToString(), compresslevel=1)
        yield Upload(content, labels, date, key=int(random.integers(2**63)), is_period=True)


def new_dataset(out: Path) -> Dataset:
    workspace = open_workspace(out, datasets={"shop": {"uploads": "profiles", "measure": "time"}})
    prepare_store(workspace.store)
    workspace.remember()
    return workspace.dataset("shop")


def collect(dataset: Dataset, uploads: Iterable[Upload]) -> tuple[float, int]:
    """Store uploads as the collector does. Return the CPU seconds that reading them takes, and their total weight."""
    writer, rest, seconds, total = SegmentWriter(dataset.store), iter(uploads), 0.0, 0
    while flush := list(itertools.islice(rest, UPLOADS_PER_FLUSH)):
        writer.append(b"".join(map(upload_line, flush)))
        started = time.process_time()
        profiles = [read_profile(io.BytesIO(upload.content), "time") for upload in flush]
        seconds += time.process_time() - started
        total += sum(int(profile.table.weights.sum()) for profile in profiles)
    return seconds, total


def ingest_more(dataset: Dataset, uploads: Iterator[Upload]) -> tuple[float, float]:
    """Return wall and CPU seconds. So few uploads are one segment, which this process reads itself."""
    collect(dataset, itertools.islice(uploads, MORE))
    wall, cpu = time.perf_counter(), time.process_time()
    ingest(dataset)
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--uploads", type=int, default=100_000, help="how many to make (default: 100000)")
    parser.add_argument("--file", type=Path, default=TEMPLATE, help="a gzipped CPU profile to make them from")
    parser.add_argument("--leave-in", type=Path, help="only make a store with the uploads waiting, in this folder")
    options = parser.parse_args()
    uploads = make_uploads(options.file, options.uploads)
    if options.leave_in:
        collect(new_dataset(options.leave_in), itertools.islice(uploads, options.uploads))
        return
    with tempfile.TemporaryDirectory() as scratch:
        dataset = new_dataset(out := Path(scratch) / "day")
        reader, total = collect(dataset, itertools.islice(uploads, options.uploads))
        wall, cpu, peak, _ = measure([sys.executable, "-m", "hang_assets", "run", "--out", str(out)])
        print(f"Reading {options.uploads:,} uploads alone: {reader:.1f} CPU s")
        print(f"hang-assets run: {wall:.1f} s ({wall / reader:.2f} x), {cpu:.1f} CPU s, {peak / 1e9:.2f} GB")
        (day,) = dataset_status(open_workspace(out).dataset("shop"))
        if day.total != total / 1000:
            sys.exit(f"The day's total is {day.total} ms, and should be {total / 1000}.")

        first = [ingest_more(new_dataset(Path(scratch) / f"empty{number}"), uploads) for number in range(REPEATS)]
        later = [ingest_more(dataset, uploads) for _ in range(REPEATS)]
    for clock, name in enumerate(("s", "CPU s")):
        base, times = statistics.median(each[clock] for each in first), [each[clock] for each in later]
        ratios = ", ".join(f"{seconds / base:.2f}" for seconds in times)
        print(f"The first {MORE:,} took {base:.2f} {name}. Each {MORE:,} more took so many times that: {ratios}")


if __name__ == "__main__":
    main()
