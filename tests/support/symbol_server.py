"""A symbol server on loopback that answers as Mozilla's does, unless told to misbehave."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["User-Agent"]))
        path = server.folder / unquote(self.path).removeprefix("/storage").lstrip("/")
        if fault := next(server.faults, None):
            self._answer(*fault)
        elif not path.is_file():
            self._answer(404)
        elif not self.path.startswith("/storage/"):
            self._answer(302, b"", {"Location": f"/storage{self.path}"})
        else:
            self._answer(200, gzip.compress(path.read_bytes()), {"Content-Encoding": "gzip"})

    def _answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def symbol_server(folder, faults=()):
    """`faults` are (status, body, headers), given in turn before any true answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.faults, server.requests = folder, iter(faults), []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
