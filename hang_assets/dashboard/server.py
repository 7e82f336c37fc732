"""A small server for looking at the site. Any static host does as well."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from hang_assets.errors import UsageError

_POLL_SECONDS = 0.05


class _Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # Browsers refuse a module of any other type, and the system's own table may say otherwise.
    extensions_map = {".js": "text/javascript"}

    def handle(self) -> None:
        # Browsers hang up on files that they no longer need.
        with suppress(ConnectionError):
            super().handle()

    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Content-Type-Options", "nosniff")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """A line for each file would bury the address that the user needs."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(folder: Path, host: str, port: int) -> Iterator[str]:
    """Serve the folder until the block ends. Gives the address; port 0 takes a free one."""
    try:
        server = _Server((host, port), partial(_Files, directory=str(folder)))
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}/"
        finally:
            server.shutdown()
