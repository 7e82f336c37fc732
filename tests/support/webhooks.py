"""A loopback server that keeps the JSON that is posted to it."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "s3cret-t0ken"


@dataclass
class Webhook:
    url: str = ""
    down: bool = False
    refuses: str | None = None
    paths: list[str] = field(default_factory=list)
    received: list[dict] = field(default_factory=list)

    @property
    def titles(self):
        return [message["title"] for message in self.received]


@contextmanager
def serving_webhook():
    webhook = Webhook()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            refused = webhook.refuses and webhook.refuses in json.dumps(message)
            if not webhook.down and not refused:
                webhook.received.append(message)
                webhook.paths.append(self.path)
            self.send_response(503 if webhook.down else 400 if refused else 200)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        webhook.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield webhook
        finally:
            server.shutdown()
            thread.join()
