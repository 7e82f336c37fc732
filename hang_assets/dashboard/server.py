"""Serve the site for a look at it. Unlike a static host, this server can also answer the page's questions."""

import gzip
import ipaddress
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import msgspec
from xxhash import xxh3_64_hexdigest

from hang_assets.dashboard.questions import Answerer
from hang_assets.errors import HangAssetsError, UsageError

_POLL_SECONDS = 0.05
_ANSWERS_PATH = "/dashboard/answers/"
_ANSWERS_HEADER = "Hang-Assets-Answers"
_LONGEST_WAIT_SECONDS = 30
_TEXT_SUFFIXES = (".html", ".js", ".css", ".svg", ".json")
_LARGEST_COMPRESSED = 16_000_000
"""Only a daily file is larger, and it is sent as it is read."""
_GZIP_LEVEL = 6


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    answering = threading.Lock()
    """One question is answered at a time, which bounds the memory and the cores that visitors can take."""

    def __init__(self, folder: Path, host: str, port: int, answer: Answerer | None) -> None:
        self.host, self.answer = host, answer
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), partial(_Files, directory=str(folder)))

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if self.address_family == socket.AF_INET6 else self.host
        return f"http://{host}:{self.server_port}/"

    def answers_to(self, host_header: str) -> bool:
        """Any web page can point a name of its own at loopback, and could then read the site under that name."""
        if not ipaddress.ip_address(self.socket.getsockname()[0]).is_loopback:
            return True
        try:
            name = (urlsplit(f"//{host_header}").hostname or "").removesuffix(".")
            is_local = name in (self.host.lower(), "localhost") or name.endswith(".localhost")
            return is_local or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False


class _Files(SimpleHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # Browsers refuse a module of any other type, and the system's own table may say otherwise.
    extensions_map = {".js": "text/javascript"}

    def handle(self) -> None:
        # Browsers hang up on files that they no longer need.
        with suppress(ConnectionError):
            super().handle()

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if not self.server.answers_to(self.headers.get("Host", "")):
            self.send_error(HTTPStatus.MISDIRECTED_REQUEST, explain="Open this site as localhost or 127.0.0.1")
            return False
        try:
            with suppress(OSError):
                Path(self.translate_path(urlsplit(self.path).path)).stat()
        except ValueError:
            self.send_error(HTTPStatus.BAD_REQUEST, explain="No file can have that name")
            return False
        return True

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if self.server.answer and address.path.startswith(_ANSWERS_PATH):
            return self._send_answer(self.server.answer, address.path.removeprefix(_ANSWERS_PATH), address.query)
        file = Path(self.translate_path(self.path))
        if address.path.endswith("/"):
            file /= "index.html"
        try:
            is_text = file.suffix in _TEXT_SUFFIXES and file.stat().st_size <= _LARGEST_COMPRESSED
            text = file.read_bytes() if is_text else None
        except OSError:
            text = None
        return super().do_GET() if text is None else self._send_text(text, self.guess_type(file))

    def _send_answer(self, answer: Answerer, command: str, query: str) -> None:
        if not self.server.answering.acquire(timeout=_LONGEST_WAIT_SECONDS):
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
        try:
            reply = {"answer": answer(command, parse_qs(query))}
        except HangAssetsError as error:
            reply = {"refusal": str(error)}
        finally:
            self.server.answering.release()
        return self._send_text(msgspec.json.encode(reply), "application/json")

    def _send_text(self, text: bytes, content_type: str) -> None:
        """Compress it for a client that accepts that, and leave it out for one that has it already."""
        tag = f'W/"{xxh3_64_hexdigest(text)}"'
        is_known = self.headers.get("If-None-Match") == tag
        self.send_response(HTTPStatus.NOT_MODIFIED if is_known else HTTPStatus.OK)
        self.send_header("ETag", tag)
        self.send_header("Vary", "Accept-Encoding")
        if is_known:
            self.end_headers()
            return
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            text = gzip.compress(text, _GZIP_LEVEL)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Content-Type-Options", "nosniff")
        if self.server.answer:
            self.send_header(_ANSWERS_HEADER, "verdict, diff")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """A line for each file would bury the address that the user needs."""


@contextmanager
def serving(folder: Path, host: str, port: int, answer: Answerer | None = None) -> Iterator[str]:
    """Serve the folder until the block ends, and give its address. Port 0 takes a free port."""
    try:
        server = _Server(folder, host, port, answer)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield server.address
        finally:
            server.shutdown()
