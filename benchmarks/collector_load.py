"""Load a real collector on loopback while killing it, and check that each acknowledged upload is counted once.

Senders try again until they are acknowledged, so some uploads arrive twice. Ingestion runs at each kill. Afterwards one
collector takes the same load unkilled, to show its memory, and then the requests that it must refuse.
"""

import argparse
import asyncio
import datetime as dt
import gzip
import json
import os
import random
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from hang_assets.collector.tokens import TOKEN_VARIABLE
from hang_assets.pipeline.ingestion import ingest
from hang_assets.warehouse.ingested.parts import read_part
from hang_assets.warehouse.workspace import open_workspace

HOST, TOKEN, DATASET = "127.0.0.1", "a-token-for-the-benchmark", "app"
CONNECTIONS = 32
MEMORY_CAP = 512 * 2**20


class Collector:
    def __init__(self, out: Path) -> None:
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.out = out
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "hang_assets", "collect", "--port", str(self.port), "--out", str(self.out)]
        self.process = psutil.Popen(command, env=os.environ | {TOKEN_VARIABLE: TOKEN}, stderr=subprocess.DEVNULL)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def megabytes(self) -> int:
        return round(self.process.memory_info().rss / 1e6)


def request(body: bytes, dataset: str = DATASET, token: str | None = TOKEN, length: int | None = None) -> bytes:
    authorization = f"Authorization: Bearer {token}\r\n" if token else ""
    head = f"POST /upload/{dataset}?release=1.0 HTTP/1.1\r\nHost: {HOST}\r\n{authorization}"
    return f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body


def report(number: int) -> bytes:
    frames = [{"function": f"step{depth}", "file": "app.py", "line": number % 50 + 1} for depth in range(10)]
    hangs = [{"duration_ms": 400, "thread": "main", "frames": frames}]
    now = dt.datetime.now(dt.UTC).isoformat()
    fields = {"id": f"r{number}", "time": now, "client": f"c{number % 900}", "observed_ms": 60_000, "hangs": hangs}
    return json.dumps({"format": "hang-report/1", **fields}).encode()


class Load:
    def __init__(self, collector: Collector) -> None:
        self.acknowledged: list[int] = []
        self.latencies: list[float] = []
        self._collector = collector
        self._queue: asyncio.Queue[tuple[int, bytes]] = asyncio.Queue()
        self._senders = [asyncio.create_task(self._send()) for _ in range(CONNECTIONS)]

    async def offer(self, numbers: range, rate: int) -> float:
        """Return the seconds until all were acknowledged."""
        start = time.monotonic()
        for sent, number in enumerate(numbers):
            await asyncio.sleep(max(0, start + sent / rate - time.monotonic()))
            self._queue.put_nowait((number, request(report(number))))
        await self._queue.join()
        return time.monotonic() - start

    async def _send(self) -> None:
        while True:
            with suppress(OSError, asyncio.IncompleteReadError):
                reader, writer = await asyncio.open_connection(HOST, self._collector.port)
                try:
                    while await self._send_one(reader, writer):
                        pass
                finally:
                    writer.close()
            await asyncio.sleep(0.05)

    async def _send_one(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        number, content = await self._queue.get()
        is_acknowledged, start = False, time.monotonic()
        try:
            writer.write(content)
            is_acknowledged = (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
        finally:
            if is_acknowledged:
                self.acknowledged.append(number)
                self.latencies.append(time.monotonic() - start)
            else:
                self._queue.put_nowait((number, content))
            self._queue.task_done()
        return is_acknowledged


def count_uploads(out: Path) -> Counter[str]:
    dataset = open_workspace(out, workers=1).dataset(DATASET)
    ingest(dataset)
    parts = (read_part(dataset.store, part) for part in dataset.manifest().parts)
    return Counter(name for part in parts for name in part.pings["document_id"].to_pylist())


async def run_load(collector: Collector, rate: int, seconds: int, kills: int) -> bool:
    load, rng, total = Load(collector), random.Random(1), rate * seconds
    await load.offer(range(1), rate)
    offering = asyncio.create_task(load.offer(range(1, total), rate))
    for kill in range(1, kills + 1):
        due = total * (kill + rng.uniform(-0.3, 0.3)) / (kills + 1)
        while len(load.acknowledged) < due:
            await asyncio.sleep(0.01)
        collector.kill()
        collector.start()
        await asyncio.to_thread(ingest, open_workspace(collector.out, workers=1).dataset(DATASET))
    print(f"{total:,} uploads were acknowledged in {await offering:.1f} s, with {kills} kills")

    load.latencies, memory = [], []
    for quarter in range(4):
        await load.offer(range(total + quarter * total // 4, total + (quarter + 1) * total // 4), rate)
        memory.append(collector.megabytes)
    median, slow = (1000 * statistics.quantiles(load.latencies, n=100)[n] for n in (49, 98))
    print(f"{total:,} more, unkilled: {median:.1f} ms median, {slow:.1f} ms at the 99th percentile")
    print(f"Memory after each quarter of those: {memory} MB")

    counted, expected = count_uploads(collector.out), Counter(f"r{number}" for number in load.acknowledged)
    print(f"Lost: {(expected - counted).total()}. Counted too often: {(counted - expected).total()}.")
    return counted == expected


def run_refusals(collector: Collector) -> bool:
    """The collector may take only `MEMORY_CAP` more address space than it has."""
    cap = collector.process.memory_info().vms + MEMORY_CAP
    resource.prlimit(collector.process.pid, resource.RLIMIT_AS, (cap, cap))
    cases = {
        "no token": (401, request(report(0), token=None)),
        "a wrong token": (401, request(report(0), token="wrong")),
        "the dataset ../x": (400, request(report(0), dataset="../x")),
        "a body of 1 GB": (413, request(bytes(2**16), length=10**9)),
        "a bomb of 10 GB": (413, request(gzip.compress(bytes(10**7)) * 1000)),
    }
    all_refused = True
    for name, (expected, content) in cases.items():
        with socket.create_connection((HOST, collector.port)) as connection:
            start = time.monotonic()
            connection.sendall(content)
            status = int(connection.recv(4096).split()[1])
        print(f"{name}: {status} in {1000 * (time.monotonic() - start):.0f} ms, leaving {collector.megabytes} MB")
        all_refused &= status == expected
    return all_refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--folder", default=".", help="where to keep the store meanwhile; it should be on a real disk")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        collector = Collector(Path(folder).resolve())
        try:
            holds = asyncio.run(run_load(collector, given.rate, given.seconds, given.kills))
            holds &= run_refusals(collector)
        finally:
            collector.kill()
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
