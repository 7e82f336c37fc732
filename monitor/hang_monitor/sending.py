"""Reports wait in a bounded queue, from which a thread of their own delivers them to a folder or a collector."""

import os
import re
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, urlsplit

TOKEN_VARIABLE = "HANG_ASSETS_UPLOAD_TOKEN"
MAX_QUEUED_BYTES = 4 * 2**20
"""Past this, the oldest reports are dropped."""

_TIMEOUT_SECONDS = 10
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.5, 60
_NEVER_ACCEPTED = (400, 404, 409, 413)

Deliver = Callable[[bytes], None]
"""It raises if the report is worth sending again."""


@lru_cache(maxsize=100)
def warn(message: str) -> None:
    """Log a message, once."""
    import logging

    logging.getLogger("hang_monitor").warning("hang_monitor: %s", message)


def destination(to: str) -> Deliver:
    """Raise ValueError if `to` is neither a folder nor a collector's address."""
    if "://" in to or re.match(r"[\w.-]+:\d+(/|\Z)", to):
        return _collector(to)
    folder = Path(to).expanduser().absolute()
    if not to.strip() or folder.is_file():
        raise ValueError(f"{to!r} is not a folder")
    return _folder(folder)


def _folder(folder: Path) -> Deliver:
    """Each process appends to a file of its own for each hour, so that files are few and none grows for long."""
    names: dict[int, str] = {}

    def deliver(report: bytes) -> None:
        name = names.setdefault(os.getpid(), os.urandom(6).hex())
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"{time.strftime('%Y-%m-%dT%H', time.gmtime())}-{name}.jsonl").open("ab", buffering=0) as file:
            size = file.tell()
            if file.write(report) != len(report):
                file.truncate(size)
                raise OSError("the disk is full")

    return deliver


def _collector(url: str) -> Deliver:
    """`http.client` follows no redirect and asks no proxy, so the token and the stacks go only where the user said."""
    from http.client import HTTPConnection, HTTPSConnection

    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or not re.search(r"/upload/[^/]+\Z", parts.path):
        raise ValueError("write the collector's address as http://HOST:PORT/upload/DATASET")
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[ -~]+", token):
        raise ValueError(f"set {TOKEN_VARIABLE} to the collector's token")
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    host, port = parts.hostname, parts.port or connect.default_port
    target = quote(f"{parts.path}?{parts.query}", safe="/?&=%+")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def deliver(report: bytes) -> None:
        connection = connect(host, port, timeout=_TIMEOUT_SECONDS)
        try:
            connection.request("POST", target, report, headers)
            response = connection.getresponse()
            answer = f"the collector answered {response.status}: {response.read(500).decode(errors='replace').strip()}"
        finally:
            connection.close()
        if response.status in _NEVER_ACCEPTED:
            warn(answer)
        elif response.status // 100 != 2:
            raise OSError(answer)

    return deliver


class Sender:
    def __init__(self, deliver: Deliver) -> None:
        self._deliver = deliver
        self._queue: dict[str, bytes] = {}
        self._queued_bytes = 0
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="hang-monitor-sender", daemon=True)
        self._thread.start()

    def send(self, report_id: str, report: bytes) -> None:
        """Queue a report, in place of any earlier version of it."""
        with self._changed:
            self._queued_bytes += len(report) - len(self._queue.get(report_id, b""))
            self._queue[report_id] = report
            while self._queued_bytes > MAX_QUEUED_BYTES and len(self._queue) > 1:
                self._queued_bytes -= len(self._queue.pop(next(iter(self._queue))))
            self._changed.notify()

    def close(self, seconds: float) -> None:
        """Try once more to deliver what is queued, and wait up to `seconds` for that."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._thread.join(seconds)

    def _run(self) -> None:
        delay: float = _FIRST_RETRY_SECONDS
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closing.is_set())
                if not self._queue:
                    return
                report_id, report = next(iter(self._queue.items()))
            is_last_try = self._closing.is_set()
            try:
                self._deliver(report)
            except Exception as error:  # noqa: BLE001 - Whatever went wrong, the report is kept for another try.
                warn(f"reports cannot be delivered: {error}")
                if is_last_try:
                    return
                self._closing.wait(delay)
                delay = min(2 * delay, _LAST_RETRY_SECONDS)
            else:
                delay = _FIRST_RETRY_SECONDS
                with self._changed:
                    if self._queue.get(report_id) is report:
                        self._queued_bytes -= len(self._queue.pop(report_id))
